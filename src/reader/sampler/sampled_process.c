#include "reader/sampler/sampled_process.h"

#include <errno.h>

#include "reader/sampler/sampled_thread.h"
#include "reader/system/timebase.h"

enum {
    /* Rings are sized to share what an ordinary user may lock. Root may lock up to the maximum. */
    RING_BUDGET_BYTES = 8 << 20,
    MAX_RING_BYTES = 64 << 20,
    IDLE_NS = 1000 * NS_PER_MS,
    MAX_MAPS_AGE_NS = 1000 * NS_PER_MS,
    /* A process with more threads than this has them listed only every few ticks. */
    THREADS_LISTED_PER_TICK = 32,
    MAX_TICKS_BETWEEN_LISTS = 16,
};

static void close_ring(struct sampled_thread *thread)
{
    thread->process->sampler->ring_bytes -= thread->ring.size;
    perf_close(&thread->ring);
}

static void remove_thread(struct sampled_thread *thread)
{
    sampled_thread_finish(thread);
    close_ring(thread);
    map_remove(&thread->process->threads, thread);
}

void sampled_process_stop(struct sampled_process *process)
{
    for (struct sampled_thread *thread; (thread = map_first(&process->threads));)
        remove_thread(thread);
    process->is_perf_refused = false;
    process->listed_ns = 0;
}

/* Closes the ring of the thread that has slept the longest, if any has slept for IDLE_NS. */
static bool reclaim_ring(const struct sampler *sampler)
{
    struct sampled_thread *idlest = NULL;
    int64_t since_ns = sampler->now_ns - IDLE_NS;
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        MAP_EACH (struct sampled_thread, thread, &process->threads)
            if (thread->ring.page && thread->sleep.calls && thread->sleep.seen_ns < since_ns &&
                !perf_has_records(&thread->ring)) {
                idlest = thread;
                since_ns = thread->sleep.seen_ns;
            }
    if (!idlest)
        return false;
    close_ring(idlest);
    sampled_thread_restart(idlest);
    return true;
}

static enum perf_outcome open_ring(struct sampled_thread *thread)
{
    struct sampler *const sampler = thread->process->sampler;
    const size_t share = amount_subtract(RING_BUDGET_BYTES, sampler->ring_bytes) /
                         (thread->process->tasks.threads.count + 2);
    size_t size = PERF_MAX_BYTES;
    while (size > share && size > PERF_MIN_BYTES)
        size /= 2;

    const struct perf_options options = {thread->tid, sampler->period_ns, size,
                                         .with_switches = !thread->switches.is_high,
                                         .with_first_sample = thread->first_sample_ns != 0};
    errno = ENOMEM;
    const enum perf_outcome outcome =
        sampler->ring_bytes < MAX_RING_BYTES ? perf_open(&thread->ring, options) : PERF_NO_MEMORY;
    if (outcome == PERF_OPENED) {
        sampler->ring_bytes += thread->ring.size;
        sampler->switching_threads += !options.with_switches;
        sampled_thread_restart(thread);
    }
    return outcome;
}

/* If there is not memory for every ring, a running thread takes the memory of a sleeping one. */
static void try_to_open_ring(struct sampled_thread *thread)
{
    struct sampled_process *const process = thread->process;
    struct sampler *const sampler = process->sampler;
    if (process->is_perf_refused || sampler->now_ns < thread->ring_retry_ns)
        return;
    const bool is_running = thread->tracker.state == RUN_ON_CPU;
    enum perf_outcome outcome = open_ring(thread);
    if (outcome == PERF_NO_MEMORY && is_running && reclaim_ring(sampler))
        outcome = open_ring(thread);

    const int error = errno;
    if (outcome == PERF_NO_MEMORY && is_running) {
        refusals_add(&sampler->refusals, REFUSED_RING_MEMORY, error, process->access.pid);
        thread->ring_retry_ns = sampler->now_ns + IDLE_NS;
    }
    /* The kernel also refuses a thread that is in the middle of ending, which is no problem. */
    if (outcome == PERF_REFUSED && error != ESRCH &&
        blocked_read_wait(&process->access, thread->tid).state != WAIT_GONE) {
        refusals_add(&sampler->refusals, REFUSED_PERF, error, process->access.pid);
        process->is_perf_refused = true;
    }
}

static void list_threads(struct sampled_process *process)
{
    struct sampler *const sampler = process->sampler;
    const bool is_first_list = !process->listed_ns;
    const uint32_t missed = tasks_list_threads(&process->tasks);
    sampler->missed_threads += is_first_list ? 0 : missed;

    VEC_EACH (id, &process->tasks.threads) {
        struct sampled_thread *const thread =
            MAP_GET(struct sampled_thread, &process->threads, id->serial);
        thread->listed_ns = sampler->now_ns;
        if (thread->process)
            continue;
        thread->process = process;
        thread->id = *id;
        thread->tid = process_access_tid(&process->access, id->tid);
        /* A segment is not trusted, and could name a thread of another process. */
        struct proc_stat status;
        if (thread->tid <= 0 || !procfs_stat(process->access.pid, thread->tid, &status)) {
            thread->tracker.state = RUN_ENDED;
            continue;
        }
        sampled_thread_start(thread, is_first_list || !sampler->is_for_update);
        try_to_open_ring(thread);
    }
}

/*
 * One thread may run code that another has mapped. So each mmap record is read after the earlier
 * records of all threads, and before their later ones. `until_ns` is on perf's clock.
 */
static void read_mmaps_in_order(struct sampled_process *process, int64_t until_ns)
{
    for (;;) {
        struct sampled_thread *first = NULL;
        int64_t first_ns = until_ns;
        MAP_EACH (struct sampled_thread, thread, &process->threads) {
            const int64_t mmap_ns = perf_next_mmap_ns(&thread->ring);
            if (mmap_ns < first_ns && thread->tracker.state != RUN_ENDED) {
                first = thread;
                first_ns = mmap_ns;
            }
        }
        if (!first)
            return;
        MAP_EACH (struct sampled_thread, thread, &process->threads)
            sampled_thread_read_ring(thread, first_ns - 1);
        sampled_thread_read_ring(first, first_ns);
    }
}

static void visit(struct sampled_thread *thread)
{
    sampled_thread_tick(thread);
    const bool has_ended = thread->tracker.state == RUN_ENDED;
    /* A ring should record context switches exactly while their rate is low. */
    const bool needs_other_ring =
        thread->ring.page && !has_ended && thread->ring.has_switches == thread->switches.is_high;
    if (needs_other_ring || has_ended)
        close_ring(thread);
    if (needs_other_ring)
        sampled_thread_restart(thread);
    if (needs_other_ring || (!thread->ring.page && thread->tracker.state == RUN_ON_CPU))
        try_to_open_ring(thread);
}

void sampled_process_tick(struct sampled_process *process, bool is_for_update)
{
    struct sampler *const sampler = process->sampler;
    const struct process_origin *const origin = process->origin;
    const bool is_reachable = origin->alive && origin->pid;
    const int64_t now_ns = sampler->now_ns = timebase_now();
    sampler->is_for_update = is_for_update;
    sampler->perf_shift_ns = now_ns - clock_read_ns(CLOCK_MONOTONIC) + sampler->namespace_shift_ns;
    if (origin->alive && !origin->pid)
        refusals_add(&sampler->refusals, REFUSED_PID_NAMESPACE, ESRCH, 0);
    tasks_read_generated_code(&process->tasks, &process->space.generated);

    const size_t ticks_between_lists =
        MIN(map_count(&process->threads) / THREADS_LISTED_PER_TICK, MAX_TICKS_BETWEEN_LISTS);
    if (is_for_update ||
        now_ns - process->listed_ns > sampler->period_ns * (int64_t)ticks_between_lists) {
        if (is_reachable && !process->listed_ns)
            space_refresh(&process->space, now_ns, 0);
        if (is_reachable)
            list_threads(process);
        sampler->missed_threads += !origin->alive && !process->listed_ns;
        process->listed_ns = now_ns;
    }

    read_mmaps_in_order(process, now_ns - sampler->perf_shift_ns);
    for (struct sampled_thread *thread = map_first(&process->threads), *next; thread;
         thread = next) {
        next = map_next(thread);
        if (thread->listed_ns != process->listed_ns)
            remove_thread(thread);
        else if (is_for_update || now_ns >= thread->next_visit_ns)
            visit(thread);
    }
    /* This comes last, since the samples in the rings were taken with the older mappings. */
    if (is_reachable)
        space_refresh(&process->space, now_ns, MAX_MAPS_AGE_NS);
}
