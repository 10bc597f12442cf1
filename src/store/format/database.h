/*
 * A connection to a recording, for reading or for writing. Errors are sticky: after the first,
 * nothing more is written, and every table reads as empty.
 */
#pragma once

#include <sqlite3.h>

#include "store/format/schema.h"

struct database {
    sqlite3 *handle;
    int version;
    bool is_being_recorded; /* a recorder was writing the file when it was opened */
    bool is_full; /* the error is that the file has reached its limit, or filled the disk */
    char *error;
    sqlite3_stmt *selects[TABLES], *inserts[TABLES];
};

/* Opens an existing file for writing, and defines from_hex(TEXT) in SQL. Returns SQLite's code. */
int database_open(const char *path, sqlite3 **handle);
/* Closes the connection, but keeps `error`, which the caller frees. */
void database_close(struct database *db);

/* Takes ownership of `error`, and stores it unless it is null or an error is already stored. */
void database_fail(struct database *db, char *error);
/* Fails if SQLite's code is an error. Returns whether the database is still usable. */
bool database_check(struct database *db, int result);

/* The size of the database file with this suffix, such as "-wal" or "". Zero if there is none. */
int64_t database_file_bytes(const struct database *db, const char *suffix);

typedef VEC(int64_t) numbers;

/*
 * Runs statements whose parameters are integers, and returns every column of every result row.
 * NULL reads as zero.
 */
numbers database_query(struct database *db, const char *sql, const int64_t *parameters,
                       size_t count);
#define DATABASE_QUERY(db, sql, ...)                        \
    database_query(db, sql, (const int64_t[]){__VA_ARGS__}, \
                   LENGTH(((const int64_t[]){__VA_ARGS__})))

/* The first number of a query that has at most one parameter, or zero if there are no rows. */
int64_t database_number(struct database *db, const char *sql, int64_t parameter);
void database_run(struct database *db, const char *sql);
#define DATABASE_RUN(db, sql, ...) free(DATABASE_QUERY(db, sql, __VA_ARGS__).items)

/* Iterates over a query's answer. `type` is a struct with an int64_t for each column. */
#define NUMBERS_EACH(type, row, list)                   \
    for (const type *row = (const type *)(list)->items; \
         row && (const int64_t *)(row + 1) <= (list)->items + (list)->count; row++)

/*
 * A recorder marks its file for as long as it runs, by locking a byte that SQLite does not use.
 * Marking fails only if another recorder has the file. The descriptor must be open for writing.
 */
bool database_mark_recording(int fd);

/*
 * Whether a recorder has marked the file. Call this before SQLite opens the file, since closing any
 * descriptor of it drops SQLite's locks.
 */
bool database_is_being_recorded(const char *path);
