/* What `record --when` waits for: a task that takes too long, or a warning. */
#pragma once

#include "model/data/update.h"

struct condition {
    const char *text; /* borrowed */
    char *glob;       /* of task names; null for a warning */
    uint64_t limit_ns;
    enum warning warning;
};

typedef VEC(struct condition) condition_list;

/* Takes "GLOB>TIME" or a warning's code. False, and the list is as it was, for anything else. */
bool conditions_add(condition_list *list, const char *text);
void conditions_free(condition_list *list);

/* Whether the condition limits the instances of this path. */
bool condition_limits(const struct condition *condition, const struct path *path);
