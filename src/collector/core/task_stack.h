/* A thread's stack of open nested tasks. Each entry is copied to the segment, for viewers. */
#pragma once

#include "collector/core/id_cache.h"
#include "collector/core/spill.h"

enum {
    ENTRY_START_GIVEN = 1, /* the program gave its start, perhaps on a user clock */
    ENTRY_BAD_CLOCK = 2,
    ENTRY_HAS_METADATA = 4,
    ENTRY_UNNESTED = 8, /* its given start does not fit among the thread's other tasks */
    ENTRY_HAS_MEASURES = 16,
    ENTRY_HAS_LINKS = 32,
    ENTRY_END_TAKEN = 64, /* its end seems to have closed a newer task; see fibers.h */
};

/* The fields that every task uses fill the first cache line. */
struct stack_entry {
    _Alignas(SEG_ALIGN) struct path_node
        *node;                 /* null for a task that is not counted, as when begun in a pause */
    struct path_node *context; /* the parent node of a task that begins on top of this one */
    const struct interned_name *domain;
    uint64_t start;
    uint64_t flags;             /* ENTRY_*; an end with none is the quickest */
    struct seg_open *published; /* this and `tags` stay in place when tasks move down */
    /* While `repeat_parent` is set, a task with this name, parent and link can reuse the entry. */
    const struct interned_name *repeat_name;
    const struct path_node *repeat_parent;
    struct span_links links;
    uint64_t repeat_link;   /* parent_checksum of the task that its parent id named */
    uint64_t id;            /* a hash of its id, or zero */
    struct task_tags *tags; /* valid only with ENTRY_HAS_METADATA, and may be null even then */
    /* The caller's stack pointer at the begin. It is valid only if `noted_start` equals `start`. */
    uintptr_t stack_pointer;
    uint64_t noted_start;
};

struct task_stack {
    struct stack_entry *top, *last; /* `last` is the highest entry that there is room for */
    struct stack_entry *entries;    /* entries[0] is the base, which is no task */
    struct seg_details *details;    /* of entries[1] and up */
    _Atomic seg_offset *published_offset;
    struct open_task_list list;
};

/* Both fail without memory. stack_make_room makes room for one more entry, up to LIMIT_DEPTH. */
bool stack_start(struct task_stack *stack, _Atomic seg_offset *published_offset);
bool stack_make_room(struct task_stack *stack);

/* The node under which a task on `clock` would nest: tasks nest only among those of their clock. */
struct path_node *stack_context(const struct task_stack *stack, uint32_t clock);

/* The task that a parent id names: from the id cache, or else one that is open on this stack. */
struct parent_task stack_find_parent(const struct task_stack *stack, uint64_t id);

/* Adds to a measure of one open task. Times are in ticks. */
void stack_add_measure(struct task_stack *stack, struct stack_entry *entry, enum measure measure,
                       uint64_t amount);

/* Adds to a measure of every open task that is on the collector's own clock. */
void stack_charge(struct task_stack *stack, enum measure measure, uint64_t amount);

/* Removes an entry. The tasks above it stay open, and move down. */
void stack_remove(struct task_stack *stack, struct stack_entry *entry);

/*
 * Empties the stack of a thread that is gone. Its open tasks are counted as abandoned, with their
 * ages at `end_ticks`.
 */
void stack_abandon(struct task_stack *stack, uint64_t end_ticks);

/* Whether the task is counted, and on the collector's own clock. */
static inline bool entry_counts_in_ticks(const struct stack_entry *entry)
{
    return entry->node && !entry->node->key.clock;
}

static ALWAYS_INLINE void stack_publish(const struct stack_entry *entry, uint64_t start,
                                        uint64_t what)
{
    struct seg_open *const published = entry->published;
    /* Release: a reader that sees `what` sees a start that is no older. */
    seg_store(published->start, start);
    seg_store(published->what, what);
}

/* Call it before stack_publish. */
static ALWAYS_INLINE void stack_set_links(struct stack_entry *entry, uint64_t id,
                                          struct span_links links)
{
    entry->id = id;
    entry->links = links;
    entry->flags = links.ids ? ENTRY_HAS_LINKS : 0;
    links_write(&entry->published->links, links);
}

static ALWAYS_INLINE struct seg_details *stack_details(const struct task_stack *stack,
                                                       const struct stack_entry *entry)
{
    return &stack->details[entry - stack->entries - 1];
}

/* Tells readers that a task's measures or metadata are now valid. `flag` is a SEG_OPEN_HAS_*. */
static ALWAYS_INLINE void stack_publish_flag(const struct stack_entry *entry, uint64_t flag)
{
    seg_store(entry->published->what, seg_load_relaxed(entry->published->what) | flag);
}

/* For a task that has just been given its first metadata. */
static ALWAYS_INLINE void stack_publish_tags(const struct task_stack *stack,
                                             struct stack_entry *entry)
{
    entry->flags |= ENTRY_HAS_METADATA;
    seg_store(stack_details(stack, entry)->metadata, entry->tags->offset);
    stack_publish_flag(entry, SEG_OPEN_HAS_METADATA);
}

/* Pushes a task that is not counted, so that its end closes nothing else. */
static ALWAYS_INLINE void stack_push_uncounted(struct task_stack *stack,
                                               const struct interned_name *domain)
{
    struct stack_entry *const entry = ++stack->top;
    entry->node = NULL;
    entry->repeat_parent = NULL;
    entry->context = entry[-1].context;
    entry->domain = domain;
    entry->id = 0;
    entry->links = entry[-1].links;
    entry->flags = 0;
    seg_store(entry->published->what, SEG_OPEN_UNCOUNTED);
}

static ALWAYS_INLINE void stack_pop(struct task_stack *stack, struct stack_entry *top)
{
    stack->top = top - 1;
    seg_store(top->published->what, 0);
}
