#include "collector/stack.h"

#include <string.h>

#include "collector/ids.h"
#include "collector/process.h"
#include "collector/thread.h"

/* How many ended tasks a path may pass through. Interleaved tasks would add one for ever. */
enum { MOST_ENDED_ANCESTORS = 8, GROWTH = 4 };

/* No domain is this, so no end matches the base. */
static const struct name base_domain;

static size_t capacity_of(const struct stack *stack)
{
    return (size_t)(stack->last - stack->frames);
}

static void move_to(struct stack *stack, struct frame *frames, size_t capacity,
                    struct seg_open *shown, seg_offset offset)
{
    for (size_t depth = 1; depth <= capacity; depth++) {
        const struct seg_open *const old = frames[depth].shown;
        frames[depth].shown = &shown[depth - 1];
        if (old)
            stack_show(&frames[depth], seg_own(old->start), seg_own(old->what));
    }
    stack->top = frames + (stack->top - stack->frames);
    stack->frames = frames;
    stack->last = frames + capacity;
    seg_store(*stack->published, offset | (seg_offset)__builtin_ctzll(capacity));
}

void stack_start(struct stack *stack, _Atomic seg_offset *published, struct seg_open *shown,
                 seg_offset offset)
{
    stack->published = published;
    stack->top = stack->frames = stack->first;
    stack->first[0] = (struct frame){.context = &tree_root, .domain = &base_domain};
    move_to(stack, stack->first, STACK_FIRST_FRAMES, shown, offset);
}

bool stack_make_room(struct stack *stack, enum warning *cause)
{
    if (stack->top < stack->last)
        return true;
    *cause = WARNING_DEPTH_LIMIT;
    if (capacity_of(stack) >= LIMIT_DEPTH)
        return false;

    *cause = WARNING_MEMORY_LIMIT;
    const size_t capacity = capacity_of(stack) * GROWTH;
    seg_offset offset = 0;
    struct seg_open *const shown = memory_shared(capacity * sizeof *shown, NEED_VITAL, &offset);
    struct frame *const frames =
        shown ? memory_private((STACK_SPARE_FRAMES + capacity) * sizeof *frames, NEED_VITAL) : NULL;
    if (!frames)
        return false;
    memcpy(frames, stack->frames, (1 + capacity_of(stack)) * sizeof *frames);
    move_to(stack, frames, capacity, shown, offset);
    return true;
}

static const struct node *unless_drifted(const struct stack *stack, const struct frame *frame,
                                         const struct node *context)
{
    return context->depth > frame - stack->frames + MOST_ENDED_ANCESTORS ? &tree_root : context;
}

const struct node *stack_context(const struct stack *stack, uint32_t clock)
{
    if (clock == 0)
        return stack->top->context;
    for (const struct frame *frame = stack->top; frame > stack->frames; frame--)
        if (frame->node && frame->node->key.clock == clock)
            return unless_drifted(stack, frame, frame->node);
    return &tree_root;
}

const struct node *stack_find_parent(const struct stack *stack, const __itt_id *id)
{
    const uint64_t hash = id_hash(id);
    const struct node *found = ids_find(hash);
    for (const struct frame *frame = stack->top; hash && !found && frame > stack->frames; frame--)
        if (frame->id == hash)
            found = frame->node;
    return found;
}

void stack_push(struct stack *stack, struct node *node, const struct name *domain, uint64_t id,
                struct stamp start)
{
    struct frame *const frame = ++stack->top;
    frame->node = node;
    frame->repeat_parent = NULL;
    frame->context = node->key.clock ? frame[-1].context : node;
    frame->domain = domain;
    frame->id = id;
    frame->flags = (start.source >= STAMP_GIVEN ? FRAME_GIVEN : 0U) |
                   (start.source == STAMP_BAD ? FRAME_BAD_CLOCK : 0U);
    frame->start = stamp_on(start, node->key.clock);
    stack_show(frame, frame->start, node->what);
}

void stack_remove(struct stack *stack, struct frame *frame)
{
    for (; frame < stack->top; frame++) {
        const struct frame removed = frame[0];
        const struct seg_open *const above = frame[1].shown;

        frame[0] = frame[1];
        frame[1].note = removed.note;
        frame->shown = removed.shown;
        frame->repeat_parent = NULL;
        const bool is_ordinary = frame->node && !frame->node->key.clock;
        frame->context =
            is_ordinary ? unless_drifted(stack, frame, frame->node) : frame[-1].context;
        stack_show(frame, seg_own(above->start), seg_own(above->what));
    }
    frame->repeat_parent = NULL;
    stack_pop(stack, frame);
}

void stack_abandon(struct stack *stack, uint64_t end_ticks)
{
    /* The next thread must take each node over before it uses it. */
    for (struct frame *frame = stack->frames; frame <= stack->last; frame++)
        frame->repeat_parent = NULL;

    while (stack->top > stack->frames) {
        struct frame *const frame = stack->top;
        stack_pop(stack, frame);
        if (!frame->node)
            continue;

        struct seg_node *const shared = frame->node->shared;
        const struct stamp end = {.value = end_ticks, .source = STAMP_READ};
        const int64_t age = (int64_t)(stamp_on(end, frame->node->key.clock) - frame->start);
        seg_store(shared->abandoned_total,
                  add_saturating(seg_own(shared->abandoned_total), age > 0 ? (uint64_t)age : 0));
        record_increment(&shared->abandoned_count);
    }
}

uint64_t stack_inherit(struct thread *thread, const struct stack *in_parent)
{
    struct stack *const stack = &thread->stack;

    for (const struct frame *old = in_parent->frames + 1; old <= in_parent->top; old++) {
        enum warning cause;
        if (!stack_make_room(stack, &cause))
            return (uint64_t)(in_parent->top - old) + 1;
        if (!old->node) {
            stack_push_uncounted(stack, old->domain);
            continue;
        }
        struct node_key key = old->node->key;
        key.link = NULL;
        struct node *const node = tree_node(&thread->tree, stack_context(stack, key.clock), &key);
        stack_push(stack, node, old->domain, old->id, STAMP_LATER);
        stack->top->flags = old->flags & FRAME_GIVEN;
        stack_show(stack->top, stack->top->start, node->what | SEG_OPEN_INHERITED);
    }
    return 0;
}
