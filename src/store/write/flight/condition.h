/* Parses the conditions of `record --when`: a task that takes too long, or a warning. */
#pragma once

#include "model/data/update.h"

struct condition {
    const char *text;     /* borrowed */
    char *glob;           /* of task names; null for a warning */
    uint64_t limit_ns;    /* a longer instance meets the condition */
    enum warning warning; /* used only if `glob` is null */
};

typedef VEC(struct condition) condition_list;

/* Adds "GLOB>TIME" or a warning's code. Returns false for any other text. */
bool conditions_add(condition_list *list, const char *text);
void conditions_free(condition_list *list);

/* Whether the condition's time limit applies to this path. */
bool condition_matches(const struct condition *condition, const struct path *path);
