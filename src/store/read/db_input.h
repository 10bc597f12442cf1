/*
 * Opens a recording, checks its format version, and reads the rows of its tables. Columns that an
 * older format lacks get their fallback values. The file is untrusted, so a value may have any
 * type.
 *
 * Neither the file nor SQLite's side files (-wal, -shm, -journal) are changed. SQLite normally runs
 * crash recovery when it sees no writer, which would corrupt the file of a recorder on another
 * host. If recovery is needed, it is run on a private copy.
 */
#pragma once

#include "store/format/database.h"

/* Check `input->error` afterwards. Call database_close even if opening failed. */
void input_open(struct database *input, const char *path);

/* Begins a read transaction. Keep it short: it stops a recorder truncating its write-ahead log. */
void input_begin(struct database *input);
void input_end(struct database *input);

/* Starts reading the rows whose id, or owner column (see schema.h), is from `first` to `last`. */
void input_select(struct database *input, enum recording_table table, int64_t first, int64_t last);
/* Fills in the next selected row. Returns false at the end. */
bool input_next(struct database *input, enum recording_table table, struct sql_value *row);
/* The id, or the `seq`, of the row that was read last. */
int64_t input_id(const struct database *input, enum recording_table table);

#define INPUT_EACH(type, row, input, table, first, last)                  \
    for (type row = (input_select(input, table, first, last), (type){0}); \
         input_next(input, table, row.all);)

/* Sets the error "damaged recording: DAMAGE". */
void input_fail(struct database *input, const char *damage);

/* Whether a file starts as every SQLite database does. */
bool recording_has_magic(const char *path);
