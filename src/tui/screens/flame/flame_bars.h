/* Lays out the bars of the Flame screen: tasks, and beneath each its sampled functions. */
#pragma once

#include "model/query/calls.h"

struct flame_bar {
    const struct row *row;
    const struct call *call; /* null in the bar of the row itself */
    double ns;
    struct split split; /* of a function */
    int line, x, width;
};

/* The bar that is zoomed to the full width. All zeros means no zoom. */
struct flame_zoom {
    const struct path *path;
    uint64_t call; /* the id of a function's call, or zero for the row itself */
};

struct flame {
    VEC(struct flame_bar) bars; /* only bars that are wide enough to draw, parents first */
    struct call_tree calls;
    double full_ns;
    int lines;
    bool is_zoomed;
};

/* `outside` is the row for the time outside any task, or null. The calls must have been built. */
void flame_lay_out(struct flame *flame, const struct table *table, const struct row *outside,
                   struct flame_zoom zoom, int width);
void flame_free(struct flame *flame);
