#include "model/history/window.h"

struct sums_key {
    uint64_t process;
    uint32_t thread;
    uint16_t is_all_threads, has_histograms; /* not bool, since a hashed key must have no padding */
};

struct cached_sums {
    struct period period; /* that they cover */
    uint64_t revision;    /* the thread's, when they were made */
    window_sums sums;
};

static bool covers_whole_session(const struct window *window)
{
    return window->period.from_ns == WHOLE_LIFE &&
           window->period.to_ns == session_newest(window->session);
}

static bool had_ended(const struct window *window, const struct process *process)
{
    return process_now(process)->time_ns <= window->period.from_ns;
}

static void free_sums(window_sums *sums)
{
    VEC_EACH (stats, sums)
        stats_free(stats);
    vec_free(sums);
}

/* Whether sums over an old period can be moved to the window's, or must be made afresh. */
static bool can_move(const struct window *window, struct period old)
{
    const struct period now = window->period;
    /* Once a window has moved on, the session may merge intervals across its old ends. */
    if ((old.from_ns != WHOLE_LIFE && !session_has_moment(window->session, old.from_ns)) ||
        !session_has_moment(window->session, old.to_ns))
        return false;
    /* A whole life has exact extremes, which only adding can give. */
    if (now.from_ns == WHOLE_LIFE)
        return old.from_ns == WHOLE_LIFE && now.to_ns >= old.to_ns;
    return now.from_ns < old.to_ns && now.to_ns > old.from_ns;
}

static void apply_slice(window_sums *sums, struct thread *thread, struct unpacker change,
                        bool enters, bool with_histograms)
{
    while (with_histograms ? unpack_change(&change) : unpack_totals(&change)) {
        const size_t number = thread_path_stats(thread, change.path)->number;
        while (sums->count <= number)
            vec_push(sums, (struct stats){0});
        struct stats *const sum = &sums->items[number];
        if (with_histograms)
            (enters ? stats_add : stats_subtract)(sum, &change.stats);
        else
            (enters ? totals_add : totals_subtract)(&sum->totals, &change.stats.totals);
    }
}

const window_sums *window_sums_of(const struct window *window, const struct process *process,
                                  struct thread *thread, bool with_histograms)
{
    static const window_sums nothing;
    if (covers_whole_session(window))
        return NULL;
    if (thread->is_unlisted || had_ended(window, process))
        return &nothing;

    const struct sums_key key = {process->identity.id, thread->state.id,
                                 thread == process->all_threads, with_histograms};
    struct cached_sums *const cached = MAP_GET(struct cached_sums, window->sums, key);
    const struct period now = window->period;
    if (cached->revision != thread->revision || !can_move(window, cached->period)) {
        free_sums(&cached->sums);
        *cached = (struct cached_sums){{now.to_ns, now.to_ns}, .revision = thread->revision};
    }
    const struct period old = cached->period;
    if (old.from_ns == now.from_ns && old.to_ns == now.to_ns)
        return &cached->sums;

    const size_t end = process_intervals_until(process, MAX(old.to_ns, now.to_ns));
    for (size_t i = process_intervals_until(process, MIN(old.from_ns, now.from_ns)); i < end; i++) {
        const struct interval *const interval = &process->history.items[i];
        const bool is_inside = period_has(now, interval->snapshot.time_ns);
        if (is_inside == period_has(old, interval->snapshot.time_ns))
            continue;
        struct unpacker slice;
        for (size_t next = 0; process_next_slice(process, interval, thread, &next, &slice);)
            apply_slice(&cached->sums, thread, slice, is_inside, with_histograms);
    }
    cached->period = now;
    return &cached->sums;
}

/* Frees the sums of the processes and threads that are gone, or all of them. */
static void prune(struct window *window, bool all)
{
    for (struct cached_sums *cached = map_first(window->sums), *next; cached; cached = next) {
        const struct sums_key *const key = map_key(cached);
        const struct process *const process = session_process(window->session, key->process);
        next = map_next(cached);
        if (all || !process || had_ended(window, process) ||
            process_thread(process, key->thread)->state.id != key->thread) {
            free_sums(&cached->sums);
            map_remove(window->sums, cached);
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
    prune(window,
          covers_whole_session(window) || window->clear_count != window->session->clear_count);
    window->clear_count = window->session->clear_count;
}
