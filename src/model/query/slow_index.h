/* Finds the retained slow instances that belong to each row of a table. */
#pragma once

#include "model/query/table.h"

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
