/* The rows of a scope over the session's window, merged over its threads. */
#pragma once

#include "model/query/scope.h"

enum shape {
    SHAPE_TREE,    /* with links, unless the scope is one thread */
    SHAPE_NESTING, /* a tree of plain nesting */
    SHAPE_FLAT,
    SHAPE_DOMAINS,
};

struct row {
    const struct path *path; /* names the row, and stays the same from table to table */
    struct row *parent;
    struct row *first_child, *next_sibling; /* in sorted order */
    size_t number;                          /* from 1, in `rows` */
    struct stats ended;
    uint64_t open_count, oldest_open_ns;
    uint64_t total_ns, self_ns;
    uint32_t warnings;
    const char *metadata; /* metadata of the slowest instance that has any; the session's */
    uint64_t metadata_ns;
    bool matches; /* the scope; otherwise it is here as an ancestor */

    /* Set by breakdown_slowest_processes. */
    size_t process_count;
    const struct process *slowest_process;
    uint64_t slowest_process_ns; /* its mean, with open instances at their age */

    /* While building. */
    uint64_t before_ns, nested_ns, nested_before_ns, repeated_ns, repeated_before_ns;
    bool kept;
    double sort_value;
};

struct table_options {
    enum shape shape;
    bool keep_idle;            /* rows that had no work in the window */
    bool search_spans;         /* for notes too, not only each row's slowest ever */
    const struct column *sort; /* null for the total */
    bool inverted;
};

struct table {
    VEC(struct row *) rows; /* parents first, siblings sorted */
    struct map by_path;
    enum shape shape;
    int64_t window_ns;
    bool whole_life; /* otherwise min and max are estimates */
};

void table_build(struct table *table, const struct session *session, const struct scope *scope,
                 const struct table_options *options);
void table_free(struct table *table);

/* The path of the row that a path counts in. */
const struct path *table_row_path(const struct table *table, const struct path *path);

/* Whether a path's time is already in its row's total, through a task that it is nested in. */
bool table_is_repeat(const struct table *table, const struct path *path);

/* Null if the table does not list it. */
struct row *table_find(const struct table *table, const struct path *path);
