/* Selects single instances of one process. In each, `span.origin` is the id of its thread. */
#pragma once

#include "model/data/trigger.h"
#include "model/query/slowest.h"

typedef VEC(struct instance) instance_list;
typedef bool instance_filter(void *context, const struct span *span);

/* Those that ended in the times, and are still held as spans or as slow instances. Free it. */
instance_list instances_select(const struct process *process, const struct scope *scope,
                               struct period times, instance_filter *is_wanted, void *context);

/* The instance of a trigger's worst firing, even if it is still open. False if it is not held. */
bool instance_of_trigger(const struct session *session, const struct trigger *trigger,
                         struct instance *found);

struct instance instance_of_slow(const struct process *process, const struct slow_instance *slow);
/* A span of a thread. It comes with its slow instance, if one was retained. */
struct instance instance_of_span(const struct process *process, uint32_t thread, struct span span);

static inline uint64_t span_duration_ns(const struct span *span)
{
    return (uint64_t)MAX(span->end_ns - span->begin_ns, 0);
}
