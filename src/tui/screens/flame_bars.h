/* Lays out the bars of the Flame screen: tasks, and beneath each its sampled functions. */
#pragma once

#include "model/query/calls.h"

struct bar {
    const struct row *row;
    const struct call *call; /* null in the bar of the row itself */
    double ns;
    struct split split; /* of a function */
    int line, x, width;
};

/* Which bar has the full width. All zeros is none. */
struct zoom {
    const struct path *path;
    uint64_t call; /* its id, or zero for the row itself */
};

struct flame {
    VEC(struct bar) bars; /* those that are wide enough to draw, each before those beneath it */
    struct call_tree calls;
    double full_ns;
    int lines;
    bool is_zoomed;
};

/* `outside` is the row for the time outside any task, or null. The calls must have been built. */
void flame_lay_out(struct flame *flame, const struct table *table, const struct row *outside,
                   struct zoom zoom, int width);
void flame_free(struct flame *flame);
