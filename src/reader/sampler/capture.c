#include "reader/sampler/capture.h"

#include <errno.h>

/* Most stacks fit the first size, which is quick to copy. */
enum { STACK_BYTES = 16 << 10, DEEP_STACK_BYTES = 512 << 10 };
enum { MAPS_AGE_IF_LOST_NS = 100 * NS_PER_MS };

/* A stack that breaks off may lead into a library that was loaded since the mappings were read. */
static void unwind_afresh(struct sampled_process *process, const struct stack_copy *copy,
                          struct call_chain *chain)
{
    unwind(&process->space, copy, chain);
    if (chain->ending == ENDING_LOST && space_refresh(&process->space, process->sampling->now_ns,
                                                      chain->count ? MAPS_AGE_IF_LOST_NS : 0))
        unwind(&process->space, copy, chain);
}

const struct path *capture_running(const struct sampled_thread *thread,
                                   const struct perf_record *record, struct task_at task,
                                   int64_t time_ns)
{
    struct sampled_process *const process = thread->process;
    const struct stack_copy copy = {record->registers, record->stack, record->stack_size,
                                    record->stack_goes_on};
    struct call_chain chain;
    unwind_afresh(process, &copy, &chain);
    return stacks_path(&process->sampling->stacks, task, &process->space, &chain, time_ns);
}

static bool has_slept_on(const struct sampled_thread *thread, const struct wait *wait)
{
    const pid_t pid = thread->process->space.pid;
    if (thread->ring.page)
        return !perf_has_news(&thread->ring);
    const struct wait now = wait_read(pid, thread->outer_tid);
    return memcmp(&now, wait, sizeof now) == 0 &&
           schedule_read(pid, thread->outer_tid).turns == thread->schedule.turns;
}

/* The holder is the one at the time of the capture, though the mutex may change hands later. */
static const struct path *with_holder(const struct sampled_thread *thread, const struct wait *wait,
                                      const struct path *stack)
{
    struct segment *const segment = thread->process->segment;
    struct sampling *const sampling = thread->process->sampling;
    const pid_t tid = waits_holder(segment, wait);
    if (!tid)
        return stack;
    VEC_EACH (slot, &segment->slots) {
        const struct slot_user user = {slot->shared, slot->serial, tid};
        if (slot->state.tid == tid && !slot->state.end_ns)
            return stacks_add_holder(&sampling->stacks, stack, slot->state.name,
                                     tasks_find(segment, &user, timebase_now()).path);
    }
    return stacks_add_holder(&sampling->stacks, stack, format_word("thread %d", tid).text, NULL);
}

const struct path *capture_blocked(const struct sampled_thread *thread, const struct wait *wait,
                                   struct task_at task)
{
    static char memory[DEEP_STACK_BYTES];
    struct sampled_process *const process = thread->process;
    struct sampling *const sampling = process->sampling;
    struct stack_copy copy = {.registers.pc = wait->pc, .bytes = memory, .goes_on = true};
    registers_set(&copy.registers, REGISTER_SP, wait->sp);

    struct call_chain chain = {.ending = ENDING_LOST};
    for (size_t size = STACK_BYTES;
         size <= DEEP_STACK_BYTES && copy.goes_on && chain.ending != ENDING_WHOLE;
         size *= DEEP_STACK_BYTES / STACK_BYTES) {
        copy.size = wait->refusal ? 0 : maps_copy(process->space.pid, wait->sp, memory, size);
        copy.goes_on = copy.size == size;
        if (wait->refusal || (!copy.size && (errno == EPERM || errno == ENOSYS))) {
            refusal_note(&sampling->refusals.reading, wait->refusal ? (int)wait->refusal : errno,
                         process->space.pid);
            return stacks_pseudo_path(&sampling->stacks, task, STACK_NONE);
        }
        if (!has_slept_on(thread, wait))
            return NULL;
        unwind_afresh(process, &copy, &chain);
    }
    return with_holder(
        thread, wait,
        stacks_path(&sampling->stacks, task, &process->space, &chain, sampling->now_ns));
}
