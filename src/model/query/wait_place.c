#include "model/query/wait_place.h"

bool also_works(const struct process *process, const struct path *task)
{
    const struct totals ended = ended_in_life(process, task);
    return totals_split(&ended).cpu_ns > ended.sum_ns / 50;
}

bool begins_round(const struct thread *thread, const struct path *task)
{
    const struct path_stats *const own = MAP_FIND(struct path_stats, &thread->tasks, task);
    bool has_later = false;
    MAP_EACH (const struct path_stats, other, &thread->tasks) {
        if (other->path->key.parent == task->key.parent && own && other->number < own->number)
            return false;
        has_later |= other->path->key.parent == task->key.parent && other->path != task;
    }
    return has_later;
}

bool is_marked_as_job(const struct wait_place *place)
{
    const struct process *const process = place->owner->process;
    const struct path *const task = place->time->task;
    return task && (also_works(process, task) || (ended_in_life(process, task->key.parent).count &&
                                                  !begins_round(place->owner->thread, task)));
}
