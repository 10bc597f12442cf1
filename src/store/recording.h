/* Reads one recording, moment by moment. */
#pragma once

#include "store/decoder.h"

struct recorded_moment {
    int64_t id, time_ns, wall_offset_ns;
    int64_t last_sample; /* zero in format 1 */
};

struct recorded_problem {
    int64_t moment; /* the id of the first moment at which it held */
    struct problem problem;
};

struct recording {
    char *path;
    struct input input; /* its `problem` says why the file cannot be read, or read further */
    struct references references;
    struct decoder decoder;

    VEC(struct recorded_moment) moments;
    VEC(struct recorded_problem) problems;
    int64_t baseline_ns; /* the moment that reports start from, or zero for whole lives */
    int64_t file_bytes;

    size_t next_moment, next_problem;
    int64_t next_sample;
    bool leaps;            /* the next moment comes with all before it */
    int64_t spans_from_ns; /* earlier moments come without their spans */
};

/* Check `input.problem` afterwards, and close it either way. It must stay at this address. */
void recording_open(struct recording *recording, struct catalog *catalog, const char *path);
/* The same for a file that we are writing, through its writer's connection. */
void recording_open_own(struct recording *recording, struct catalog *catalog, sqlite3 *db);
void recording_close(struct recording *recording);

/* Gives the problems and updates of the next moment to the sink, as if it were at `time_ns`. */
void recording_read_moment(struct recording *recording, int64_t time_ns, const struct sink *sink);

/* Passes over the next moment. The file must be of format 2 or later. */
void recording_skip_moment(struct recording *recording);

/*
 * Starts again. All moments up to `leap_ns` then come as one, and those before `spans_from_ns` with
 * their spans marked as missing.
 */
void recording_rewind(struct recording *recording, int64_t leap_ns, int64_t spans_from_ns);

/* The last moment up to a time, or zero. */
int64_t recording_moment_before(const struct recording *recording, int64_t time_ns);

/* Whether a file starts as every SQLite database does. */
static inline bool recording_has_magic(const char *path)
{
    return input_has_magic(path);
}
