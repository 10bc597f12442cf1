/*
 * Every process that the viewer has seen, over the moments at which it polled. The session also
 * owns their names and paths.
 *
 * Memory is bounded without losing a count. trim.c downsamples history and discards spans. Beyond
 * 256 dead processes, the oldest merge into one aggregate for each name and label (ITT_TOP_LABEL).
 * The first 128 programs keep their name and label, because a Prometheus series must not reset.
 * Later aggregates lose the label, and then the name too.
 */
#pragma once

#include "model/data/collect.h"
#include "model/history/process.h"

/* How far back history is kept at full resolution, if memory allows. */
#define RECENT_NS INT64_C(360000000000)

struct session {
    struct catalog catalog;
    struct catalog_user catalog_user;
    struct accumulator *accumulator;

    VEC(struct process *) processes; /* in order of appearance */
    struct map by_id;
    struct map aggregates; /* struct process *, by name and label */
    VEC(int64_t) moments;
    problem_list problems;
    unsigned clear_count; /* of calls to session_clear, which outdate the sums in windows */

    VEC(const struct period *) pinned; /* of open windows; trimming keeps their ends */
    int64_t keep_spans_ns;             /* the user is viewing spans up to here; or TIME_MAX */
    size_t history_budget, span_budget, sample_budget, slow_budget; /* in bytes */
    int64_t keep_dead_ns;       /* a dead process is not merged sooner than this */
    bool is_long_running;       /* see session_set_long_running */
    bool has_summed_histograms; /* see SUMMED_HISTOGRAMS */
};

/* The session must not move afterwards. */
void session_init(struct session *session);
/*
 * For the screen and the exporter, which run for days. Dead processes are then merged after a few
 * seconds, and an aggregate keeps a limited number of paths.
 */
void session_set_long_running(struct session *session);
/* Forgets all that has happened, but keeps the catalog and open windows. */
void session_clear(struct session *session);
void session_free(struct session *session);

/* Moments must come in order, and paths from the session's catalog. */
struct sink session_sink(struct session *session);

/* Brings memory back within the budgets. The sink calls it at each moment. Defined in trim.c. */
void session_trim(struct session *session);
/* The part of that which concerns timed samples. Defined in trim_samples.c. */
void session_trim_samples(struct session *session);

/*
 * Sends all history up to the end of the period to the sink. Spans are sent only for the period,
 * and all others are counted as missing. Defined in replay.c.
 */
void session_replay(const struct session *session, struct period period, const struct sink *sink);

/* Zero before the first moment. */
int64_t session_newest(const struct session *session);
/* The index of the moment nearest to a time. There must be a moment. */
size_t session_nearest_moment(const struct session *session, int64_t time_ns);
bool session_has_moment(const struct session *session, int64_t time_ns);
/* The shortest period between two moments that contains these times, and is not empty. */
struct period session_enclosing_moments(const struct session *session, struct period times);
struct process *session_process(const struct session *session, uint64_t id);
