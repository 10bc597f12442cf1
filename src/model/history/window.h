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
    struct period period; /* trimming never merges these two moments away */
    struct map *sums;     /* those that queries have asked for so far */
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

/* The sums of one thread over a window, indexed by the `number` of each path. */
typedef VEC(struct stats) window_sums;

/*
 * The thread may be `all_threads`. Leaving out histograms and extremes is much faster. The result
 * is null if the window covers the whole session, since the thread itself then has the sums.
 */
const window_sums *window_sums_of(const struct window *window, const struct process *process,
                                  struct thread *thread, bool with_histograms);

static inline const struct stats *window_stats(const window_sums *sums,
                                               const struct path_stats *path_stats)
{
    static const struct stats nothing;
    if (!sums)
        return &path_stats->life;
    return path_stats->number < sums->count ? &sums->items[path_stats->number] : &nothing;
}
