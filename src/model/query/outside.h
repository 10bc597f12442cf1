/* The time that threads spent in no task. */
#pragma once

#include "model/query/row.h"
#include "model/query/scope.h"

/* The name of that time in trees, flame graphs and reports. */
#define OUTSIDE_TITLE "(outside any task)"

struct outside {
    uint64_t total_ns;
    bool knows_cpu;
    uint64_t cpu_ns;
    uint64_t ready_ns; /* zero if unknown */
};

/*
 * Sums over the scope's threads, each from its first ITT call, and ignores any filter of tasks.
 * Threads that are no longer listed are left out, since their lifetimes are not kept.
 */
struct outside outside_of(const struct window *window, const struct scope *scope);

/* The same as a row, so that it can be listed, selected and asked about. */
struct row outside_as_row(const struct window *window, const struct scope *scope);

/* The path of that row. It is in no catalog, and its id is zero. */
extern const struct path outside_path;

static inline bool row_is_outside(const struct row *row)
{
    return row->path == &outside_path;
}
