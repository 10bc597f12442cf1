/* The callers and callees of a row of a flat table. */
#pragma once

#include "model/query/scope.h"

struct neighbour {
    const struct path *path; /* flat; null for the time in which the row was outermost */
    double total_ns;
};

typedef VEC(struct neighbour) neighbour_list;

struct neighbours {
    neighbour_list callers, callees; /* the largest first */
    const struct path *heaviest;     /* of the paths that count in the row */
};

struct neighbours neighbours_find(const struct window *window, const struct scope *scope,
                                  const struct path *flat);
void neighbours_free(struct neighbours *neighbours);
