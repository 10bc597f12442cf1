/*
 * Opens a recording, checks its format version, and reads the rows of its tables. Columns that an
 * older format lacks get their fallback values. The file is untrusted, so a value may have any
 * type. Errors are sticky: after the first, every table reads as empty.
 */
#pragma once

#include "store/format/database.h"
#include "store/format/schema.h"

struct db_input {
    sqlite3 *db;
    int version;
    bool is_growing;               /* a recorder was writing the file when it was opened */
    bool is_shared;                /* the connection and the transaction belong to a writer */
    sqlite3_stmt *selects[TABLES]; /* null for a table that this format lacks */
    char *error;
};

/* Opens the file and calls input_begin. Check `error` afterwards, and close it either way. */
void input_open(struct db_input *input, const char *path);
/* Reads a file that this process is writing, through the writer's connection. */
void input_open_shared(struct db_input *input, sqlite3 *db);
void input_close(struct db_input *input);

/* A read transaction. Keep it short, since a recorder cannot truncate its log meanwhile. */
void input_begin(struct db_input *input);
void input_end(struct db_input *input);

/* Starts reading the rows whose id, or whose owner, is from `first` to `last`. */
void input_select(struct db_input *input, enum recording_table table, int64_t first, int64_t last);
/* Fills in the next selected row. Returns false at the end. */
bool input_next(struct db_input *input, enum recording_table table, struct sql_value *row);
/* The id, or the `seq`, of the row that was read last. */
int64_t input_id(const struct db_input *input, enum recording_table table);

#define INPUT_EACH(type, row, input, table, first, last)                  \
    for (type row = (input_select(input, table, first, last), (type){0}); \
         input_next(input, table, row.all);)

/* See database_query. */
numbers input_query(struct db_input *input, const char *sql, const int64_t *parameters,
                    size_t count);
#define INPUT_QUERY(input, sql, ...) input_query(input, sql, DATABASE_PARAMETERS(__VA_ARGS__))
#define INPUT_NUMBER(input, sql, ...) take_first_number(INPUT_QUERY(input, sql, __VA_ARGS__))

/* Sets the error "damaged recording: DAMAGE". */
void input_fail(struct db_input *input, const char *damage);

/* Whether a file starts as every SQLite database does. */
bool recording_has_magic(const char *path);
