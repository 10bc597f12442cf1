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
    char *task;                   /* its name; empty for a warning about no task */
    uint64_t duration_ns;         /* so far, if it was still open; zero for a warning */
    char *message;                /* "request took 1.50s on worker-1 (tenant=acme)" */
    int64_t worst_ns;             /* when it fired */
    char *finding, *finding_code; /* the message and code of its cause; empty if none is known */
    uint64_t finding_ns;          /* the time that the cause explains */
};

/* About when the instance of the worst firing began. */
static inline int64_t trigger_begin_ns(const struct trigger *trigger)
{
    return trigger->worst_ns - (int64_t)MIN(trigger->duration_ns, (uint64_t)trigger->worst_ns);
}

typedef VEC(struct trigger) trigger_list;

/* "request>100ms: request took 1.50s on worker-1; 3 times in 2.10s". Allocated. */
char *trigger_describe(const struct trigger *trigger, bool with_finding);

struct trigger trigger_copy(const struct trigger *trigger);
void trigger_free(struct trigger *trigger);
void triggers_free(trigger_list *list);
