/*
 * A period of a session, with the sums over it. Every query is asked of a window, and each screen
 * or report has its own, so they cannot disturb one another.
 */
#pragma once

#include "model/history/session.h"

struct window {
    struct session *session;
    struct period period; /* the session never forgets these two moments */
    /*
     * What queries have asked for so far, by process id. A sum is brought up to the period only
     * when it is asked for, so those that no screen shows cost nothing.
     */
    struct map *sums;
    unsigned clearings; /* the session's, when the sums were made */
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

/* What a process ended, over all threads: struct stats, by path. Not if window_is_life. */
const struct map *window_pooled(const struct window *window, const struct process *process);

/* What one thread ended, by the numbers of its tallies. */
typedef VEC(struct totals) thread_totals;

/* Null if window_is_life. */
const thread_totals *window_thread_totals(const struct window *window,
                                          const struct process *process, struct thread *thread);

static inline const struct totals *window_totals(const thread_totals *totals,
                                                 const struct tally *tally)
{
    static const struct totals nothing;
    if (!totals)
        return &tally->life.totals;
    return tally->number < totals->count ? &totals->items[tally->number] : &nothing;
}

/* The places in a list of open tasks that are one thread's, in order. */
struct open_places {
    const uint32_t *items;
    size_t count;
};

/* `tasks` is a list of the process's snapshot at either end of the window. */
struct open_places window_open_places(const struct window *window, const struct process *process,
                                      const open_tasks *tasks, uint32_t thread);
