#include "model/data/trigger.h"

char *trigger_describe(const struct trigger *trigger, bool with_finding)
{
    const uint64_t length_ns = (uint64_t)MAX(trigger->last_ns - trigger->time_ns, 0);
    char *text = xprintf("%s: %s", trigger->condition, trigger->message);
    if (trigger->count > 1)
        xappendf(&text, "; %s times%s%s", format_count(trigger->count).text,
                 length_ns ? " in " : "", length_ns ? format_duration(length_ns).text : "");
    if (with_finding && trigger->finding[0])
        xappendf(&text, "; %s", trigger->finding);
    return text;
}

struct trigger trigger_copy(const struct trigger *trigger)
{
    struct trigger copy = *trigger;
    copy.condition = xstrcopy(trigger->condition);
    copy.task = xstrcopy(trigger->task);
    copy.message = xstrcopy(trigger->message);
    copy.finding = xstrcopy(trigger->finding);
    copy.finding_code = xstrcopy(trigger->finding_code);
    return copy;
}

void trigger_free(struct trigger *trigger)
{
    free(trigger->condition);
    free(trigger->task);
    free(trigger->message);
    free(trigger->finding);
    free(trigger->finding_code);
    *trigger = (struct trigger){0};
}

void triggers_free(trigger_list *list)
{
    VEC_EACH (trigger, list)
        trigger_free(trigger);
    vec_free(list);
}
