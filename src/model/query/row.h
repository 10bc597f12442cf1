/* A table of rows, as columns read it. table.h builds one. */
#pragma once

#include "model/history/process.h"

enum shape {
    SHAPE_TREE,    /* with links, unless the scope is one thread */
    SHAPE_NESTING, /* a tree of plain nesting */
    SHAPE_FLAT,
    SHAPE_DOMAINS,
};

/* What ended in the window or is open at its end, and what open tasks already had at its start. */
struct balance {
    struct totals at_end, at_start;
};

struct row {
    const struct path *path; /* names the row, and stays the same from table to table */
    struct row *parent;
    struct row *first_child, *next_sibling; /* in sorted order */
    size_t number;                          /* from 1, in `rows` */
    struct stats ended;
    uint64_t open_count, oldest_open_ns;
    uint64_t total_ns, self_ns; /* the `sum_ns` of the two below */
    struct totals total, self;  /* with what open instances have gained in the window */
    uint32_t warnings;
    const char *metadata; /* metadata of the slowest instance that has any; the session's */
    uint64_t metadata_ns;
    bool matches; /* the scope; otherwise it is here as an ancestor */

    /* Set by stragglers_find_slowest. */
    size_t process_count;
    const struct process *slowest_process;
    uint64_t slowest_process_ns; /* its mean, with open instances at their age */

    /* While building. */
    struct balance own, nested, repeated;
    bool kept;
    double sort_value;
};

struct table {
    VEC(struct row *) rows; /* parents first, siblings sorted */
    struct map by_path;
    enum shape shape;
    int64_t window_ns;
    bool whole_life; /* otherwise min and max are estimates */
};
