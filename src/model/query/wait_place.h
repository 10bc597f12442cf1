/* What the two steps that give a wait its purpose share: wait_purpose.c and producers.c. */
#pragma once

#include "model/query/waits.h"

/* Where a wait happened. */
struct wait_place {
    const struct wait_survey *survey;
    const struct thread_time *owner;
    const struct task_time *time;
};

/* The instances of a task that have ever ended. */
static inline struct totals ended_in_life(const struct process *process, const struct path *task)
{
    return process_path_stats(process, task)->totals;
}

/* Whether the wait keeps ending. Where the sampler cannot tell, ended instances show it. */
static inline bool recurs(const struct wait_place *place, const struct wait *wait)
{
    return wait->outcome == OUTCOME_WOKEN ||
           (wait->outcome == OUTCOME_UNKNOWN &&
            ended_in_life(place->owner->process, place->time->task).count > 1);
}
