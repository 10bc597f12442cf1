/* All that differs from one kind of path to another. */
#pragma once

#include <stdbool.h>

#include "segment/terms.h"

struct kind_traits {
    const char *name;     /* in reports and recordings */
    const char *lane;     /* the title of its lane on a timeline, unless that is a thread's */
    bool nests;           /* it is on its thread's task stack, and is drawn in the thread's lane */
    bool overlaps;        /* many are open at once, so its total is no share of a thread's time */
    bool is_instant;      /* it has no duration */
    bool may_be_instant;  /* it counts when it starts, need not end, and so is never called open */
    bool named_by_domain; /* it has no name of its own */
};

extern const struct kind_traits kind_table[KINDS_WITH_FACETS];

static inline const char *kind_name(enum kind kind)
{
    return kind_table[kind].name;
}

/* KINDS_WITH_FACETS if there is none of that name. */
enum kind kind_named(const char *name);
