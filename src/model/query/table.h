/* The rows of a scope over a window, merged over its threads. */
#pragma once

#include "model/query/columns.h"
#include "model/query/scope.h"

struct table_options {
    enum shape shape;
    bool keep_idle;            /* rows that had no work in the window */
    bool search_spans;         /* for metadata too, not only each row's slowest ever */
    const struct column *sort; /* null for the total */
    bool inverted;
};

void table_build(struct table *table, const struct window *window, const struct scope *scope,
                 const struct table_options *options);
void table_free(struct table *table);

/* The path of the row that a path counts in. */
const struct path *table_row_path(const struct table *table, const struct path *path);

/* Whether a path's time is already in its row's total, through a task that it is nested in. */
bool table_is_repeat(const struct table *table, const struct path *path);

/* Null if the table does not list it. */
struct row *table_find(const struct table *table, const struct path *path);
