#include "model/history/window.h"

/* The period that a cached sum covers, and the revision of the data that it was made from. */
struct coverage {
    struct period period;
    uint64_t revision;
};

struct thread_sums {
    struct coverage coverage;
    thread_totals totals;
};

struct process_sums {
    struct coverage coverage;
    struct map summed;  /* struct stats, by path */
    struct map threads; /* struct thread_sums, by id */
    uint64_t revision;  /* of its exited threads, when the window last moved */
};

/* An iterator over the intervals that enter or leave a cached sum when its period changes. */
struct move {
    struct period old, now;
    size_t next, end; /* of the intervals that may enter or leave */
    bool starts_over;
};

static bool is_boundary(const struct session *session, int64_t time_ns)
{
    return time_ns == WHOLE_LIFE || session_has_moment(session, time_ns);
}

static struct move move_begin(const struct window *window, const struct process *process,
                              struct coverage *coverage, uint64_t revision)
{
    const struct period old = coverage->period, now = window->period;
    const bool is_revised = coverage->revision != revision;
    *coverage = (struct coverage){now, revision};
    if (old.from_ns == now.from_ns && old.to_ns == now.to_ns && !is_revised)
        return (struct move){0};

    /* A whole life has exact extremes, which only adding can give. */
    const bool only_adds = now.from_ns == old.from_ns && now.to_ns >= old.to_ns;
    const bool overlaps = now.from_ns < old.to_ns && now.to_ns > old.from_ns;
    /* Once a window has moved on, the session may merge intervals across its old ends. */
    const bool starts_over = is_revised || !is_boundary(window->session, old.from_ns) ||
                             !is_boundary(window->session, old.to_ns) ||
                             (!only_adds && (now.from_ns == WHOLE_LIFE || !overlaps));
    const struct period held = starts_over ? (struct period){now.to_ns, now.to_ns} : old;
    return (struct move){held, now,
                         process_intervals_until(process, MIN(held.from_ns, now.from_ns)),
                         process_intervals_until(process, MAX(held.to_ns, now.to_ns)), starts_over};
}

/* The next interval that enters the period or leaves it, or null. */
static const struct interval *move_next(struct move *move, const struct process *process,
                                        bool *enters)
{
    while (move->next < move->end) {
        const struct interval *const interval = &process->history.items[move->next++];
        *enters = period_has(move->now, interval->snapshot.time_ns);
        if (*enters != period_has(move->old, interval->snapshot.time_ns))
            return interval;
    }
    return NULL;
}

static struct process_sums *sums_of(const struct window *window, const struct process *process)
{
    return MAP_GET(struct process_sums, window->sums, process->identity.id);
}

static bool had_ended(const struct window *window, const struct process *process)
{
    return process_now(process)->time_ns <= window->period.from_ns;
}

static void free_summed(struct process_sums *sums)
{
    MAP_EACH (struct stats, stats, &sums->summed)
        stats_free(stats);
    map_free(&sums->summed);
}

const struct map *window_process_stats(const struct window *window, const struct process *process)
{
    static const struct map nothing;
    if (had_ended(window, process))
        return &nothing;

    struct process_sums *const sums = sums_of(window, process);
    struct move move = move_begin(window, process, &sums->coverage, process->identity.folded_count);
    if (move.starts_over)
        free_summed(sums);
    bool enters;
    for (const struct interval *interval; (interval = move_next(&move, process, &enters));) {
        struct unpacker change =
            unpacker_of_all(&process->accumulator->unpacking, interval_summed(interval));
        while (unpack_change(&change))
            (enters ? stats_add : stats_subtract)(MAP_GET(struct stats, &sums->summed, change.path),
                                                  &change.stats);
    }
    return &sums->summed;
}

struct totals_update {
    thread_totals *totals;
    struct thread *thread;
    bool enters;
};

static void add_to_totals(void *context, struct unpacker change)
{
    const struct totals_update *const totals_update = context;
    thread_totals *const totals = totals_update->totals;
    while (unpack_totals(&change)) {
        const size_t number = thread_path_stats(totals_update->thread, change.path)->number;
        while (totals->count <= number)
            vec_push(totals, (struct totals){0});
        (totals_update->enters ? totals_add : totals_subtract)(&totals->items[number],
                                                               &change.stats.totals);
    }
}

const thread_totals *window_thread_totals(const struct window *window,
                                          const struct process *process, struct thread *thread)
{
    static const thread_totals nothing;
    if (window_is_life(window))
        return NULL;
    if (thread->is_unlisted || had_ended(window, process))
        return &nothing;

    struct thread_sums *const sums =
        MAP_GET(struct thread_sums, &sums_of(window, process)->threads, thread->state.id);
    struct move move = move_begin(window, process, &sums->coverage, thread->revision);
    if (move.starts_over)
        sums->totals.count = 0;
    struct totals_update totals_update = {&sums->totals, .thread = thread};
    for (const struct interval *each; (each = move_next(&move, process, &totals_update.enters));)
        process_visit_slices(process, each, thread, add_to_totals, &totals_update);
    return &sums->totals;
}

/* Frees the sums of threads that are no longer listed, or of all if `process` is null. */
static void prune_threads(struct process_sums *sums, const struct process *process)
{
    for (struct thread_sums *each = map_first(&sums->threads), *next; each; each = next) {
        const uint32_t id = *(const uint32_t *)map_key(each);
        next = map_next(each);
        if (!process || process_thread(process, id)->state.id != id) {
            vec_free(&each->totals);
            map_remove(&sums->threads, each);
        }
    }
}

/* Frees the cached sums that are out of date, or all of them. */
static void prune(struct window *window, bool all)
{
    for (struct process_sums *sums = map_first(window->sums), *next; sums; sums = next) {
        const struct process *const process =
            all ? NULL : session_process(window->session, *(const uint64_t *)map_key(sums));
        next = map_next(sums);
        if (!process || had_ended(window, process)) {
            prune_threads(sums, NULL);
            free_summed(sums);
            map_remove(window->sums, sums);
        } else if (sums->revision != process_exited(process)->revision) {
            prune_threads(sums, process);
            sums->revision = process_exited(process)->revision;
        }
    }
}

void window_open(struct window *window, struct session *session)
{
    *window = (struct window){session,
                              {WHOLE_LIFE, session_newest(session)},
                              xzalloc(1, sizeof *window->sums),
                              session->clear_count};
    vec_push(&session->pinned, &window->period);
}

void window_close(struct window *window)
{
    prune(window, true);
    free(window->sums);
    for (size_t i = window->session->pinned.count; i-- > 0;)
        if (window->session->pinned.items[i] == &window->period)
            vec_remove(&window->session->pinned, i, 1);
}

void window_move(struct window *window, int64_t from_ns, int64_t to_ns)
{
    window->period = (struct period){from_ns, to_ns};
    prune(window, window_is_life(window) || window->clear_count != window->session->clear_count);
    window->clear_count = window->session->clear_count;
}
