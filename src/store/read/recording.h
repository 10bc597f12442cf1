/* Reads one recording file moment by moment, and gives its updates and problems to a sink. */
#pragma once

#include "model/data/trigger.h"
#include "store/read/decoder.h"

struct recorded_moment {
    int64_t id, time_ns;
    int64_t wall_offset_ns; /* the time of day less `time_ns`; zero until the clock is stepped */
};

struct recorded_problem {
    int64_t moment; /* the id of the first moment at which it applied */
    struct problem problem;
};

struct recording {
    const char *path;
    struct database *input; /* its `error` says why the file cannot be read further */
    struct decoder decoder;

    VEC(struct recorded_moment) moments;
    VEC(struct recorded_problem) problems;
    trigger_list triggers;
    int64_t baseline_ns; /* reports count from this moment; zero to count everything */

    size_t next_moment, next_problem;
    int64_t next_sample;   /* the row id of the next update */
    bool is_seeking;       /* the next moment is read as the sum of all moments up to it */
    int64_t spans_from_ns; /* earlier moments are read without their spans */
};

/* Borrows `path` and `input`, which may be a writer's. Close the recording even after an error. */
void recording_open(struct recording *recording, struct catalog *catalog, const char *path,
                    struct database *input);
void recording_close(struct recording *recording);

/* Gives the problems and updates of the next moment to the sink, as if it were at `time_ns`. */
void recording_read_moment(struct recording *recording, int64_t time_ns, const struct sink *sink);

/*
 * Restarts reading. All moments up to `seek_ns` are then read as one, and the spans of moments
 * before `spans_from_ns` count as missing.
 */
void recording_rewind(struct recording *recording, int64_t seek_ns, int64_t spans_from_ns);

/* How many moments there are up to a time. */
size_t recording_count_up_to(const struct recording *recording, int64_t time_ns);
