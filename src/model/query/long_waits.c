/*
 * A wait for work lasts far longer than usual when the work stops, and is not stuck for that. But a
 * hang makes its own row look idle too, so this asks for more than idle.h does: that jobs run in
 * other tasks, or that the thread waits for a client, or in a place where it has waited before.
 */
#include "model/query/locks.h"
#include "model/query/waits.h"

/* The thread's longest wait in the task, as the survey saw it; or null. */
static const struct observed_wait *main_wait(const struct thread_time *owner,
                                             const struct path *task)
{
    const struct task_time *const time = MAP_FIND(struct task_time, &owner->tasks, task);
    const struct observed_wait *longest = NULL;
    if (time)
        VEC_EACH (each, &time->waits)
            longest = !longest || each->ns > longest->ns ? each : longest;
    return longest;
}

/* Whether some thread runs this task by turns with another. */
static bool find_alternation(const struct process *process, const struct path *task)
{
    MAP_EACH (const struct thread, thread, &process->threads) {
        if (!MAP_FIND(struct path_stats, &thread->tasks, task))
            continue;
        MAP_EACH (const struct path_stats, other, &thread->tasks)
            if (other->path != task && other->path->key.parent == task->key.parent &&
                path_is_ordinary_task(other->path))
                return true;
    }
    return false;
}

/* Every worker of a large pool may ask, so `known` keeps the answer for each task. */
static bool alternates(const struct process *process, const struct path *task, struct map *known)
{
    if (!MAP_FIND(bool, known, task))
        *MAP_GET(bool, known, task) = find_alternation(process, task);
    return *MAP_GET(bool, known, task);
}

/* No work can end a sleep or a pause. */
static bool may_bring_work(const struct observed_wait *seen)
{
    const char *const call = seen->call ? seen->call : seen->stack->key.name;
    return seen->purpose == PURPOSE_WORK && seen->wait.type != WAIT_ON_SLEEP &&
           !strstr(call, "pause");
}

/* Whether the task's usual waits were sampled, and were all of other types than this one. */
static bool is_new_kind_of_wait(const struct thread *thread, const struct observed_wait *seen)
{
    enum { MIN_SAMPLES = 3 };
    uint64_t other_count = 0;
    MAP_EACH (const struct path_stats, each, &thread->facets) {
        if (!seen->stack || each->path->task != seen->stack->task)
            continue;
        const struct wait *const wait = stack_wait(each->path);
        if (wait->type == seen->wait.type && wait->outcome != OUTCOME_UNKNOWN)
            return false;
        if (wait->type && wait->type != seen->wait.type && !wait_is_for_lock(wait) &&
            !wait_is_for_cpu(wait))
            other_count += each->life.totals.count;
    }
    return other_count >= MIN_SAMPLES;
}

static bool waits_for_work(const struct wait_survey *survey, const struct process *process,
                           const struct open_task *task, const struct thread_state *state,
                           struct map *alternating)
{
    const struct thread *const thread = process_thread(process, task->thread);
    const enum idle_mark mark = wait_survey_mark(survey, task->path, thread);
    if (mark != IDLE_UNMARKED || !state || open_task_mostly_runs(task, state))
        return mark == IDLE_MARKED;

    const struct thread_time *const owner = wait_survey_thread(survey, thread);
    const struct observed_wait *const seen = owner ? main_wait(owner, task->path) : NULL;
    if (seen && (seen->wait.type == WAIT_ON_CLIENT || seen->wait.type == WAIT_ON_LISTENER ||
                 seen->wait.outcome != OUTCOME_UNKNOWN))
        return may_bring_work(seen);
    if (seen && is_new_kind_of_wait(thread, seen))
        return false;
    const struct split usual = totals_split(&process_path_stats(process, task->path)->totals);
    return (seen ? may_bring_work(seen)
                 : !(owner && owner->is_sampled) && !task->path->merged->key.parent) &&
           usual.blocked_ns > usual.cpu_ns && alternates(process, task->path, alternating);
}

void wait_survey_find_long_waits(struct wait_survey *survey, const struct process *process)
{
    const struct snapshot *const snapshot = process_at(process, survey->window->period.to_ns);
    struct map alternating = {0};
    VEC_EACH (task, &snapshot->open) {
        if (!task->usual_ns)
            continue;
        /* The tasks around a wait for work are as late as it is. */
        const struct thread_state *const state =
            path_is_ordinary_task(task->path) ? snapshot_thread(snapshot, task->thread) : NULL;
        const struct open_task *const inner = state ? thread_current_task(snapshot, state) : NULL;
        if (waits_for_work(survey, process, inner ? inner : task, state, &alternating))
            MAP_GET(bool, &survey->long_waits, task);
    }
    map_free(&alternating);
}

bool open_task_is_stuck(const struct wait_survey *survey, const struct open_task *task)
{
    return task->usual_ns && !MAP_FIND(bool, &survey->long_waits, task);
}

bool open_task_mostly_runs(const struct open_task *task, const struct thread_state *thread)
{
    const struct totals totals = open_task_totals(task);
    const struct split split = totals_split(&totals);
    return split.is_known ? split.cpu_ns > split.blocked_ns : thread->kernel_state == 'R';
}
