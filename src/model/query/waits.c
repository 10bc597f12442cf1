#include "model/query/waits.h"

#include "model/data/pseudo.h"
#include "model/query/activity.h"
#include "model/query/calls.h"
#include "model/query/locks.h"
#include "util/text.h"

enum { MAX_SNAPSHOTS = 32 };

static struct thread_time *thread_time_for(struct wait_survey *survey,
                                           const struct process *process,
                                           const struct thread *thread)
{
    struct thread_time *const time = MAP_GET(struct thread_time, &survey->threads, thread);
    time->process = process;
    time->thread = thread;
    time->may_be_driver = !map_count(&thread->tasks) && survey->has_marks;
    return time;
}

static struct task_time *add_task_time(struct thread_time *owner, const struct path *task,
                                       uint64_t ns)
{
    struct task_time *const time = MAP_GET(struct task_time, &owner->tasks, task);
    time->owner = owner;
    time->task = task;
    time->all_ns = amount_add(time->all_ns, ns);
    owner->all_ns = amount_add(owner->all_ns, ns);
    return time;
}

/* A poll under load spends some of its time on a CPU, in the kernel. */
static bool may_be_part_of_wait(const struct path *stack)
{
    const struct path_key *const key = &stack->key;
    if (!key->domain[0])
        return strcmp(key->name, STACK_IN_KERNEL) == 0;
    return location_is_libc(key->domain) &&
           (strstr(key->name, "poll") || strstr(key->name, "select") || strstr(key->name, "sleep"));
}

static void add_stack(struct thread_time *owner, const struct path *stack,
                      const struct totals *samples)
{
    struct task_time *const time = add_task_time(owner, stack->task, samples->sum_ns);
    const struct split split = totals_split(samples);
    struct observed_wait seen = {stack, .wait = *stack_wait(stack), .ns = split.blocked_ns};
    if (!stack->task && stack_is_idle_worker(stack)) {
        seen.wait = (struct wait){.type = WAIT_ON_EVENTS};
        seen.ns = samples->sum_ns;
    } else {
        time->ready_ns += split.ready_ns;
        time->working_ns += split.cpu_ns && !may_be_part_of_wait(stack) ? split.cpu_ns : 0;
    }
    if (!seen.ns)
        return;
    seen.count =
        (uint64_t)((double)samples->count * (double)seen.ns / (double)samples->sum_ns + 0.5);
    if (seen.wait.type == WAIT_ON_UNKNOWN && strcmp(stack->key.name, STACK_SLEEP_UNSEEN) == 0)
        time->unseen_ns += seen.ns;
    else
        vec_push(&time->waits, seen);
}

/* An upper bound on the time of such waits that the sampler missed, relative to what it saw. */
static double unseen_ratio(const struct observed_wait *seen)
{
    enum { MIN_SAMPLES = 3, HALF_SEEN_US = 400 };
    const struct wait *const wait = &seen->wait;
    if (seen->count < MIN_SAMPLES || wait->type == WAIT_ON_CHILD)
        return 0;
    const double shortness =
        wait->type == WAIT_ON_SLEEP && wait->id > 0 ? (double)HALF_SEEN_US / wait->id : 1;
    return shortness * shortness;
}

/*
 * Shares the time of unidentified sleeps among the known waits. The sampler misses a wait that ends
 * while its stack is copied, so the shortest waits get the most.
 */
static void share_unseen(struct task_time *time)
{
    double most_ns = 0;
    VEC_EACH (each, &time->waits)
        most_ns += unseen_ratio(each) * (double)each->ns;
    const double part = MIN((double)time->unseen_ns / MAX(most_ns, 1), 1);
    VEC_EACH (each, &time->waits) {
        const double ratio = part * unseen_ratio(each);
        const uint64_t ns = MIN((uint64_t)(ratio * (double)each->ns), time->unseen_ns);
        each->count += (uint64_t)(ratio * (double)each->count);
        each->ns += ns;
        time->unseen_ns -= ns;
    }
}

/* Returns false if the process has no stacks in the window. */
static bool add_stacks(struct wait_survey *survey, const struct process *process)
{
    if (!calls_are_sampled(survey->window->session))
        return false;
    contributions stacks =
        contributions_of(survey->window, &(struct scope){.process = process->identity.id},
                         (struct contribution_options){.facets = true, .by_thread = true});
    struct thread_time *owner = NULL;
    VEC_EACH (each, &stacks) {
        if (!contribution_is_stack(each))
            continue;
        if (!owner || owner->thread != each->thread)
            owner = thread_time_for(survey, process, each->thread);
        owner->is_sampled = true;
        add_stack(owner, each->path, &each->ended->totals);
    }
    vec_free(&stacks);
    return owner != NULL;
}

/* Waits are grouped by the addresses of their texts, so the name is not the snapshot's copy. */
static struct wait wait_in_snapshot(const struct process *process, const struct snapshot *snapshot,
                                    const struct thread_state *thread)
{
    if (!thread->holder_tid)
        return (struct wait){.type = (uint16_t)thread->wait_type};
    const struct thread_state *const holder = thread_mutex_holder(snapshot, thread);
    const struct open_task *const task = holder ? thread_current_task(snapshot, holder) : NULL;
    return (struct wait){holder ? process_thread(process, holder->id)->state.name : NULL,
                         task ? task->path->title : NULL, thread->holder_tid,
                         .type = WAIT_ON_MUTEX};
}

struct snapshot_wait {
    const struct path *task;
    const struct thread *thread;
    struct observed_wait seen;
};

typedef VEC(struct snapshot_wait) snapshot_waits;

static snapshot_waits list_snapshot_waits(const struct window *window,
                                          const struct process *process)
{
    snapshot_waits list = {0};
    const size_t first = process_intervals_until(process, window->period.from_ns);
    const size_t end = process_intervals_until(process, window->period.to_ns);
    for (size_t i = end - MIN(end - first, MAX_SNAPSHOTS); i < end; i++) {
        const struct snapshot *const snapshot = &process->history.items[i].snapshot;
        struct wait wait = {0};
        VEC_EACH (thread, &snapshot->threads) {
            const struct open_task *const task =
                thread->waits_in ? thread_current_task(snapshot, thread) : NULL;
            if (!task)
                continue;
            /* Many may wait for one holder, whose task takes a pass over its open ones. */
            if (!thread->holder_tid || thread->holder_tid != wait.id)
                wait = wait_in_snapshot(process, snapshot, thread);
            vec_push(&list,
                     (struct snapshot_wait){task->path,
                                            process_thread(process, thread->id),
                                            {.call = thread->waits_in, .wait = wait, .count = 1}});
        }
    }
    return list;
}

static bool is_busy(const struct window *window, const struct process *process,
                    const struct table *table)
{
    double ns = 0;
    VEC_EACH (row, &table->rows) {
        const struct split split = totals_split(&(*row)->self);
        ns += (double)(split.cpu_ns + split.ready_ns);
    }
    return MAX(ns, activity_process_cpu_ns(window, process)) > 0.6 * (double)table->window_ns;
}

static void add_snapshots(struct wait_survey *survey, const struct process *process)
{
    snapshot_waits list = list_snapshot_waits(survey->window, process);
    if (!list.count)
        return;
    struct map counts = {0};
    VEC_EACH (each, &list)
        ++*MAP_GET(uint64_t, &counts, each->task->own);

    struct table table;
    table_build(&table, survey->window, &(struct scope){.process = process->identity.id},
                &(struct table_options){.shape = SHAPE_NESTING});
    const bool may_have_producer = is_busy(survey->window, process, &table);
    VEC_EACH (each, &list) {
        const struct row *const row = table_find(&table, each->task->own);
        const struct split split = row ? totals_split(&row->self) : (struct split){0};
        const uint64_t count = *MAP_GET(uint64_t, &counts, each->task->own);
        if (!split.blocked_ns)
            continue;
        struct thread_time *const owner = thread_time_for(survey, process, each->thread);
        struct task_time *const time = add_task_time(owner, each->task, row->self_ns / count);
        owner->may_have_producer = may_have_producer;
        time->working_ns += split.cpu_ns / count;
        time->ready_ns += split.ready_ns / count;
        vec_push(&time->waits, each->seen)->ns = split.blocked_ns / count;
    }
    table_free(&table);
    map_free(&counts);
    vec_free(&list);
}

void wait_survey_build(struct wait_survey *survey, const struct window *window,
                       const struct scope *scope)
{
    *survey = (struct wait_survey){window, scope->filter ? &scope->filter->idle : NULL,
                                   .idle_marks = scope->idle_marks};
    VEC_EACH (process, &window->session->processes)
        survey->has_marks |= map_count(&(*process)->all_threads->tasks) > 0;
    VEC_EACH (process, &window->session->processes)
        if (process_is_in(*process, window->period) && !add_stacks(survey, *process))
            add_snapshots(survey, *process);
    MAP_EACH (const struct thread_time, thread, &survey->threads)
        MAP_EACH (struct task_time, time, &thread->tasks)
            if (time->unseen_ns)
                share_unseen(time);
    wait_survey_classify(survey);
    VEC_EACH (process, &window->session->processes)
        if (process_is_in(*process, window->period))
            wait_survey_find_long_waits(survey, *process);
}

void wait_survey_free(struct wait_survey *survey)
{
    MAP_EACH (struct thread_time, thread, &survey->threads) {
        MAP_EACH (struct task_time, time, &thread->tasks)
            vec_free(&time->waits);
        map_free(&thread->tasks);
    }
    map_free(&survey->threads);
    map_free(&survey->long_waits);
}

const struct thread_time *wait_survey_thread(const struct wait_survey *survey,
                                             const struct thread *thread)
{
    return MAP_FIND(struct thread_time, &survey->threads, thread);
}

enum wait_purpose thread_wait_purpose(const struct thread_time *thread, const struct path *stack)
{
    const struct task_time *const time = thread_time_in(thread, stack->task);
    for (size_t i = 0; time && i < time->waits.count; i++)
        if (time->waits.items[i].stack == stack)
            return time->waits.items[i].purpose;
    return PURPOSE_UNCLEAR;
}

bool thread_hardly_works(const struct thread_time *thread)
{
    uint64_t ns =
        thread_waits_ns(thread, wait_is_for_handoff) + thread_waits_ns(thread, wait_is_for_lock);
    MAP_EACH (const struct task_time, time, &thread->tasks)
        ns += time->ready_ns + time->unseen_ns;
    return ns > thread->all_ns / 15 * 14;
}

uint64_t task_time_waits_ns(const struct task_time *time, enum wait_purpose purpose)
{
    uint64_t ns = 0;
    VEC_EACH (each, &time->waits)
        ns += each->purpose == purpose ? each->ns : 0;
    return ns;
}

uint64_t thread_waits_ns(const struct thread_time *thread, wait_filter *passes)
{
    uint64_t ns = 0;
    MAP_EACH (const struct task_time, time, &thread->tasks)
        VEC_EACH (each, &time->waits)
            ns += passes(&each->wait) ? each->ns : 0;
    return ns;
}

static enum idle_mark mark_of_name(const struct wait_survey *survey, const char *name)
{
    const bool *const is_idle =
        survey->idle_marks ? map_find(survey->idle_marks, name, strlen(name)) : NULL;
    if (is_idle)
        return *is_idle ? IDLE_MARKED : IDLE_MARKED_NOT;
    for (size_t i = survey->idle_globs ? survey->idle_globs->count : 0; i-- > 0;) {
        const char *const glob = survey->idle_globs->items[i];
        if (glob_matches(glob + (*glob == '!'), name))
            return *glob == '!' ? IDLE_MARKED_NOT : IDLE_MARKED;
    }
    return IDLE_UNMARKED;
}

enum idle_mark wait_survey_mark(const struct wait_survey *survey, const struct path *task,
                                const struct thread *thread)
{
    if (!task)
        return mark_of_name(survey, thread->state.name);
    enum idle_mark mark = IDLE_UNMARKED;
    for (; task && mark == IDLE_UNMARKED; task = task->key.parent)
        mark = mark_of_name(survey, task->key.name);
    return mark;
}
