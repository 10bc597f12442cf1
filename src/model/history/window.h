/*
 * A period of a session, with the sums over it. Each screen or report has its own window, and every
 * query is made on one.
 *
 * A window moves by adding the intervals that enter it and subtracting those that leave. It does so
 * lazily, for the processes and threads that a query asks about. Extremes cannot be subtracted, so
 * they are estimated from the histogram.
 */
#pragma once

#include "model/history/session.h"

struct window {
    struct session *session;
    struct period period; /* the session never forgets these two moments */
    /* The sums that queries have asked for so far, by process id. */
    struct map *sums;
    unsigned clear_count; /* the session's, when the sums were made */
};

/* It starts as the whole life so far, and must stay at this address until it is closed. */
void window_open(struct window *window, struct session *session);
void window_close(struct window *window);

/*
 * Both ends must be moments, or `from_ns` WHOLE_LIFE. Call it after the session has taken a moment
 * and before the next query, even if the ends stay the same.
 */
void window_move(struct window *window, int64_t from_ns, int64_t to_ns);

/* Whether the window covers the whole session, in which case the threads already have its sums. */
static inline bool window_is_life(const struct window *window)
{
    return window->period.from_ns == WHOLE_LIFE &&
           window->period.to_ns == session_newest(window->session);
}

/* The sums of a process over all threads: struct stats, by path. Not for a whole-life window. */
const struct map *window_process_stats(const struct window *window, const struct process *process);

/* The totals of one thread, indexed by the `number` of each path. */
typedef VEC(struct totals) thread_totals;

/* Null if window_is_life. */
const thread_totals *window_thread_totals(const struct window *window,
                                          const struct process *process, struct thread *thread);

static inline const struct totals *window_totals(const thread_totals *totals,
                                                 const struct path_stats *path_stats)
{
    static const struct totals nothing;
    if (!totals)
        return &path_stats->life.totals;
    return path_stats->number < totals->count ? &totals->items[path_stats->number] : &nothing;
}
