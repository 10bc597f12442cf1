/* Breaks a row's time down: by caller, by callee, by thread or by process. */
#pragma once

#include "model/query/table.h"

struct neighbour {
    const struct path *path; /* flat; null for the time in which the row was outermost */
    double total_ns;
};

typedef VEC(struct neighbour) neighbour_list;

struct neighbours {
    neighbour_list callers, callees; /* the largest first */
    const struct path *heaviest;     /* the row's path that has most time */
};

/* The callers and callees of a row of a flat table. */
struct neighbours neighbours_find(const struct window *window, const struct scope *scope,
                                  const struct path *flat);
void neighbours_free(struct neighbours *neighbours);

struct part {
    const struct process *process;
    const struct thread *thread; /* null in the parts by process */
    double total_ns;
};

typedef VEC(struct part) parts;

/* Which threads, or which processes, spent a row's time. The largest come first. */
parts parts_of_row(const struct window *window, const struct scope *scope,
                   const struct table *table, const struct row *row, bool by_process);
