#include "model/history/window.h"

static void apply_to_totals(struct window_sums *sums, struct process *process,
                            const struct interval *interval, bool enters)
{
    VEC_EACH (slice, &interval->changes.slices) {
        struct thread *const thread = process_thread(process, slice->thread);
        struct unpacker change =
            unpacker_of_slice(&process->pool->unpacking, &interval->changes, slice);
        while (unpack_totals(&change)) {
            const size_t number = process_tally(process, thread, change.path)->number;
            while (sums->totals.count <= number)
                vec_push(&sums->totals, (struct totals){0});
            (enters ? totals_add : totals_subtract)(&sums->totals.items[number],
                                                    &change.stats.totals);
        }
    }
}

static void apply_to_pooled(struct window_sums *sums, const struct process *process,
                            const struct interval *interval, bool enters)
{
    struct unpacker change = unpacker_of_all(&process->pool->unpacking, interval_pooled(interval));
    while (unpack_change(&change))
        (enters ? stats_add : stats_subtract)(MAP_GET(struct stats, &sums->pooled, change.path),
                                              &change.stats);
}

static void clear(struct window_sums *sums)
{
    MAP_EACH (struct stats, stats, &sums->pooled)
        stats_free(stats);
    map_free(&sums->pooled);
    vec_free(&sums->totals);
    sums->period = (struct period){0};
}

/* Adds the intervals that enter the period, and takes away those that leave it. */
static void move_sums(struct window_sums *sums, struct process *process, struct period period)
{
    const struct period old = sums->period;
    const bool is_renumbered = sums->revision != process->revision;
    if (old.from_ns == period.from_ns && old.to_ns == period.to_ns && !is_renumbered)
        return;

    /* A whole life has exact extremes, which only adding can give. */
    const bool only_adds = period.from_ns == old.from_ns && period.to_ns >= old.to_ns;
    const bool overlaps = period.from_ns < old.to_ns && period.to_ns > old.from_ns;
    const bool starts_over = (is_renumbered && process->identity.folded_count) ||
                             (!only_adds && (period.from_ns == WHOLE_LIFE || !overlaps));
    if (starts_over)
        clear(sums);
    if (is_renumbered)
        sums->totals.count = 0;

    VEC_EACH (interval, &process->history) {
        const bool was_in = !starts_over && period_has(old, interval->snapshot.time_ns);
        const bool is_in = period_has(period, interval->snapshot.time_ns);
        if ((was_in && !is_renumbered) != is_in)
            apply_to_totals(sums, process, interval, is_in);
        if (was_in != is_in)
            apply_to_pooled(sums, process, interval, is_in);
    }
    sums->period = period;
    sums->revision = process->revision;
}

/* Lets go of the sums of processes that the session no longer has, or of all. */
static void drop_sums(struct window *window, bool all)
{
    for (struct window_sums *sums = map_first(&window->sums), *next; sums; sums = next) {
        next = map_next(sums);
        if (all || !session_process(window->session, *(const uint64_t *)map_key(sums))) {
            clear(sums);
            map_remove(&window->sums, sums);
        }
    }
}

void window_open(struct window *window, struct session *session)
{
    *window = (struct window){session, .period = {WHOLE_LIFE, session_newest(session)}};
    vec_push(&session->pinned, &window->period);
}

void window_close(struct window *window)
{
    drop_sums(window, true);
    for (size_t i = window->session->pinned.count; i-- > 0;)
        if (window->session->pinned.items[i] == &window->period)
            vec_remove(&window->session->pinned, i, 1);
}

void window_move(struct window *window, int64_t from_ns, int64_t to_ns)
{
    const struct session *const session = window->session;
    window->period = (struct period){from_ns, to_ns};
    drop_sums(window, window_is_life(window) || window->clearings != session->clearings);
    window->clearings = session->clearings;
    if (!window_is_life(window))
        VEC_EACH (process, &session->processes)
            move_sums(MAP_GET(struct window_sums, &window->sums, (*process)->identity.id), *process,
                      window->period);
}

const struct window_sums *window_sums_of(const struct window *window, const struct process *process)
{
    static const struct window_sums nothing;
    if (window_is_life(window))
        return NULL;
    const struct window_sums *const sums =
        MAP_FIND(struct window_sums, &window->sums, process->identity.id);
    return sums ? sums : &nothing;
}
