/*
 * Detects fibers (coroutines with their own stacks) that end each other's tasks, which makes their
 * durations wrong.
 *
 * Fibers that share a thread make the same calls as truly nested tasks, and only the stack pointer
 * tells them apart. One end far from its begin proves nothing, since a large stack frame may lie
 * between. So two signs are needed: an end that comes from where an outer task began, and then the
 * end of that outer task from somewhere else. The fast paths record no stack pointer, so only tasks
 * that begin after some microseconds of other work, or on a new path, are examined.
 */
#pragma once

#include "collector/core/task_stack.h"

/* Calls whose stack pointers are closer than this are taken to come from one fiber. */
enum { FIBERS_MIN_DISTANCE = 4096 };

static ALWAYS_INLINE void fibers_note_begin(struct stack_entry *entry, uint64_t start)
{
    entry->stack_pointer = (uintptr_t)__builtin_frame_address(0);
    entry->noted_start = start;
}

/* Whether the entry's stack pointer was recorded for its present task, and not an earlier one. */
static inline bool fibers_is_noted(const struct stack_entry *entry)
{
    return entry->node && entry->noted_start == entry->start;
}

static inline bool fibers_began_elsewhere(const struct stack_entry *entry)
{
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0), there = entry->stack_pointer;
    return fibers_is_noted(entry) &&
           (here > there ? here - there : there - here) >= FIBERS_MIN_DISTANCE;
}

/* Call before an end closes the top task. Marks the outer task that the end was meant for. */
static inline void fibers_check_end(struct task_stack *stack)
{
    if (!fibers_began_elsewhere(stack->top))
        return;
    for (struct stack_entry *entry = stack->top - 1; entry > stack->entries; entry--) {
        if (fibers_is_noted(entry) && !fibers_began_elsewhere(entry) &&
            entry->domain == stack->top->domain) {
            entry->flags |= ENTRY_END_TAKEN;
            return;
        }
    }
}
