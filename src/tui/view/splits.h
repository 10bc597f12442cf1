/* Remembers which metadata key the user has chosen, with b, to split each row into groups. */
#pragma once

#include "model/query/table.h"

struct splits {
    const char *default_key; /* for the rows that the user has not chosen for; or null */
    const char *newest_key;  /* the last that was chosen, for exporting; or null */
    struct map choices;      /* by the path of a row */
};

struct split_rule splits_rule(const struct splits *splits);

/* Splits a row by the best key that has not been tried, or ends the split after the last key. The
 * row must have keys, and belong to a table of this scope and shape. */
void splits_advance(struct splits *splits, const struct window *window, const struct scope *scope,
                    enum shape shape, const struct row *row);
void splits_free(struct splits *splits);
