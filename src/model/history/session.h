/*
 * Every process that the viewer has seen, over the moments at which it looked.
 *
 * Memory is bounded without losing a count: when history is too large, neighbouring moments run
 * together, the oldest most; spans are let go, and marked as missing; processes that died long ago
 * fold into one for each name.
 */
#pragma once

#include "model/history/process.h"

struct session {
    VEC(struct process *) processes; /* in order of appearance */
    struct map by_id;
    VEC(int64_t) moments;
    struct window window;  /* what tables cover. Its two moments are never forgotten. */
    int64_t keep_spans_ns; /* spans up to here are being looked at; TIME_MAX if none are */
    size_t history_budget, span_budget; /* in bytes */
};

void session_init(struct session *session);
void session_free(struct session *session);

/* Moments must come in order. */
struct sink session_sink(struct session *session);

/* Both ends must be moments, or `from_ns` WHOLE_LIFE. */
void session_set_window(struct session *session, int64_t from_ns, int64_t to_ns);

/* Zero before the first moment. */
int64_t session_newest(const struct session *session);

/* The index of the moment nearest to a time. There must be a moment. */
size_t session_nearest_moment(const struct session *session, int64_t time_ns);

struct process *session_process(const struct session *session, uint64_t id);

/* Whether the window is all that there has been, which tallies have at hand. */
static inline bool session_shows_life(const struct session *session)
{
    return session->window.from_ns == WHOLE_LIFE &&
           session->window.to_ns == session_newest(session);
}

/* What a tally holds for the window. */
static inline struct totals session_totals(const struct session *session, const struct tally *tally)
{
    return session_shows_life(session) ? totals_of(&tally->life) : tally->window;
}

/* Gives the history up to a moment as updates again, with the spans that are still held. */
void session_replay(const struct session *session, struct window window, const struct sink *sink);
