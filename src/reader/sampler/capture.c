#include "reader/sampler/capture.h"

#include <errno.h>

/* Most stacks fit this, which is quick enough to copy during a short sleep. */
enum { STACK_BYTES = 16 << 10 };
enum { MAPS_AGE_IF_LOST_NS = 100 * NS_PER_MS };

/* A stack that breaks off may lead into a library that was loaded since the mappings were read. */
static void unwind_afresh(struct sampled_process *process, const struct stack_copy *copy,
                          int64_t time_ns, struct call_chain *chain)
{
    unwind(&process->space, copy, time_ns, chain);
    if (chain->ending == ENDING_LOST && space_refresh(&process->space, process->sampling->now_ns,
                                                      chain->count ? MAPS_AGE_IF_LOST_NS : 0))
        unwind(&process->space, copy, time_ns, chain);
}

/*
 * The kernel's copy of a running stack stops at a page that was never touched, as in a large
 * buffer. Reading such pages maps them to the shared page of zeros, so that later copies get past
 * them.
 */
static void map_untouched_pages(pid_t pid, const struct stack_copy *copy)
{
    char unused[PERF_MAX_STACK_BYTES];
    maps_copy(pid, copy->registers.values[REGISTER_SP] + copy->size, unused,
              sizeof unused - copy->size);
}

const struct path *capture_running(const struct sampled_thread *thread,
                                   const struct perf_record *record, struct task_at task,
                                   int64_t time_ns)
{
    struct sampled_process *const process = thread->process;
    const struct stack_copy copy = {record->registers, record->stack, record->stack_size, false};
    struct call_chain chain;
    unwind_afresh(process, &copy, time_ns, &chain);
    if (chain.ending == ENDING_CUT && chain.count < MAX_CALLS && !record->fills_room)
        map_untouched_pages(process->space.pid, &copy);
    return stacks_path(&process->sampling->stacks, task, &process->space, &chain, time_ns);
}

static bool has_slept_on(const struct sampled_thread *thread, const struct wait *wait)
{
    struct sampled_process *const process = thread->process;
    if (thread->ring.has_switches)
        return !perf_has_news(&thread->ring);
    if (thread->schedule.turns)
        return schedule_read(process->space.pid, thread->outer_tid).turns == thread->schedule.turns;
    const struct wait now = wait_read(process->space.pid, thread->outer_tid, &process->access);
    return memcmp(&now, wait, sizeof now) == 0;
}

const struct path *capture_blocked(const struct sampled_thread *thread, const struct wait *wait,
                                   struct task_at *task)
{
    static char memory[STACK_BYTES];
    struct sampled_process *const process = thread->process;
    struct sampling *const sampling = process->sampling;
    const int64_t time_ns = timebase_now();
    struct stack_copy copy = {.registers.pc = wait->pc, .bytes = memory};
    registers_set(&copy.registers, REGISTER_SP, wait->sp);

    copy.size = wait->refusal ? 0 : maps_copy(process->space.pid, wait->sp, memory, sizeof memory);
    const int refusal = wait->refusal ? (int)wait->refusal : copy.size ? 0 : errno;
    const bool is_intact = has_slept_on(thread, wait);

    *task = tasks_find(process->segment, &thread->user, time_ns);
    if (wait->refusal || refusal == EPERM || refusal == ENOSYS) {
        refusal_note(&sampling->refusals.reading, refusal, process->space.pid);
        return stacks_pseudo_path(&sampling->stacks, *task, STACK_NONE);
    }
    if (!is_intact)
        return NULL;

    struct call_chain chain, longer;
    unwind_afresh(process, &copy, time_ns, &chain);
    if (chain.ending != ENDING_WHOLE) {
        copy.is_live = true;
        unwind(&process->space, &copy, time_ns, &longer);
        if (has_slept_on(thread, wait))
            chain = longer;
    }
    return stacks_path(&sampling->stacks, *task, &process->space, &chain, time_ns);
}

const struct path *capture_holder(const struct sampled_thread *thread, const struct wait *wait,
                                  const struct path *stack)
{
    struct sampled_process *const process = thread->process;
    struct segment *const segment = process->segment;
    const struct mutex_holder holder = waits_holder(segment, wait, &process->access);
    if (!holder.tid)
        return stack;

    /* The holder may be newer than the last update, or may never have called ITT. */
    char name[LIMIT_METADATA_BYTES + 1];
    const struct slot_user user = tasks_find_thread(segment, holder.tid, name);
    const struct task_at task =
        user.slot ? tasks_find(segment, &user, timebase_now()) : (struct task_at){0};
    const char *const title = task.path                      ? task.path->title
                              : tasks_may_be_unseen(segment) ? "an unknown task"
                                                             : "no task";
    return stacks_add_holder(&process->sampling->stacks, stack, *name ? name : holder.status.name,
                             title);
}
