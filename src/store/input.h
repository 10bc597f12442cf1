/*
 * Gets rows out of a recording's file, whatever its format. The file may have come from anywhere,
 * so a value may be of any type. After the first problem, no table has any more rows.
 */
#pragma once

#include "store/database.h"
#include "store/schema.h"

struct input {
    sqlite3 *db;
    int version;
    bool is_growing;               /* a recorder had the file when it was opened */
    bool is_borrowed;              /* from a writer, whose transaction it reads in */
    sqlite3_stmt *selects[TABLES]; /* null for a table that this format lacks */
    char *problem;
};

/* Check `problem` afterwards, and close it either way. It starts as after input_begin. */
void input_open(struct input *input, const char *path);
void input_close(struct input *input);

/* Reads through a writer's connection. Giving it back returns an allocated problem, or null. */
void input_borrow(struct input *input, sqlite3 *db);
char *input_give_back(struct input *input);

/* As database_ask. */
numbers input_ask(struct input *input, const char *sql, const int64_t *parameters, size_t count);
#define INPUT_ASK(input, sql, ...) input_ask(input, sql, DATABASE_PARAMETERS(__VA_ARGS__))

/* Between these two the file is seen as of one commit, and a recorder's log cannot be emptied. */
void input_begin(struct input *input);
void input_end(struct input *input);

/* Starts on the rows whose id, or whose owner, is in a range. */
void input_select(struct input *input, enum recording_table table, int64_t first, int64_t last);
/* Fills in the next of those rows. False at the end. */
bool input_next(struct input *input, enum recording_table table, struct value *row);
/* The id of that row. */
int64_t input_id(const struct input *input, enum recording_table table);

void input_fail(struct input *input, const char *damage);

/* Whether a file starts as every SQLite database does. */
bool input_has_magic(const char *path);

/* What is not a number gives zero. */
int64_t value_clamped(struct value value, int64_t least, int64_t most);
/* What is not text gives "". */
const char *value_string(struct value value);

static inline int64_t value_id(struct value value)
{
    return value_clamped(value, INT64_MIN, INT64_MAX);
}
