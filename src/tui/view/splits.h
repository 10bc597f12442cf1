/* Which metadata key splits which row. All zeros splits none. */
#pragma once

#include "model/query/table.h"

struct splits {
    const char *usual_key;  /* for the rows that the user has not chosen for; or null */
    const char *newest_key; /* the last that was chosen, for exporting; or null */
    struct map choices;     /* by the path of a row */
};

struct split_rule splits_rule(const struct splits *splits);

/*
 * Splits a row by its next key, or after the last by none. The keys that best tell fast instances
 * from slow ones come first. The row must have keys, and be of a table of this scope and shape.
 */
void splits_advance(struct splits *splits, const struct window *window, const struct scope *scope,
                    enum shape shape, const struct row *row);
void splits_free(struct splits *splits);
