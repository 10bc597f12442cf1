/*
 * Writes the state of a process (threads, open tasks, counters and warnings) without repeating what
 * has not changed.
 *
 * Each distinct row of state is stored once. A sample refers to a list, whose parts are ranges of
 * row ids, and shares the previous sample's list if nothing has changed. Unlike with differences,
 * any sample can then be read without the samples before it.
 */
#pragma once

#include "store/write/db_writer.h"

/* The latest list of one process in one state table. All zeros is empty. */
struct state_list {
    struct map rows;       /* struct listed_row, by the row's contents */
    numbers ids, next_ids; /* the rows of the latest list, and of the list being built */
    int64_t id;
    uint64_t generation; /* how many lists have been finished */
    size_t extra_parts;  /* the parts beyond one a list, since all rows were last stored again */
    bytes key;           /* scratch space */
};

/* Appends bytes that are equal only for equal rows. */
void row_append_key(bytes *key, const struct sql_value *row, int count);

/* Adds the next row to the list that is being built. */
void state_list_add(struct state_list *list, struct db_writer *writer, enum recording_table table,
                    const struct sql_value *row);
/* Finishes that list. Returns its id, or zero if it is empty. */
int64_t state_list_finish(struct state_list *list, struct db_writer *writer);
void state_list_free(struct state_list *list);
