/*
 * A wait for work lasts far longer than usual when the work stops, and is not stuck for that. But a
 * hang makes its own row look idle too, so this asks for more than idle.h does: that jobs run in
 * other tasks, or that the thread waits for a client, or in a place where it has waited before.
 */
#include "model/query/locks.h"
#include "model/query/wait_place.h"

/* The longest wait of a time, which may be null; or null. */
static const struct observed_wait *main_wait(const struct task_time *time)
{
    const struct observed_wait *longest = NULL;
    if (time)
        VEC_EACH (each, &time->waits)
            longest = !longest || each->ns > longest->ns ? each : longest;
    return longest;
}

/* Adds the tasks that the thread runs by turns with another. */
static void add_alternating(struct map *set, const struct thread *thread)
{
    struct map counts = {0}; /* of its nested tasks, by their parent */
    MAP_EACH (const struct path_stats, each, &thread->tasks)
        *MAP_GET(size_t, &counts, each->path->key.parent) += path_is_ordinary_task(each->path);
    MAP_EACH (const struct path_stats, each, &thread->tasks)
        if (*MAP_GET(size_t, &counts, each->path->key.parent) > 1)
            MAP_GET(bool, set, each->path);
    map_free(&counts);
}

/* No work can end a sleep or a pause, and a peer owes a reply. */
static bool may_bring_work(const struct observed_wait *seen)
{
    const char *const call = seen->call ? seen->call : seen->stack->key.name;
    return seen->purpose != PURPOSE_ANSWER && seen->wait.type != WAIT_ON_SLEEP &&
           seen->wait.type != WAIT_ON_UNKNOWN && seen->wait.type != WAIT_ON_PEER &&
           !strstr(call, "pause");
}

/* What the samples of a thread's whole life say about its present wait. */
struct wait_precedents {
    bool has_ended_before;                 /* the task had such waits, and they ended */
    uint64_t other_waits;                  /* samples of the task in waits of other types */
    uint64_t outside_work, outside_sleeps; /* samples outside any task */
};

static struct wait_precedents find_precedents(const struct thread *thread,
                                              const struct observed_wait *seen)
{
    struct wait_precedents found = {0};
    MAP_EACH (const struct path_stats, each, &thread->facets) {
        if (!seen->stack || each->path->key.kind != KIND_FUNCTION)
            continue;
        const struct wait *const wait = stack_wait(each->path);
        const uint64_t count = each->life.totals.count;
        if (!each->path->task) {
            found.outside_work += totals_split(&each->life.totals).cpu_ns ? count : 0;
            found.outside_sleeps += wait->type == WAIT_ON_SLEEP ? count : 0;
        } else if (each->path->task == seen->stack->task && wait->type == seen->wait.type) {
            found.has_ended_before |= wait->outcome != OUTCOME_UNKNOWN;
        } else if (each->path->task == seen->stack->task && wait->type) {
            found.other_waits += wait_is_for_lock(wait) || wait_is_for_cpu(wait) ? 0 : count;
        }
    }
    return found;
}

/* While jobs are queued, the step that takes one costs almost nothing beside the job. */
static bool took_jobs_from_backlog(const struct thread *thread, const struct open_task *task,
                                   const struct totals *usual)
{
    enum { MAX_STEP_NS = 20000, MIN_JOB_RATIO = 20 };
    if (totals_own_mean_ns(usual) > MAX_STEP_NS || !begins_round(thread, task->path))
        return false;
    const struct path *const path = task->path;
    MAP_EACH (const struct path_stats, other, &thread->tasks)
        if (other->path->key.parent == path->key.parent &&
            other->life.totals.sum_ns > MIN_JOB_RATIO * usual->sum_ns)
            return true;
    return false;
}

/* A resting pool has several threads in this task, which wait before they do its usual work. */
static bool is_resting_pool(const struct snapshot *snapshot, const struct open_task *task,
                            const struct totals *usual, struct map *open_counts)
{
    if (!map_count(open_counts))
        VEC_EACH (each, &snapshot->open)
            *MAP_GET(uint64_t, open_counts, each->path) += each->usual_ns != 0;
    const struct totals own = open_task_totals(task);
    const struct split split = totals_split(usual);
    return *MAP_GET(uint64_t, open_counts, task->path) > 1 && !task->path->merged->key.parent &&
           split.blocked_ns > usual->sum_ns / 10 &&
           totals_split(&own).cpu_ns < split.cpu_ns / MAX(usual->count, 1) / 4;
}

struct long_wait_search {
    const struct wait_survey *survey;
    const struct process *process;
    const struct snapshot *snapshot;
    /* These are by task, and are filled when first needed. */
    struct map alternating, open_counts;
    bool knows_alternating;
};

static bool alternates(struct long_wait_search *search, const struct path *task)
{
    if (!search->knows_alternating)
        MAP_EACH (const struct thread, thread, &search->process->threads)
            add_alternating(&search->alternating, thread);
    search->knows_alternating = true;
    return MAP_FIND(bool, &search->alternating, task) != NULL;
}

static bool waits_for_work(struct long_wait_search *search, const struct open_task *task,
                           const struct thread_state *state)
{
    enum { MIN_SAMPLES = 3 };
    const struct process *const process = search->process;
    const struct thread *const thread = process_thread(process, task->thread);
    const enum idle_mark mark = wait_survey_mark(search->survey, task->path, thread);
    if (mark != IDLE_UNMARKED || !state || open_task_mostly_runs(task, state))
        return mark == IDLE_MARKED;

    const struct thread_time *const owner = wait_survey_thread(search->survey, thread);
    const struct observed_wait *const seen = main_wait(thread_time_in(owner, task->path));
    const struct totals *const usual = &process_path_stats(process, task->path)->totals;
    const bool usually_waits = totals_split(usual).blocked_ns > totals_split(usual).cpu_ns;
    const bool is_sampled = owner && owner->is_sampled;
    if (!seen)
        return !is_sampled && !task->path->merged->key.parent && usually_waits &&
               alternates(search, task->path);
    if (!may_bring_work(seen))
        return false;
    if (seen->wait.type == WAIT_ON_CLIENT || seen->wait.type == WAIT_ON_LISTENER ||
        seen->wait.outcome != OUTCOME_UNKNOWN)
        return seen->purpose == PURPOSE_WORK;
    if (took_jobs_from_backlog(thread, task, usual) ||
        is_resting_pool(search->snapshot, task, usual, &search->open_counts))
        return true;

    /* A thread that paces itself with sleeps gets no work from others. */
    const struct wait_precedents before = find_precedents(thread, seen);
    if (seen->purpose != PURPOSE_WORK || !usually_waits || before.outside_sleeps >= MIN_SAMPLES ||
        (before.other_waits >= MIN_SAMPLES && !before.has_ended_before))
        return false;
    return (before.has_ended_before && before.outside_work >= MIN_SAMPLES) ||
           alternates(search, task->path);
}

static void settle_purpose(const struct wait_survey *survey, const struct thread *thread,
                           const struct path *task)
{
    const struct task_time *const time = thread_time_in(wait_survey_thread(survey, thread), task);
    for (size_t i = 0; time && i < time->waits.count; i++)
        if (time->waits.items[i].purpose == PURPOSE_UNCLEAR)
            time->waits.items[i].purpose = PURPOSE_WORK;
}

void wait_survey_find_long_waits(struct wait_survey *survey, const struct process *process)
{
    const struct snapshot *const snapshot = process_at(process, survey->window->period.to_ns);
    struct long_wait_search search = {survey, process, .snapshot = snapshot};
    VEC_EACH (task, &snapshot->open) {
        if (!task->usual_ns)
            continue;
        /* The tasks around a wait for work are as late as it is. */
        const struct thread_state *const state =
            path_is_ordinary_task(task->path) ? snapshot_thread(snapshot, task->thread) : NULL;
        const struct open_task *const inner = state ? thread_current_task(snapshot, state) : NULL;
        if (!waits_for_work(&search, inner ? inner : task, state))
            continue;
        MAP_GET(bool, &survey->long_waits, task);
        settle_purpose(survey, process_thread(process, task->thread), task->path);
    }
    map_free(&search.alternating);
    map_free(&search.open_counts);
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
