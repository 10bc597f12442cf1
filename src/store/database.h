/* What writing and reading both need of SQLite and of the file. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "util/vec.h"

/* Opens a file that exists, for writing. Its SQL has from_hex(TEXT), which gives a number. */
int database_open(const char *path, sqlite3 **db);

/* `parameter` is one of those that SQLite takes in a URI, such as "immutable=1". */
int database_open_read_only(const char *path, const char *parameter, sqlite3 **db);

/* SQLite's message, with the system's where that says more. Allocated. */
char *database_error(sqlite3 *db);

/* Runs a pragma that gives a number. */
int database_pragma(sqlite3 *db, const char *sql, sqlite3_int64 *value);

typedef VEC(int64_t) numbers;

/*
 * Runs statements whose parameters are numbers, and appends every column of every row that they
 * give. Null reads as zero. Returns SQLite's result.
 */
int database_ask(sqlite3 *db, const char *sql, const int64_t *parameters, size_t count,
                 numbers *answer);

/* The parameters of database_ask and its like. */
#define DATABASE_PARAMETERS(...) \
    (const int64_t[]){__VA_ARGS__}, LENGTH(((const int64_t[]){__VA_ARGS__}))

/* The first number, or zero if there is none. It frees the list. */
int64_t numbers_only(numbers list);

/* `row` points at each row in turn, as a struct that has an int64_t for each column. */
#define NUMBERS_EACH(type, row, list)                   \
    for (const type *row = (const type *)(list)->items; \
         row && (const int64_t *)(row + 1) <= (list)->items + (list)->count; row++)

/* Copies it into an empty file, which is left without a log. Returns SQLite's result. */
int database_copy(sqlite3 *from, const char *path);

/*
 * A recorder marks its file for as long as it runs, with a lock that SQLite takes no notice of.
 * Marking fails only if another recorder has the file. The descriptor must be open for writing.
 */
bool database_mark_recording(int fd);

/* Call this before the file is opened: closing any descriptor drops SQLite's locks on it. */
bool database_is_being_recorded(const char *path);
