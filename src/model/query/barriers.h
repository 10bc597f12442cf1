/* LLVM's OpenMP follows a region's frame with its barrier's, which by default is just as long. */
#pragma once

#include "model/query/row.h"

/* Set only the table. The rest is made when a barrier is first met. */
struct barriers {
    const struct table *table;
    bool is_indexed;
    struct map regions; /* struct totals, by function, file and line */
};

bool barriers_is_barrier(const struct path *path);
/* Whether the row is a barrier with the count and total of the region at its place. */
bool barriers_is_repeat(struct barriers *barriers, const struct row *row);
void barriers_free(struct barriers *barriers);
