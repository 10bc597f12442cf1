/* The SQLite and file helpers that reading and writing share. An `int` result is SQLite's code. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "util/vec.h"

/* Opens an existing file for writing. Its SQL gets the function from_hex(TEXT). */
int database_open(const char *path, sqlite3 **db);

/* The message of the last error, or the system's message where that says more. Allocated. */
char *database_error(sqlite3 *db);

/* The size of the database file with this suffix, such as "-wal" or "". Zero if there is none. */
int64_t database_file_bytes(sqlite3 *db, const char *suffix);

typedef VEC(int64_t) numbers;

/*
 * Runs statements whose parameters are integers, and appends every column of every result row to
 * `answer`. NULL reads as zero.
 */
int database_query(sqlite3 *db, const char *sql, const int64_t *parameters, size_t count,
                   numbers *answer);

/* Expands to the arguments `parameters` and `count`. */
#define DATABASE_PARAMETERS(...) \
    (const int64_t[]){__VA_ARGS__}, LENGTH(((const int64_t[]){__VA_ARGS__}))

/* Frees the list, and returns its first number, or zero if it is empty. */
int64_t take_first_number(numbers list);

/* Iterates over a query's answer. `type` is a struct with an int64_t for each column. */
#define NUMBERS_EACH(type, row, list)                   \
    for (const type *row = (const type *)(list)->items; \
         row && (const int64_t *)(row + 1) <= (list)->items + (list)->count; row++)

/*
 * A recorder marks its file for as long as it runs, by locking a byte that SQLite does not use.
 * Marking fails only if another recorder has the file. The descriptor must be open for writing.
 */
bool database_mark_recording(int fd);

/* Call this before SQLite opens the file: closing any descriptor drops SQLite's locks on it. */
bool database_is_being_recorded(const char *path);
