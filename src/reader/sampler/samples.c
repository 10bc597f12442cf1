#include "reader/sampler/samples.h"

#include <errno.h>

#include "reader/sampler/cpu_rivals.h"
#include "reader/sampler/python_samples.h"
#include "reader/sampler/refusals.h"
#include "reader/system/timebase.h"

enum {
    /* Most stacks fit this, which is quick enough to copy during a short sleep. */
    BLOCKED_STACK_BYTES = 16 << 10,
    MAX_MAPS_AGE_ON_RETRY_NS = 100 * NS_PER_MS,
    MAX_UNMATCHED_FAULTS = 8,
    /* About how far off the time of a probe is, if it hit a kernel that may not be sampled. */
    KERNEL_PROBE_ERROR_NS = 100000,
    LATE_NS = NS_PER_MS,
    /* Such time gets its first probe at once, and out of turn, but only this often. */
    EXTRA_PROBE_INTERVAL_NS = 100 * NS_PER_MS,
};

static struct task_samples *samples_of_part(struct sampled_thread *thread, struct task_at task,
                                            bool is_late_part)
{
    const uintptr_t key[] = {(uintptr_t)task.path, task.may_be_in_child, is_late_part};
    struct task_samples *const seen = MAP_GET(struct task_samples, &thread->tasks, key);
    seen->task = task;
    return seen;
}

struct task_samples *samples_of_task(struct sampled_thread *thread, struct task_at task)
{
    return samples_of_part(thread, task, false);
}

/*
 * Ticks share probes, and a rare slow instance runs other code than the usual ones. So the time
 * after an instance's first millisecond has probes of its own.
 */
static bool is_late_in(struct task_at task, int64_t time_ns)
{
    return task.path && time_ns - task.begin_ns > LATE_NS;
}

/* A stack that breaks off may lead into a library that was loaded since the mappings were read. */
static void unwind_with_retry(struct sampled_process *process, const struct stack_copy *copy,
                              int64_t time_ns, struct call_chain *chain)
{
    unwind(&process->space, copy, time_ns, chain);
    if (chain->ending == ENDING_LOST && space_refresh(&process->space, process->sampler->now_ns,
                                                      chain->count ? MAX_MAPS_AGE_ON_RETRY_NS : 0))
        unwind(&process->space, copy, time_ns, chain);
}

static const struct path *running_stack(struct sampled_thread *thread,
                                        const struct stack_copy *copy, struct task_at task,
                                        int64_t time_ns)
{
    struct sampled_process *const process = thread->process;
    struct call_chain chain;
    unwind_with_retry(process, copy, time_ns, &chain);
    /*
     * The kernel stops copying a stack at a page that was never touched, as in a large buffer.
     * Reading such pages maps them to the shared page of zeros, so that later copies get past them.
     */
    if (chain.ending == ENDING_CUT && chain.count < MAX_CALLS) {
        char unused[PERF_MAX_STACK_BYTES];
        process_memory_read(process->access.pid, copy->registers.values[REGISTER_SP] + copy->size,
                            unused, sizeof unused - copy->size);
    }
    return python_running_stack(thread, task, copy, &chain, time_ns);
}

static bool is_still_asleep(const struct sampled_thread *thread, const struct thread_wait *wait)
{
    struct process_access *const access = &thread->process->access;
    if (thread->ring.page)
        return !perf_has_records(&thread->ring);
    if (thread->schedstat.timeslices)
        return procfs_schedstat(access->pid, thread->tid).timeslices ==
               thread->schedstat.timeslices;
    return blocked_is_in_wait(access, thread->tid, wait);
}

static const struct path *pseudo_stack(const struct sampled_thread *thread, struct task_at task,
                                       const char *name)
{
    return stack_paths_add_pseudo(&thread->process->sampler->paths, task, name);
}

const struct path *samples_blocked_stack(struct sampled_thread *thread,
                                         const struct thread_wait *wait, struct task_at *task)
{
    static char memory[BLOCKED_STACK_BYTES];
    struct sampled_process *const process = thread->process;
    const pid_t pid = process->access.pid;
    const int64_t time_ns = timebase_now();
    struct stack_copy copy = {.registers.pc = wait->pc, .bytes = memory};
    registers_set(&copy.registers, REGISTER_SP, wait->sp);

    copy.size = wait->error ? 0 : process_memory_read(pid, wait->sp, memory, sizeof memory);
    const int error = wait->error ? wait->error : copy.size ? 0 : errno;
    python_read_blocked(thread);
    const bool is_intact = is_still_asleep(thread, wait);

    *task = tasks_find(&thread->id, time_ns);
    if (wait->error || error == EPERM || error == ENOSYS) {
        refusals_add(process, REFUSED_BLOCKED_STACKS, error);
        return pseudo_stack(thread, *task, STACK_NONE);
    }
    if (!is_intact)
        return NULL;

    struct call_chain chain, longer;
    unwind_with_retry(process, &copy, time_ns, &chain);
    if (chain.ending != ENDING_WHOLE) {
        copy.is_live = true;
        unwind(&process->space, &copy, time_ns, &longer);
        if (is_still_asleep(thread, wait))
            chain = longer;
    }
    const struct path *const stack = python_blocked_stack(thread, *task, &chain, time_ns);
    return stack ? stack : samples_blocked_stack(thread, wait, task);
}

static void count_sample(struct sampled_thread *thread, const struct path *stack,
                         enum run_state state, int64_t time_ns)
{
    if (state == RUN_READY)
        stack = cpu_rivals_add_to_stack(thread, stack);
    const struct stack_sample sample = {stack,
                                        time_ns,
                                        (uint32_t)thread->tracker.period_ns,
                                        1,
                                        thread->row->key,
                                        state == RUN_READY     ? SAMPLE_READY
                                        : state == RUN_BLOCKED ? SAMPLE_BLOCKED
                                                               : SAMPLE_RUNNING};
    const struct sample_key key = {stack, sample.thread};
    const struct totals totals = sample_totals(&sample);
    totals_add(MAP_GET(struct totals, &thread->process->sums, key), &totals);

    stack_samples *const all = &thread->process->samples;
    if (thread->newest_sample < all->count &&
        sample_extend(&all->items[thread->newest_sample], &sample))
        return;
    thread->newest_sample = all->count;
    vec_push(all, sample);
}

static void count_preempted(struct sampled_thread *thread, struct task_samples *seen,
                            const struct path *stack)
{
    VEC_EACH (time_ns, &seen->preempted)
        count_sample(thread, stack, RUN_READY, *time_ns);
    vec_free(&seen->preempted);
}

void samples_add(struct sampled_thread *thread, const struct path *stack, enum run_state state,
                 int64_t time_ns)
{
    count_sample(thread, stack, state, time_ns);
    thread->last_stack = stack;
}

void samples_add_without_stack(struct sampled_thread *thread, struct task_at task,
                               enum run_state state, int64_t time_ns)
{
    const bool is_sleep = state == RUN_BLOCKED || thread->sleep.is_woken;
    samples_add(thread, pseudo_stack(thread, task, is_sleep ? STACK_SLEEP_UNSEEN : STACK_NONE),
                state, time_ns);
}

/* The `page_faults` of a stack's sum are the number of its samples that were in a page fault. */
static void match_fault(struct sampled_thread *thread, struct task_samples *seen)
{
    const struct sample_key key = {seen->fault_stack, thread->row->key};
    MAP_GET(struct totals, &thread->process->sums, key)->measures.page_faults++;
    seen->unmatched_faults--;
}

void samples_add_record(struct sampled_thread *thread, const struct perf_record *record,
                        int64_t time_ns)
{
    const struct task_at task = tasks_find(&thread->id, time_ns);
    const struct path *const stack = running_stack(thread, &record->stack, task, time_ns);
    const int64_t due_ns = thread->tracker.sample_due_ns;
    if (record->event == RING_SAMPLE && !thread->ring.includes_kernel &&
        llabs(due_ns - time_ns) < thread->tracker.period_ns / 2)
        kernel_time_note_error(&thread->kernel_time, task, tasks_find(&thread->id, due_ns));
    struct task_samples *const seen = samples_of_task(thread, task);
    if (record->event == RING_PAGE_FAULT) {
        seen->fault_stack = stack;
        seen->unmatched_faults = MIN(seen->unmatched_faults + 1, MAX_UNMATCHED_FAULTS);
        return;
    }
    count_preempted(thread, seen, stack);
    samples_add(thread, stack, RUN_ON_CPU, time_ns);
    if (thread->ring.includes_kernel && stack == seen->fault_stack && seen->unmatched_faults)
        match_fault(thread, seen);
    seen->running_stack = stack;
}

/* Each sampled fault stands for a period, so faults explain no more time than they have taken. */
void samples_add_in_kernel(struct sampled_thread *thread, struct task_at task, int64_t time_ns)
{
    task = kernel_time_choose_task(&thread->kernel_time, task, time_ns);
    struct task_samples *const seen = samples_of_task(thread, task);
    const bool is_fault = seen->unmatched_faults > 0;
    if (is_fault)
        match_fault(thread, seen);
    samples_add(thread, is_fault ? seen->fault_stack : pseudo_stack(thread, task, STACK_IN_KERNEL),
                RUN_ON_CPU, time_ns);
}

void samples_add_preempted(struct sampled_thread *thread, struct task_at task, int64_t time_ns)
{
    struct task_samples *seen = samples_of_part(thread, task, is_late_in(task, time_ns));
    seen = seen->running_stack ? seen : samples_of_task(thread, task);
    if (seen->running_stack)
        count_sample(thread, seen->running_stack, RUN_READY, time_ns);
    else
        vec_push(&seen->preempted, time_ns);
}

static void count_unprobed(struct sampled_thread *thread, struct task_samples *seen,
                           const struct path *stack)
{
    VEC_EACH (time_ns, &seen->unprobed)
        samples_add(thread, stack, RUN_ON_CPU, *time_ns);
    /* The ticks that share a probe have their full time, but are the evidence of one sample. */
    const struct sample_key key = {stack, thread->row->key};
    if (seen->unprobed.count)
        MAP_GET(struct totals, &thread->process->sums, key)->count -= seen->unprobed.count - 1;
    thread->unprobed_ticks -= seen->unprobed.count;
    vec_free(&seen->unprobed);
}

/* The last ticks of a slow instance get its own probe, and not that of a usual one after it. */
static struct task_samples *enter_instance(struct sampled_thread *thread, struct task_at task,
                                           int64_t time_ns)
{
    struct task_samples *const seen = samples_of_part(thread, task, is_late_in(task, time_ns));
    if (seen->probed_ns && task.begin_ns > seen->probed_ns) {
        count_unprobed(thread, seen, seen->running_stack);
        seen->probed_ns = 0;
    }
    return seen;
}

void samples_add_unprobed(struct sampled_thread *thread, struct task_at task, int64_t time_ns)
{
    struct task_samples *const seen = enter_instance(thread, task, time_ns);
    vec_push(&seen->unprobed, time_ns);
    thread->unprobed_ticks++;
    thread->probe_pause_ns -= thread->tracker.period_ns;
    if (is_late_in(task, time_ns) && !seen->probed_ns &&
        time_ns - thread->extra_probe_ns > EXTRA_PROBE_INTERVAL_NS) {
        thread->extra_probe_ns = time_ns;
        thread->probe_pause_ns = 0;
    }
}

void samples_add_probe(struct sampled_thread *thread, const struct stack_copy *copy,
                       int64_t time_ns)
{
    struct task_at task = tasks_find(&thread->id, time_ns);
    const int64_t error_ns = random() % (2L * KERNEL_PROBE_ERROR_NS) - KERNEL_PROBE_ERROR_NS;
    if (copy)
        kernel_time_note_error(&thread->kernel_time, task,
                               tasks_find(&thread->id, time_ns + error_ns));
    else
        task = kernel_time_choose_task(&thread->kernel_time, task, time_ns);
    struct task_samples *const seen = enter_instance(thread, task, time_ns);
    seen->probed_ns = time_ns;
    seen->running_stack = copy ? running_stack(thread, copy, task, time_ns)
                               : pseudo_stack(thread, task, STACK_IN_KERNEL);
    count_unprobed(thread, seen, seen->running_stack);
    count_preempted(thread, seen, seen->running_stack);
}

void samples_flush_pending(struct sampled_thread *thread)
{
    MAP_EACH (struct task_samples, seen, &thread->tasks) {
        if (!seen->preempted.count && !seen->unprobed.count)
            continue;
        const struct path *const stack = seen->running_stack
                                             ? seen->running_stack
                                             : pseudo_stack(thread, seen->task, STACK_NONE);
        count_unprobed(thread, seen, stack);
        count_preempted(thread, seen, stack);
    }
}

void samples_move_to_update(struct sampled_process *process, struct update *update)
{
    struct snapshot *const snapshot = &update->snapshot;
    MAP_EACH (struct sampled_thread, thread, &process->threads) {
        samples_flush_pending(thread);
        const struct thread_state *const state = snapshot_thread(snapshot, thread->row->state.id);
        if (state && thread->tracker.state != RUN_ENDED)
            snapshot->threads.items[state - snapshot->threads.items].stack = thread->last_stack;
    }
    MAP_EACH (const struct totals, totals, &process->sums) {
        const struct sample_key *const key = map_key(totals);
        const uint32_t id = thread_rows_id(&process->rows, (uint32_t)key->thread_key);
        update_add_change(update, snapshot_thread(snapshot, id) ? id : EXITED_THREADS, key->stack,
                          &(struct stats){.totals = *totals, .min_ns = NO_MIN});
    }
    VEC_EACH (sample, &process->samples)
        sample->thread = thread_rows_id(&process->rows, sample->thread);
    map_free(&process->sums);
    vec_append(&update->samples, process->samples.items, process->samples.count);
    vec_free(&process->samples);
}

void samples_mark_paths(void *sampler, struct catalog *catalog)
{
    MAP_EACH (const struct sampled_process, process, &((struct sampler *)sampler)->processes) {
        MAP_EACH (const struct totals, totals, &process->sums)
            catalog_mark_path(catalog, ((const struct sample_key *)map_key(totals))->stack);
        MAP_EACH (const struct sampled_thread, thread, &process->threads) {
            catalog_mark_path(catalog, thread->last_stack);
            catalog_mark_path(catalog, thread->sleep.calls);
            catalog_mark_path(catalog, thread->sleep.stack);
            catalog_mark_path(catalog, thread->sleep.task.path);
            catalog_mark_name(catalog, thread->waits.rival.object);
            catalog_mark_name(catalog, thread->waits.rival.detail);
            MAP_EACH (const struct kernel_surplus, surplus, &thread->kernel_time.surpluses)
                catalog_mark_path(catalog, surplus->task.path);
            MAP_EACH (const struct task_samples, seen, &thread->tasks) {
                catalog_mark_path(catalog, seen->task.path);
                catalog_mark_path(catalog, seen->running_stack);
                catalog_mark_path(catalog, seen->fault_stack);
            }
        }
    }
}
