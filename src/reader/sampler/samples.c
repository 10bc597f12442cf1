#include "reader/sampler/samples.h"

#include "model/data/collect.h"
#include "reader/sampler/capture.h"

enum { MAX_UNUSED_FAULTS = 8 };

struct sampled_task_key {
    const struct path *task;
    uint64_t is_enclosing;
};

struct task_at samples_task(const struct sampled_thread *thread, int64_t time_ns)
{
    return tasks_find(thread->process->segment, &thread->user, time_ns);
}

struct task_samples *samples_in(struct sampled_thread *thread, struct task_at task)
{
    const struct sampled_task_key key = {task.path, task.is_enclosing};
    return MAP_GET(struct task_samples, &thread->tasks, key);
}

static struct totals one_sample(const struct sampled_thread *thread, enum run_state state)
{
    const uint64_t ns = (uint64_t)thread->tracker.period_ns;
    return (struct totals){1, ns,
                           .measures = {.measured_ns = ns,
                                        .ready_ns = state == RUN_READY ? ns : 0,
                                        .blocked_ns = state == RUN_BLOCKED ? ns : 0}};
}

static void add(struct sampled_thread *thread, const struct path *stack, struct totals totals)
{
    const struct sample_key key = {stack, thread->user.serial};
    if (totals.count)
        totals_add(MAP_GET(struct totals, &thread->process->sums, key), &totals);
}

static const struct path *pseudo(const struct sampled_thread *thread, struct task_at task,
                                 const char *name)
{
    return stacks_pseudo_path(&thread->process->sampling->stacks, task, name);
}

void samples_add(struct sampled_thread *thread, const struct path *stack, enum run_state state)
{
    add(thread, stack, one_sample(thread, state));
    thread->newest = stack;
}

void samples_add_unseen(struct sampled_thread *thread, struct task_at task, enum run_state state)
{
    const bool is_sleep = state == RUN_BLOCKED || thread->sleep.is_woken;
    samples_add(thread, pseudo(thread, task, is_sleep ? STACK_SLEEP_UNSEEN : STACK_NONE), state);
}

void samples_add_record(struct sampled_thread *thread, const struct perf_record *record,
                        int64_t time_ns)
{
    const struct task_at task = samples_task(thread, time_ns);
    const struct path *const stack = capture_running(thread, record, task, time_ns);
    struct task_samples *const seen = samples_in(thread, task);
    if (record->news == NEWS_PAGE_FAULT) {
        seen->faulted = stack;
        seen->unused_faults = MIN(seen->unused_faults + 1, MAX_UNUSED_FAULTS);
        return;
    }
    samples_add(thread, stack, RUN_ON_CPU);
    add(thread, stack, seen->preempted);
    seen->preempted = (struct totals){0};
    seen->running = stack;
    seen->unmatched_ticks -= !thread->ring.has_switches;
}

/* Each sampled fault stands for a period, so faults explain no more time than they have taken. */
void samples_add_in_kernel(struct sampled_thread *thread, struct task_at task)
{
    struct task_samples *const seen = samples_in(thread, task);
    const bool is_fault = seen->unused_faults > 0;
    seen->unused_faults -= is_fault;
    samples_add(thread, is_fault ? seen->faulted : pseudo(thread, task, STACK_IN_KERNEL),
                RUN_ON_CPU);
}

void samples_add_preempted(struct sampled_thread *thread, struct task_at task)
{
    struct task_samples *const seen = samples_in(thread, task);
    const struct totals one = one_sample(thread, RUN_READY);
    if (seen->running)
        add(thread, seen->running, one);
    else
        totals_add(&seen->preempted, &one);
}

void samples_mark(const struct sampled_thread *thread, struct catalog *catalog)
{
    catalog_mark_path(catalog, thread->newest);
    catalog_mark_path(catalog, thread->sleep.stack);
    catalog_mark_path(catalog, thread->sleep.task.path);
    MAP_EACH (const struct task_samples, seen, &thread->tasks) {
        catalog_mark_path(catalog, ((const struct sampled_task_key *)map_key(seen))->task);
        catalog_mark_path(catalog, seen->running);
        catalog_mark_path(catalog, seen->faulted);
    }
}

void samples_settle(struct sampled_thread *thread)
{
    MAP_EACH (struct task_samples, seen, &thread->tasks) {
        const struct sampled_task_key *const key = map_key(seen);
        if (seen->preempted.count)
            add(thread, pseudo(thread, (struct task_at){key->task, key->is_enclosing}, STACK_NONE),
                seen->preempted);
        seen->preempted = (struct totals){0};
    }
}
