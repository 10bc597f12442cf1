#include "reader/sampler/thread_list.h"

#include <errno.h>
#include <sys/epoll.h>

#include "reader/sampler/python_samples.h"
#include "reader/sampler/refusals.h"
#include "reader/sampler/sampled_thread.h"

enum {
    /* Rings are sized to share what an ordinary user may lock. Root may lock up to the maximum. */
    RING_BUDGET_BYTES = 8 << 20,
    MAX_RING_BYTES = 64 << 20,
    SMALL_RING_BYTES = 256 << 10, /* the largest, once the kernel has refused memory for one */
    RING_IDLE_NS = 1000 * NS_PER_MS,
    /* A process with more threads than this has them listed only every few ticks. */
    THREADS_LISTED_PER_TICK = 32,
    MAX_TICKS_BETWEEN_LISTS = 16,
    /* A thread usually gets its name just after it starts, and may end before the next update. */
    NAMING_TICKS = 3,
    /* The CPU time of an unmarked thread that has ended may lack its last part: one in so many. */
    CPU_TIME_DIVISOR = 100,
};

static void close_ring(struct sampled_thread *thread)
{
    thread->process->sampler->ring_bytes -= thread->ring.size;
    perf_close(&thread->ring);
}

static void remove_thread(struct sampled_thread *thread)
{
    if (thread->started_ns)
        sampled_thread_finish(thread);
    close_ring(thread);
    python_free_thread(thread);
    thread->row->is_sampled = false;
    map_remove(&thread->process->threads, thread);
}

void thread_list_clear(struct sampled_process *process)
{
    for (struct sampled_thread *thread; (thread = map_first(&process->threads));)
        remove_thread(thread);
    process->listed_ns = 0;
    process->is_perf_refused = false;
}

/* Closes the ring of the thread that has slept the longest, if any has slept for RING_IDLE_NS. */
static bool reclaim_ring(const struct sampler *sampler)
{
    struct sampled_thread *idlest = NULL;
    int64_t since_ns = sampler->now_ns - RING_IDLE_NS;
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

/* Only Python's frames need to be read as soon as a sample is taken. */
static int wake_fd_for(const struct sampled_process *process)
{
    struct sampler *const sampler = process->sampler;
    if (!python_is_readable(process))
        return 0;
    if (sampler->wake_fd <= 0)
        sampler->wake_fd = epoll_create1(EPOLL_CLOEXEC);
    return sampler->wake_fd;
}

/* Returns zero or an errno, as perf_open does. */
static int open_ring(struct sampled_thread *thread)
{
    struct sampler *const sampler = thread->process->sampler;
    const size_t share = amount_subtract(RING_BUDGET_BYTES, sampler->ring_bytes) /
                         (map_count(&thread->process->threads) + 2);
    size_t size = sampler->lacks_ring_memory ? SMALL_RING_BYTES : PERF_MAX_BYTES;
    while (size > share && size > PERF_MIN_BYTES)
        size /= 2;

    const struct perf_options options = {thread->tid, sampler->period_ns, size,
                                         .with_first_sample = thread->first_sample_ns != 0,
                                         .wake_fd = wake_fd_for(thread->process)};
    const int error =
        sampler->ring_bytes < MAX_RING_BYTES ? perf_open(&thread->ring, options) : ENOMEM;
    if (!error) {
        sampler->ring_bytes += thread->ring.size;
        sampled_thread_restart(thread);
    }
    return error;
}

/* If there is not memory for every ring, a running thread takes the memory of a sleeping one. */
static void try_to_open_ring(struct sampled_thread *thread)
{
    struct sampled_process *const process = thread->process;
    struct sampler *const sampler = process->sampler;
    if (process->is_perf_refused || thread->switches.is_high ||
        sampler->now_ns < thread->ring_retry_ns)
        return;
    const bool is_running = thread->tracker.state == RUN_ON_CPU;
    int error = open_ring(thread);
    /* The first refusal makes the large rings shrink, which may well be enough. */
    if (error == ENOMEM && !sampler->lacks_ring_memory) {
        sampler->lacks_ring_memory = true;
        return;
    }
    if (error == ENOMEM && is_running && reclaim_ring(sampler))
        error = open_ring(thread);

    if (error == ENOMEM && is_running) {
        refusals_add(process, REFUSED_RING_MEMORY, error);
        thread->ring_retry_ns = sampler->now_ns + RING_IDLE_NS;
    }
    /* The kernel also refuses a thread that is in the middle of ending, which is no problem. */
    if (error && error != ENOMEM && error != ESRCH &&
        blocked_read_wait(&process->access, thread->tid).state != WAIT_GONE) {
        if (!sampler->interrupts)
            refusals_add(process, REFUSED_PERF, error);
        process->is_perf_refused = true;
    }
}

/* Each ring is replaced, but a thread in a long sleep is polled until it runs again. */
void thread_list_change_period(struct sampled_process *process)
{
    const struct sampler *const sampler = process->sampler;
    MAP_EACH (struct sampled_thread, thread, &process->threads) {
        const bool sleeps_long =
            thread->sleep.calls && sampler->now_ns - thread->sleep.seen_ns > RING_IDLE_NS;
        sampled_thread_change_period(thread);
        close_ring(thread);
        if (!sleeps_long && thread->tracker.state != RUN_ENDED) {
            sampled_thread_restart(thread);
            try_to_open_ring(thread);
        }
    }
}

/* Threads get their rings later, once it is known how many there are, and which are marked. */
static void add_thread(struct sampled_process *process, pid_t tid, pid_t inner_tid)
{
    struct proc_stat status;
    if (!procfs_stat(process->access.pid, tid, &status) ||
        !procfs_has_memory(process->access.pid, tid))
        return;
    struct sampled_thread *const thread =
        MAP_GET(struct sampled_thread, &process->threads, inner_tid);
    *thread =
        (struct sampled_thread){.process = process,
                                .id.tid = inner_tid,
                                .row = thread_rows_get(&process->rows, tid, inner_tid, &status),
                                .tid = tid};
    thread->row->is_sampled = true;
}

/* An exec can end a thread's ring, or give its id to another thread. It is then sampled afresh. */
static bool has_outlived_its_end(const struct sampled_thread *thread)
{
    const int64_t end_ns = thread->row->state.end_ns;
    return end_ns && thread->process->sampler->now_ns - end_ns > RING_IDLE_NS / 10;
}

static void list_threads(struct sampled_process *process)
{
    const pid_t pid = process->access.pid;
    struct map inner_tids = {0};
    MAP_EACH (struct sampled_thread, thread, &process->threads) {
        thread->is_gone = true;
        *MAP_GET(pid_t, &inner_tids, thread->tid) = thread->id.tid;
    }
    pids tids = procfs_thread_ids(pid);
    VEC_EACH (tid, &tids) {
        const pid_t *const known = MAP_FIND(pid_t, &inner_tids, *tid);
        if (known) {
            struct sampled_thread *const thread =
                MAP_FIND(struct sampled_thread, &process->threads, *known);
            thread->is_gone = has_outlived_its_end(thread);
            continue;
        }
        const pid_t inner =
            process->access.in_other_pid_namespace ? procfs_inner_id(pid, *tid) : *tid;
        if (inner && !MAP_FIND(void, &process->threads, inner))
            add_thread(process, *tid, inner);
    }
    vec_free(&tids);
    map_free(&inner_tids);
}

/* A segment is not trusted, so only the threads that /proc lists are sampled. */
static void find_marked_threads(struct sampled_process *process)
{
    const uint32_t known_serial = process->tasks.newest_serial;
    uint32_t missed = tasks_list_threads(&process->tasks);
    VEC_EACH (marked, &process->tasks.threads) {
        struct sampled_thread *const thread =
            MAP_FIND(struct sampled_thread, &process->threads, marked->tid);
        if (!thread || (thread->row->serial && thread->row->serial != marked->serial))
            continue;
        missed -= missed && marked->serial > known_serial && marked->has_exited;
        /* A sleep that was seen before the thread's slot has the wrong task, and is taken again. */
        if (!thread->id.slot) {
            thread->sleep = (struct sampled_sleep){0};
            thread->next_visit_ns = 0;
        }
        memcpy(marked->cursors, thread->id.cursors, sizeof marked->cursors);
        thread->id = *marked;
        thread_row_mark(thread->row, marked);
        if (marked->is_ignored)
            thread->tracker.state = RUN_ENDED;
    }
    process->sampler->missed_threads += process->listed_ns ? missed : 0;
}

static void start_new_threads(struct sampled_process *process)
{
    const struct sampler *const sampler = process->sampler;
    MAP_EACH (struct sampled_thread, thread, &process->threads) {
        if (thread->started_ns || thread->tracker.state == RUN_ENDED)
            continue;
        thread->started_ns = sampler->now_ns;
        thread->row->was_unmarked |= !thread->row->serial;
        thread_row_read_times(&process->rows, thread->row);
        sampled_thread_start(thread, !process->listed_ns || !sampler->is_for_update);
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

static void end_row(const struct sampled_thread *thread)
{
    if (!thread->row->state.end_ns && !thread->row->is_ignored)
        thread->row->state.end_ns = thread->process->sampler->now_ns;
}

/* No collector stores an unmarked thread's name and times when it ends, so we keep up with them. */
static void update_row(const struct sampled_thread *thread)
{
    const struct sampled_process *const process = thread->process;
    const struct sampler *const sampler = process->sampler;
    if (thread->tracker.state == RUN_ENDED)
        end_row(thread);
    else if (thread->row->serial)
        return;
    else if (sampler->now_ns - thread->started_ns < NAMING_TICKS * sampler->period_ns ||
             process->unmarked.has_old_argv)
        thread_row_read(&process->rows, thread->row);
    else if (thread->tracker.state != RUN_BLOCKED &&
             sampler->now_ns - thread->row->times_read_ns >
                 thread->row->state.cpu_ns / CPU_TIME_DIVISOR)
        thread_row_read_times(&process->rows, thread->row);
}

static void tick_thread(struct sampled_thread *thread)
{
    sampled_thread_tick(thread);
    update_row(thread);
    if (thread->tracker.state == RUN_ENDED) {
        close_ring(thread);
        return;
    }
    const bool is_too_large =
        thread->process->sampler->lacks_ring_memory && thread->ring.size > SMALL_RING_BYTES;
    const bool has_wrong_ring =
        thread->ring.page && (thread->switches.is_high || is_too_large ||
                              thread->ring.wakes != python_is_readable(thread->process));
    if (has_wrong_ring) {
        close_ring(thread);
        sampled_thread_restart(thread);
        thread->process->sampler->has_switching_threads |= thread->switches.is_high;
    }
    if (has_wrong_ring || (!thread->ring.page && thread->tracker.state == RUN_ON_CPU))
        try_to_open_ring(thread);
}

void thread_list_tick(struct sampled_process *process, bool is_reachable)
{
    const struct sampler *const sampler = process->sampler;
    const int64_t now_ns = sampler->now_ns;
    const int64_t ticks_between_lists = (int64_t)MIN(
        map_count(&process->threads) / THREADS_LISTED_PER_TICK, MAX_TICKS_BETWEEN_LISTS);
    if (sampler->is_for_update ||
        now_ns - process->listed_ns > ticks_between_lists * sampler->period_ns) {
        /* A new thread needs a new id, which the kernel gives out a moment before it lists it. */
        const bool may_have_grown = sampler->newest_id_ns + sampler->period_ns > process->listed_ns;
        if (is_reachable && (sampler->is_for_update || may_have_grown))
            list_threads(process);
        find_marked_threads(process);
        start_new_threads(process);
        process->listed_ns = now_ns;
    }

    read_mmaps_in_order(process, now_ns - sampler->perf_shift_ns);
    for (struct sampled_thread *thread = map_first(&process->threads), *next; thread;
         thread = next) {
        next = map_next(thread);
        if (thread->is_gone || !is_reachable) {
            end_row(thread);
            remove_thread(thread);
        } else if (sampler->is_for_update || now_ns >= thread->next_visit_ns) {
            tick_thread(thread);
        }
    }
}
