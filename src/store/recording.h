/* Reads one recording. It may have come from anywhere, so every value is checked or clamped. */
#pragma once

#include "model/data/update.h"
#include "store/schema.h"
#include "util/map.h"

struct recorded_moment {
    int64_t id, time_ns;
};

struct recording {
    char *path;
    char *problem; /* why it cannot be read, or read further; null if it can */
    struct catalog *catalog;
    sqlite3 *db;
    sqlite3_stmt *selects[TABLES];

    struct map processes; /* struct identity, by row id */
    struct map paths;     /* const struct path *, by row id */
    VEC(struct recorded_moment) moments;
    int64_t baseline_ns; /* the moment that reports start from, or zero for whole lives */

    size_t next_moment;
    int64_t last_sample, last_span;
};

/* Check `problem` afterwards, and close it either way. */
void recording_open(struct recording *recording, struct catalog *catalog, const char *path);
void recording_close(struct recording *recording);

/* Gives the updates of the next moment to the sink, as if they were taken at `time_ns`. */
void recording_read_moment(struct recording *recording, int64_t time_ns, const struct sink *sink);

/* Whether a file starts as every SQLite database does. */
bool recording_has_magic(const char *path);

/* Private to this folder: reading fields. */
void recording_fail(struct recording *recording, const char *damage);
bool recording_next_row(struct recording *recording, enum recording_table table);
int64_t field_integer(sqlite3_stmt *row, int column, int64_t least, int64_t most);
const char *field_text(sqlite3_stmt *row, int column);
const char *field_name(struct recording *recording, sqlite3_stmt *row, int column);
char *field_copy(sqlite3_stmt *row, int column);
const struct path *field_path(struct recording *recording, sqlite3_stmt *row, int column);
