/*
 * Builds the table of tasks for a scope and a window. It sums the threads, adds the ages of open
 * tasks, works out self time, and sorts the rows.
 */
#pragma once

#include "model/query/columns.h"

/* How to split rows into groups. `key_for` gives a row's metadata key, or null for no split. */
struct split_rule {
    const char *(*key_for)(const void *context, const struct row *row);
    const void *context;
    int label_width;      /* columns for a long value beneath an outermost row; zero for a report */
    const char *ellipsis; /* stands for the words left out of it; null for ASCII */
};

/* Sets `is_idle` and `has_stuck_instance` in complete rows; see idle.h. It may have no function. */
struct idle_rule {
    void (*mark_rows)(const void *context, struct table *table, const struct scope *scope);
    const void *context;
};

struct table_options {
    enum shape shape;
    bool keep_inactive;            /* also list rows that had no work in the window */
    bool search_spans;             /* look for metadata in spans too */
    bool hides_redundant_barriers; /* OpenMP barriers that only repeat their region */
    bool ranks_requests;           /* an overlapped row with tasks beneath it sorts among tasks */
    const struct column *sort;     /* null for the total */
    bool inverted;
    /* If set, this gives the value that a row is sorted by, in place of `sort`. */
    double (*sort_value)(const void *context, const struct table *table, const struct row *row);
    const void *sort_context;
    struct split_rule split;
    struct idle_rule idle;
    bool sorts_idle_last;
};

/* The rule that splits every row by one key; by none if that is null. */
struct split_rule split_all_by(const char *key);

void table_build(struct table *table, const struct window *window, const struct scope *scope,
                 const struct table_options *options);
void table_free(struct table *table);

/*
 * Lists each row's keys, and gives the rows that the rule splits a child for each value. The rows
 * must be complete. A rule with no function splits none. Defined in groups.c, for table_build.
 */
void groups_add(struct table *table, const struct window *window, const struct scope *scope,
                struct split_rule rule);
