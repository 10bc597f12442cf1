/*
 * Paths: a task's name, and how it was reached. A catalog has one object for each distinct path,
 * shared by every thread, process and recording, so merging rows is comparing pointers.
 *
 * A facet is a path that describes a part of a task, and is no task itself. It is counted, kept in
 * history and recorded as tasks are, but only a query that asks for its kind sees it.
 *
 *   kind            parent                          domain              name
 *   KIND_GROUP      the task                        a metadata key      its value
 *   KIND_LOCK_WAIT  the task that waited, or none   the lock's type     the lock's name
 *   KIND_LOCK_HOLD  the task that held it, or none  the lock's type     the lock's name
 *   KIND_FUNCTION   its caller; for the outermost   "file:line", or     the function
 *                   function the task, or none      else its module
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/data/wait.h"
#include "segment/terms.h"

/* All that differs from one kind of path to another. */
struct kind_traits {
    const char *name;     /* in reports and recordings */
    const char *lane;     /* the title of its lane on a timeline, unless that is a thread's */
    bool nests;           /* it is on its thread's task stack, and is drawn in the thread's lane */
    bool overlaps;        /* many are open at once, so its total is no share of a thread's time */
    bool is_instant;      /* it has no duration */
    bool may_be_instant;  /* it is counted at its start and need not end, so it is never "open" */
    bool named_by_domain; /* it has no name of its own */
};

extern const struct kind_traits kind_table[KINDS_WITH_FACETS];

static inline const char *kind_name(enum kind kind)
{
    return kind_table[kind].name;
}

/* KINDS_WITH_FACETS if there is none of that name. */
enum kind kind_named(const char *name);

/* The last two are shown as "(other)" and "(none)". A real value may have the same text. */
enum group_type { GROUP_OF_VALUE, GROUP_OVERFLOW, GROUP_WITHOUT_KEY };

struct path_key {
    const struct path *parent; /* the task it was nested in */
    const struct path *link;   /* the task that its ITT call named as `parentid`, on any thread */
    const char *domain, *name; /* from catalog_name; for a facet, see the table above */
    uint32_t clock;            /* the number of its ITT clock domain (a user clock); or zero */
    uint16_t kind;
    bool linked;        /* only in merged paths: its parent there came from a link */
    uint8_t group_type; /* an enum group_type */
    struct wait wait;   /* only in the innermost function of a stack */
};

struct path {
    struct path_key key;
    uint32_t id;     /* from 1; in order of first use, until the catalog frees some paths */
    uint64_t serial; /* from 1, in order of first use */
    uint32_t depth;  /* 0 for an outermost task */

    /* The path itself, or for a facet the task that it is a part of. Null outside any task. */
    const struct path *task;

    /* The path of its row in each shape of table. These have no links. A facet points to itself. */
    const struct path *own;       /* in one thread's tree, by nesting alone */
    const struct path *merged;    /* in a tree of several threads, where a link is the parent */
    const struct path *flat;      /* by name alone */
    const struct path *in_domain; /* by domain alone */
    /* Whether an ancestor has the same name, or domain, so that its time must not count twice. */
    bool repeats_name, repeats_domain;
    bool is_pinned; /* see catalog_pin */

    const char *title;  /* its name on a screen */
    const char *source; /* of a function: the full name of the file in its location; or null */
};

static inline const struct kind_traits *path_kind(const struct path *path)
{
    return &kind_table[path->key.kind];
}

static inline bool path_is_facet(const struct path *path)
{
    return path->key.kind >= KINDS;
}

/* Whether it is `outer`, or beneath it. */
static inline bool path_is_within(const struct path *path, const struct path *outer)
{
    while (path && path != outer)
        path = path->key.parent;
    return path != NULL;
}

/* Whether it is an ordinary nested task, and so makes its thread busy. */
static inline bool path_is_ordinary_task(const struct path *path)
{
    return path->key.kind == KIND_TASK && path->key.clock == 0;
}

/* In a table, the group of a row's instances that lack the key. */
static inline bool path_is_ungrouped(const struct path *path)
{
    return path->key.group_type == GROUP_WITHOUT_KEY;
}

/* The group of the values that came after a limit was reached. */
static inline bool path_is_overflow_group(const struct path *path)
{
    return path->key.group_type == GROUP_OVERFLOW;
}

/* Whether two groups, of any rows, are for the same instances of the same key. */
static inline bool path_is_same_group(const struct path *a, const struct path *b)
{
    return a->key.kind == KIND_GROUP && b->key.kind == KIND_GROUP &&
           a->key.domain == b->key.domain && a->key.name == b->key.name &&
           a->key.group_type == b->key.group_type;
}

/* What a sampled stack waited on. Its type is WAIT_ON_UNKNOWN if the thread ran. */
static inline const struct wait *stack_wait(const struct path *stack)
{
    return &stack->key.wait;
}

/* The innermost function of a stack, not counting the pseudo function that names a holder. */
static inline const struct path *stack_without_holder(const struct path *stack)
{
    const struct path *const caller = stack->key.parent;
    return wait_has_holder(stack_wait(stack)) && caller && path_is_facet(caller) ? caller : stack;
}

enum { PATH_RUNAWAY_DEPTH = 24 };
/* Whether a task is nested in itself so deeply that the program has probably failed to end it. */
bool path_is_runaway(const struct path *path);

/* The names from the outermost down, between separators. Allocated. */
char *path_join(const struct path *path, const char *separator, bool titles);
/* The same between " > ", for a line that people read: the middle of a deep path is left out. */
char *path_describe(const struct path *path);
