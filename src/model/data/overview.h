/* A whole recorded run at a glance: its triggers, and the latency of its main tasks over time. */
#pragma once

#include "model/data/trigger.h"

enum { OVERVIEW_BINS = 2048, OVERVIEW_MAX_SERIES = 32 };

/* The instances of one task that ended in some interval of time. */
struct latency {
    uint64_t count, sum_ns;
    uint64_t max_ns;          /* within PERCENTILE_ERROR */
    int64_t from_ns, till_ns; /* the two moments between which that slowest instance ended */
};

/* A task is left out of an update in which it was neither among the busiest nor the slowest. */
struct latency_series {
    const struct path *path; /* a flat path: the task by its name alone */
    struct latency whole;    /* over the whole run */
    struct latency *bins;    /* OVERVIEW_BINS equal parts of the run */
};

/* To start one, zero it and set the two times. */
struct overview {
    int64_t first_ns, last_ns;         /* the run's first and last moments */
    trigger_list triggers;             /* by time */
    VEC(struct latency_series) series; /* the largest total time first */
};

/* Adds what ended between two moments to every bin that lies between them, in equal parts. */
void overview_add(struct overview *overview, const struct path *flat, struct latency latency);
/* Sorts the series. Call it after the last overview_add. */
void overview_finish(struct overview *overview);

/* The sum of the bins in one cell of a chart that is `width` cells wide. */
struct latency overview_cell(const struct latency_series *series, int cell, int width);

void overview_free(struct overview *overview);

#define OVERVIEW_TIME_EXAMPLES "a time of day such as 07:28:10, or 2026-12-26T07:28:10Z"

/*
 * Takes a time of day, which is local and on the last day that has it, or an ISO 8601 date and
 * time. Returns null, or an allocated message if the text is neither, or the time is outside the
 * run.
 */
char *overview_parse_time(const struct overview *overview, const char *text, int64_t *time_ns);
/* Whether the text is a time in either of the forms that overview_parse_time takes. */
bool overview_is_time(const char *text);
