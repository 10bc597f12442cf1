/* A thread's open tasks, innermost on top, and their mirror in the segment. */
#pragma once

#include "collector/record.h"

struct thread;

/* The spare frames are the base, and one past the last, which fast.c may look at. */
enum { STACK_FIRST_FRAMES = 16, STACK_SPARE_FRAMES = 2 };

enum {
    FRAME_GIVEN = 1, /* its start is the caller's, and may be on a user clock */
    FRAME_BAD_CLOCK = 2,
    FRAME_NOTED = 4,
};

struct frame {
    struct node *node;          /* null for a task that is not counted, as when begun in a pause */
    const struct node *context; /* the parent of an ordinary task that begins on top of this one */
    const struct name *domain;
    uint64_t start;
    uint64_t flags;         /* FRAME_*; any of them sends the end down the general path */
    struct seg_open *shown; /* this and `note` belong to the position, not the task */
    /* If the parent is not null, the frame is ready for a plain task of this name to begin in
     * again. */
    const struct name *repeat_name;
    const struct node *repeat_parent;
    uint64_t id; /* a hash of its id, or zero */
    struct note *note;
};

struct stack {
    struct frame *top, *last;
    struct frame *frames; /* frames[0] is the base, which is no task */
    _Atomic seg_offset *published;
    struct frame first[STACK_SPARE_FRAMES + STACK_FIRST_FRAMES];
};

void stack_start(struct stack *stack, _Atomic seg_offset *published, struct seg_open *shown,
                 seg_offset offset);

/* Makes room for one more frame. If it cannot, says why. */
bool stack_make_room(struct stack *stack, enum warning *cause);

/* The node under which a task on `clock` would nest: tasks nest only among those of their clock. */
const struct node *stack_context(const struct stack *stack, uint32_t clock);

/* The node of the task that an id names: from the cache, or else one that is open here; or null. */
const struct node *stack_find_parent(const struct stack *stack, const __itt_id *id);

/* Opens a task of `node`, reading the clock last if `start` says so. Needs room. */
void stack_push(struct stack *stack, struct node *node, const struct name *domain, uint64_t id,
                struct stamp start);

/* Takes out a frame. Those above it stay open. */
void stack_remove(struct stack *stack, struct frame *frame);

/* Empties the stack of a thread that is gone. Its tasks stay open for good, as of `end_ticks`. */
void stack_abandon(struct stack *stack, uint64_t end_ticks);

/* Restarts the tasks that were open at a fork. Returns how many found no room. */
uint64_t stack_inherit(struct thread *thread, const struct stack *in_parent);

static ALWAYS_INLINE void stack_show(const struct frame *frame, uint64_t start, uint64_t what)
{
    struct seg_open *const shown = frame->shown;
    /* Release: a reader that sees the task (acquire in copy_open) sees a start no older. */
    seg_store(shown->start, start);
    seg_store(shown->what, what);
}

/* Holds a place, so that the end of a task that is not counted closes nothing else. */
static ALWAYS_INLINE void stack_push_uncounted(struct stack *stack, const struct name *domain)
{
    struct frame *const frame = ++stack->top;
    frame->node = NULL;
    frame->repeat_parent = NULL;
    frame->context = frame[-1].context;
    frame->domain = domain;
    frame->id = 0;
    frame->flags = 0;
    seg_store(frame->shown->what, SEG_OPEN_UNCOUNTED);
}

static ALWAYS_INLINE void stack_pop(struct stack *stack, struct frame *top)
{
    stack->top = top - 1;
    seg_store(top->shown->what, 0);
}
