/* Who spent a row's time: which threads, or which processes. */
#pragma once

#include "model/query/table.h"

struct part {
    const struct process *process;
    const struct thread *thread; /* null in the parts by process */
    double total_ns;
};

typedef VEC(struct part) parts;

/* The largest first. */
parts parts_of_row(const struct window *window, const struct scope *scope,
                   const struct table *table, const struct row *row, bool by_process);
