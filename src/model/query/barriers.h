/*
 * Finds redundant OpenMP barrier rows. LLVM's runtime reports a frame for each parallel region and
 * another for its barrier, which by default is just as long. Screens hide the second.
 */
#pragma once

#include "model/query/row.h"

/* The caller sets only the table. The index of regions is built on first use. */
struct barriers {
    const struct table *table;
    bool is_indexed;
    struct map regions; /* struct totals, by function, file and line */
};

bool barriers_is_barrier(const struct path *path);
/* Whether the row is a barrier with the count and total of the region at its place. */
bool barriers_is_redundant(struct barriers *barriers, const struct row *row);
void barriers_free(struct barriers *barriers);
