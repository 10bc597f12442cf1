/* A table of tasks and its rows. table.h builds one, and columns.h reads it. */
#pragma once

#include "model/query/contributions.h"

enum shape {
    SHAPE_TREE,    /* a task is beneath its ITT `parentid`, unless the scope is one thread */
    SHAPE_NESTING, /* a tree of plain nesting */
    SHAPE_FLAT,
    SHAPE_DOMAINS,
};

/* A task; or one of its groups, whose path is a facet with the task's row for its parent. */
struct row {
    const struct path *path; /* names the row, and stays the same from table to table */
    struct row *parent;
    struct row *first_child, *next_sibling; /* in sorted order */
    size_t number;                          /* from 1, in `rows` */
    struct stats ended;
    uint64_t open_count, oldest_open_ns;
    uint64_t total_ns, self_ns; /* the `sum_ns` of the two below */
    struct totals total, self;  /* with what open instances have gained in the window */
    bool self_is_estimate; /* a task outlasted the one that it was nested in, here or beneath */
    /* The facts from which row_has_warning judges the row. */
    uint32_t collector_warnings;
    bool has_stuck_instance, has_overflow_group;
    VEC(const struct path_stats *) path_stats;

    const char *metadata; /* metadata of the slowest instance that has any; the session's */
    uint64_t metadata_ns;
    bool lacks_histogram; /* so percentiles are unknown; see SUMMED_HISTOGRAMS */
    bool lacks_extremes;  /* min and max are unknown, for lack of a histogram */
    bool is_idle;         /* it only waits for work; see idle.h */
    bool matches;         /* the scope selects it; otherwise it is only an ancestor */

    VEC(const char *) keys; /* by which it can be split, in alphabetical order */
    const char *split_by;   /* one of those, if it has groups among its children */
    const char *label;      /* of a group with a long value: how that differs from its siblings' */

    /* Set by stragglers_find_slowest. */
    size_t process_count, far_faster_count; /* those that ran it; those well ahead of the slowest */
    const struct process *slowest_process;
    uint64_t slowest_process_ns; /* its mean, with open instances at their age */

    /* While building. */
    struct net_totals own, nested, repeated; /* its instances; their children; recursive ones */
    bool is_listed, is_redundant_barrier, ranks_as_task;
    VEC(struct row *) groups;
    double sort_value;
};

struct table {
    VEC(struct row *) rows; /* parents first, siblings sorted */
    struct map by_path;
    enum shape shape;
    struct period period;
    int64_t window_ns; /* the length of the period, less the time spent in standby */
    bool whole_life;   /* otherwise min and max are estimates */
};

/* The path of the row that a path counts in. */
const struct path *table_row_path(const struct table *table, const struct path *path);

/* Whether a path's time is already in its row's total, through a task that it is nested in. */
bool table_is_repeat(const struct table *table, const struct path *path);

/* Null if the table does not list it. */
struct row *table_find(const struct table *table, const struct path *path);

static inline bool row_is_group(const struct row *row)
{
    return path_is_facet(row->path);
}

static inline bool row_has_histogram(const struct row *row)
{
    return !row->lacks_histogram;
}

/* Whether it is a group that lacks some of its instances, so that its sums are too low. */
static inline bool row_is_incomplete(const struct row *row)
{
    return row_is_group(row) &&
           warning_mask_has(row->collector_warnings, WARNING_GROUPS_INCOMPLETE);
}

/* Its name on a screen. */
static inline const char *row_title(const struct row *row)
{
    return row->label ? row->label : row->path->title;
}

/* Whether an instance of the row's task, with this metadata or null, counts in the row. */
bool row_has_instance(const struct row *row, const struct metadata *metadata);

/* Follows the largest nested child for as long as it has more time than its parent's self time. */
const struct row *row_hottest_descendant(const struct row *row);

/* Page faults are worth a mention once there is one for every ten instances. */
static inline bool row_has_many_faults(const struct row *row)
{
    const uint64_t faults = row->total.measures.page_faults;
    return faults && faults >= row->ended.totals.count / 10;
}

/* For building a table. */
void row_offer_metadata(struct row *row, const char *metadata, uint64_t duration_ns);
/* Adds all that a contribution says, except for its totals. */
void row_add_instances(struct row *row, const struct contribution *each, struct period period);

/* Sets `is_redundant_barrier` in the rows. Defined in barriers.c. */
void barriers_mark_redundant(struct table *table);
