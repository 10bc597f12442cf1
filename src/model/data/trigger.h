/* Triggers: the times at which a condition of `record --when` held, so that spans were saved. */
#pragma once

#include "model/data/update.h"

#define TRIGGER_BEFORE_NS (5000 * NS_PER_MS)
#define TRIGGER_AFTER_NS (2000 * NS_PER_MS)

/* One firing of a condition, or a debounced series of them. Text is allocated, and never null. */
struct trigger {
    int64_t time_ns, last_ns; /* of the first firing and of the last */
    uint64_t count;           /* of firings */
    char *condition;          /* as it was given to --when */

    /* The rest is about the worst firing: the longest instance, or the first warning. */
    int32_t pid;
    char *task;           /* its name; empty for a warning about no task */
    uint64_t duration_ns; /* so far, if it was still open; zero for a warning */
    char *message;        /* "request took 1.50s on worker-1 (tenant=acme)" */
};

typedef VEC(struct trigger) trigger_list;

/* "request>100ms: request took 1.50s on worker-1; 3 times in 2.10s". Allocated. */
char *trigger_describe(const struct trigger *trigger);

struct trigger trigger_copy(const struct trigger *trigger);
void trigger_free(struct trigger *trigger);
void triggers_free(trigger_list *list);
