/*
 * A period of a session, with the sums over it. Every query is asked of a window, and each screen
 * or report has its own, so they cannot disturb one another.
 */
#pragma once

#include "model/history/session.h"

struct window {
    struct session *session;
    struct period period; /* the session never forgets these two moments */
    struct map sums;      /* struct window_sums, by process id */
    unsigned clearings;   /* the session's, when the sums were made */
};

/* What one process ended in a window. */
struct window_sums {
    struct period period;
    uint64_t revision;         /* the process's, when `totals` was numbered */
    VEC(struct totals) totals; /* by the number of a tally */
    struct map pooled;         /* struct stats, by path: summed over threads */
};

/* It starts as the whole life so far, and must stay at this address until it is closed. */
void window_open(struct window *window, struct session *session);
void window_close(struct window *window);

/*
 * Both ends must be moments, or `from_ns` WHOLE_LIFE. Call it after the session has taken a moment
 * and before the next query, even if the ends stay the same.
 */
void window_move(struct window *window, int64_t from_ns, int64_t to_ns);

/* Whether it is all that there has been, which tallies have at hand. */
static inline bool window_is_life(const struct window *window)
{
    return window->period.from_ns == WHOLE_LIFE &&
           window->period.to_ns == session_newest(window->session);
}

/* Null if window_is_life. */
const struct window_sums *window_sums_of(const struct window *window,
                                         const struct process *process);

/* What a tally holds for the window that `sums` came from. */
static inline const struct totals *window_totals(const struct window_sums *sums,
                                                 const struct tally *tally)
{
    static const struct totals nothing;
    if (!sums)
        return &tally->life.totals;
    return tally->number < sums->totals.count ? &sums->totals.items[tally->number] : &nothing;
}
