/*
 * The values of metadata keys that have a group of their own. This is decided once for each row,
 * for the whole process, so a value counts as itself on every thread or on none. Values are kept
 * apart from the table of names, which they would otherwise fill. Looking one up takes no lock.
 */
#pragma once

#include "collector/state/names.h"
#include "collector/state/node.h"

struct value {
    struct name name; /* first, so that the name of a group's node can be cast to its value */
    struct name *key;
    uint64_t shown;            /* as in seg_metadata */
    struct value *other;       /* "(other)" of the same key and row; may be the value itself */
    _Atomic bool has_repeated; /* it has been given more than once */
};

/* The value that a task's metadata counts under, which may be "(other)". Null without memory. */
struct value *values_find(const struct node *task, struct name *key, const char *text,
                          size_t length);
