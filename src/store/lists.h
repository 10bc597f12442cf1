/*
 * Writes state, such as open tasks and counters, without writing again what has not changed.
 *
 * A row of state is stored once, and never changed. A sample names a list, whose parts are ranges
 * of such rows. If nothing has changed it names the same list as the sample before. So any sample
 * can be read without those before it.
 */
#pragma once

#include "store/writer.h"
#include "util/map.h"
#include "util/vec.h"

/* What one process last had in one table. All zeros is nothing. */
struct state_list {
    struct map rows; /* struct listed_row, by the row's content */
    numbers ids, next_ids;
    int64_t id;
    uint64_t round;
    size_t extra_parts; /* that were written since all rows last lay in one range */
    bytes key;
};

/* Appends bytes that are equal only for equal rows. */
void row_append_key(bytes *key, const struct value *row, int count);

/* Adds the next row of the list that is being made. */
void state_list_add(struct state_list *list, struct writer *writer, enum recording_table table,
                    const struct value *row);
/* Ends that list. Returns its id, or zero if it is empty. */
int64_t state_list_finish(struct state_list *list, struct writer *writer);
void state_list_free(struct state_list *list);
