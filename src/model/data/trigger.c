#include "model/data/trigger.h"

char *trigger_describe(const struct trigger *trigger)
{
    const uint64_t length_ns = (uint64_t)MAX(trigger->last_ns - trigger->time_ns, 0);
    if (trigger->count < 2)
        return xprintf("%s: %s", trigger->condition, trigger->message);
    return xprintf("%s: %s; %s times%s%s", trigger->condition, trigger->message,
                   format_count(trigger->count).text, length_ns ? " in " : "",
                   length_ns ? format_duration(length_ns).text : "");
}

struct trigger trigger_copy(const struct trigger *trigger)
{
    struct trigger copy = *trigger;
    copy.condition = xstrcopy(trigger->condition);
    copy.task = xstrcopy(trigger->task);
    copy.message = xstrcopy(trigger->message);
    return copy;
}

void trigger_free(struct trigger *trigger)
{
    free(trigger->condition);
    free(trigger->task);
    free(trigger->message);
    *trigger = (struct trigger){0};
}

void triggers_free(trigger_list *list)
{
    VEC_EACH (trigger, list)
        trigger_free(trigger);
    vec_free(list);
}
