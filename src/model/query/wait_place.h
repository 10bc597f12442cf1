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

/* Whether the task does more than wait, as a step such as "next job" does not. */
bool also_works(const struct process *process, const struct path *task);

/* Whether it is the first step of a round that goes on with others, as "next request" is. */
bool begins_round(const struct thread *thread, const struct path *task);

/* Whether the wait is in a task that also works, or in one of the later steps of another. */
bool is_marked_as_job(const struct wait_place *place);
