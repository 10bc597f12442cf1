/* Reads one recording file moment by moment, and gives its updates and problems to a sink. */
#pragma once

#include "store/read/decoder.h"

struct recorded_moment {
    int64_t id, time_ns, wall_offset_ns;
    int64_t last_sample; /* zero in format 1 */
};

struct recorded_problem {
    int64_t moment; /* the id of the first moment at which it applied */
    struct problem problem;
};

struct recording {
    char *path;
    struct db_input input; /* its `error` says why the file cannot be read, or read further */
    struct references references;
    struct decoder decoder;

    VEC(struct recorded_moment) moments;
    VEC(struct recorded_problem) problems;
    int64_t baseline_ns; /* the moment that reports start from; zero to include all before it */
    int64_t file_bytes;

    size_t next_moment, next_problem;
    int64_t next_sample;
    bool is_seeking;       /* the next moment is read as the sum of all moments up to it */
    int64_t spans_from_ns; /* earlier moments are read without their spans */
};

/*
 * Opens the file at `path` or, if `db` is not null, the file that this connection is writing. Check
 * `input.error` afterwards, and close it either way. The struct must not move.
 */
void recording_open(struct recording *recording, struct catalog *catalog, const char *path,
                    sqlite3 *db);
void recording_close(struct recording *recording);

/* Gives the problems and updates of the next moment to the sink, as if it were at `time_ns`. */
void recording_read_moment(struct recording *recording, int64_t time_ns, const struct sink *sink);

/* The file must be of format 2 or later. */
void recording_skip_moment(struct recording *recording);

/*
 * Starts again. All moments up to `seek_ns` are then read as one, and the spans of moments before
 * `spans_from_ns` count as missing.
 */
void recording_rewind(struct recording *recording, int64_t seek_ns, int64_t spans_from_ns);

/* The time of the last moment up to `time_ns`, or zero. */
int64_t recording_moment_before(const struct recording *recording, int64_t time_ns);
