/*
 * Every process that the viewer has seen, over the moments at which it looked. The session owns
 * their names and paths too, so freeing it leaves nothing behind.
 *
 * Memory is bounded without losing a count. When history is too large, neighbouring moments merge,
 * the oldest most. Spans are let go, and marked as missing. Processes that died long ago fold into
 * one for each name and label, of which there is a limited number.
 */
#pragma once

#include "model/data/collect.h"
#include "model/history/trim.h"

struct session {
    struct catalog catalog;
    struct catalog_user catalog_user;
    struct pool *pool;

    session_processes processes; /* in order of appearance */
    struct map by_id;
    struct map stand_ins; /* struct process *, by name and label: those that the dead fold into */
    session_moments moments;
    problem_list problems;
    unsigned clearings;

    pinned_periods pinned; /* those of open windows */
    int64_t keep_spans_ns; /* spans up to here are being looked at; TIME_MAX if none are */
    size_t history_budget, span_budget; /* in bytes */
    int64_t keep_dead_ns;               /* how long a dead process stays at least, unfolded */
    bool is_light;
};

/* It must stay at this address. */
void session_init(struct session *session);
/*
 * For a consumer that runs for long, and shows little at a time. Dead processes then fold as soon
 * as there are many of them, and keep a limited number of paths when they do.
 */
void session_make_light(struct session *session);
/* Forgets all that has happened, but keeps the catalog and open windows. */
void session_clear(struct session *session);
void session_free(struct session *session);

/* Moments must come in order, and paths from the session's catalog. */
struct sink session_sink(struct session *session);

/* Zero before the first moment. */
int64_t session_newest(const struct session *session);
/* The index of the moment nearest to a time. There must be a moment. */
size_t session_nearest_moment(const struct session *session, int64_t time_ns);
bool session_has_moment(const struct session *session, int64_t time_ns);
struct process *session_process(const struct session *session, uint64_t id);
