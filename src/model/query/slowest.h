/* Finds a row's slowest instances, among the spans in memory and the retained slow instances. */
#pragma once

#include "model/query/table.h"

/* One instance. It points into the session, so it is good until the next moment. */
struct instance {
    const struct process *process;
    const struct thread *thread;
    struct span span;
    bool is_open;
    const struct slow_instance *slow; /* the same instance, if it is known to be retained */
};

/* Prefers instances in the window, and counts open ones at their age. False if there is none. */
bool slowest_find(const struct window *window, const struct scope *scope, const struct table *table,
                  const struct path *row_path, struct instance *slowest);

/* Whether the row's slowest instance in the window is lost: `held`, the one found, cannot be it. */
bool slowest_is_gone(const struct window *window, const struct table *table, const struct row *row,
                     const struct instance *held);

/* The share of its path's instances that were faster than the span; negative if it is alone. */
double slowest_share_faster(const struct process *process, const struct span *span);

/* It points into the session, so it is good until the next moment. */
struct retained_instance {
    const struct process *process;
    const struct slow_instance *slow;
};

typedef VEC(struct retained_instance) retained_instances;

/* The slow instances of a scope that ended in a period, by row. */
struct slow_index {
    const struct table *table;
    struct map by_row; /* retained_instances, by the path of a task's row */
};

void slow_index_build(struct slow_index *index, const struct window *window,
                      const struct scope *scope, const struct table *table, struct period period);
void slow_index_free(struct slow_index *index);
/* Those of a task's row or of a group, the slowest first. Free it. */
retained_instances slow_index_list(const struct slow_index *index, const struct row *row);
