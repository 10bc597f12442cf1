#include "model/data/kind.h"

#include <string.h>

const struct kind_traits kind_table[KINDS_WITH_FACETS] = {
    [KIND_TASK] = {"task", "", .nests = true},
    [KIND_OVERLAPPED] = {"overlapped", "overlapped", .overlaps = true},
    [KIND_FRAME] = {"frame", "frames", .named_by_domain = true},
    [KIND_REGION] = {"region", .lane = "regions"},
    [KIND_EVENT] = {"event", "events", .may_be_instant = true},
    [KIND_MARKER] = {"marker", "markers", .is_instant = true},
    [KIND_GROUP] = {.name = "group"},
    [KIND_LOCK_WAIT] = {.name = "lock_wait"},
    [KIND_LOCK_HOLD] = {.name = "lock_hold"},
    [KIND_FUNCTION] = {.name = "function"},
};

enum kind kind_named(const char *name)
{
    enum kind kind = 0;
    while (kind < KINDS_WITH_FACETS && strcmp(kind_table[kind].name, name) != 0)
        kind++;
    return kind;
}
