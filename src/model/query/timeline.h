/* Lays spans out in lanes and rows, and reduces a row to the cells of a terminal. */
#pragma once

#include "model/query/slowest.h"

/* With this many lanes or more, the threads are assumed to be a pool. */
enum { TIMELINE_POOL_LANES = 8 };

/* A span as placed in a lane. */
struct mark {
    const struct span *span;
    const struct thread *thread;
    int row;
    bool is_open;
};

/*
 * A horizontal band of the timeline. It has one thread's nested tasks, with a row for each depth,
 * or all of a process's tasks of another kind, packed into as few rows as possible. A
 * thread without tasks has one row, of its sampled states.
 */
struct lane {
    const struct process *process;
    const struct thread *thread; /* null if packed */
    uint32_t clock;
    enum kind kind;
    int first_row, rows; /* counted over all lanes */
    VEC(struct mark) marks;
    bool is_of_states;
};

/* It is `width` cells wide, and each cell stands for `cell_ns`. */
struct timeline {
    int64_t begin_ns, cell_ns;
    int width, rows;
    VEC(struct lane) lanes;
    struct scope scope;
    VEC(struct span) open_spans;
};

enum pixel_type {
    PIXEL_IDLE,
    PIXEL_MISSING, /* spans were discarded here, so it may or may not have been idle */
    PIXEL_FLOOD,   /* the same, but several spans to each cell are missing */
    PIXEL_DENSE,   /* tasks that are shorter than a cell */
    PIXEL_INSTANT,
    PIXEL_BAR,
    PIXEL_STATE, /* whether the thread ran, in place of its tasks */
};

/* What one cell of a row shows. */
struct pixel {
    enum pixel_type type;
    const struct mark *mark; /* the longest */
    const struct gap *gap;
    uint64_t count;
    double cover; /* the share of a dense cell that is busy, or in the sample's state */
    const struct stack_sample *sample; /* one with the state that the cell shows */
};

/* It points into the session, so it is good until the next moment. */
void timeline_build(struct timeline *timeline, const struct window *window,
                    const struct scope *scope, int64_t begin_ns, int64_t cell_ns, int width);
/* If the timeline has more than `rows`, moves the most informative lanes to the top. */
void timeline_fit(struct timeline *timeline, int rows);
void timeline_free(struct timeline *timeline);

/* Whether a thread's spans of a path belong in the lane. */
bool lane_holds(const struct lane *lane, const struct thread *thread, const struct path *path);

/* The lane that has a row, or null. */
const struct lane *timeline_lane_at(const struct timeline *timeline, int row);

/* Fills `width` pixels. */
void timeline_paint(const struct timeline *timeline, int row, struct pixel *pixels);
/* The same with the sampled states of the lane's thread. Where none is known, a pixel is idle. */
void timeline_paint_states(const struct timeline *timeline, const struct lane *lane,
                           struct pixel *pixels);
