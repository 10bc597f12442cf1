#include "reader/sampler/sampler.h"

#include <errno.h>

#include "reader/sampler/refusals.h"
#include "reader/sampler/sampled_thread.h"
#include "reader/sampler/samples.h"
#include "reader/system/timebase.h"

enum {
    /* Rings are sized to share what an ordinary user may lock. Root may lock up to the maximum. */
    RING_BUDGET_BYTES = 8 << 20,
    MAX_RING_BYTES = 64 << 20,
    RING_IDLE_NS = 1000 * NS_PER_MS,
    MAX_MAPS_AGE_NS = 1000 * NS_PER_MS,
    FIRST_STACKS_WAIT_NS = 250 * NS_PER_MS,
    MIN_MISSED_THREADS = 10, /* fewer unsampled threads are not worth a warning */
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

/* Forgets the threads and closes their rings, but keeps their samples for the next update. */
static void stop_process(struct sampled_process *process)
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

/* Returns zero or an errno, as perf_open does. */
static int open_ring(struct sampled_thread *thread)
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
    const int error =
        sampler->ring_bytes < MAX_RING_BYTES ? perf_open(&thread->ring, options) : ENOMEM;
    if (!error) {
        sampler->ring_bytes += thread->ring.size;
        sampler->rings_without_switches += !options.with_switches;
        sampled_thread_restart(thread);
    }
    return error;
}

/* If there is not memory for every ring, a running thread takes the memory of a sleeping one. */
static void try_to_open_ring(struct sampled_thread *thread)
{
    struct sampled_process *const process = thread->process;
    struct sampler *const sampler = process->sampler;
    if (process->is_perf_refused || sampler->now_ns < thread->ring_retry_ns)
        return;
    const bool is_running = thread->tracker.state == RUN_ON_CPU;
    int error = open_ring(thread);
    if (error == ENOMEM && is_running && reclaim_ring(sampler))
        error = open_ring(thread);

    if (error == ENOMEM && is_running) {
        refusals_add(process, REFUSED_RING_MEMORY, error);
        thread->ring_retry_ns = sampler->now_ns + RING_IDLE_NS;
    }
    /* The kernel also refuses a thread that is in the middle of ending, which is no problem. */
    if (error && error != ENOMEM && error != ESRCH &&
        blocked_read_wait(&process->access, thread->tid).state != WAIT_GONE) {
        refusals_add(process, REFUSED_PERF, error);
        process->is_perf_refused = true;
    }
}

static void list_threads(struct sampled_process *process)
{
    struct sampler *const sampler = process->sampler;
    const uint32_t missed = tasks_list_threads(&process->tasks);
    sampler->missed_threads += process->listed_ns ? missed : 0;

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

static void tick_thread(struct sampled_thread *thread)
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

/* Code that is unloaded keeps its name until other code takes its place. */
static void add_jit_code(void *generated, const struct jit_code *code)
{
    if (code->name)
        generated_add(generated, code->address, code->size, code->name, code->time_ns);
}

static void tick_process(struct sampled_process *process, bool is_for_update)
{
    struct sampler *const sampler = process->sampler;
    const struct process_origin *const origin = process->origin;
    const bool is_reachable = origin->alive && origin->pid;
    const int64_t now_ns = sampler->now_ns = timebase_now();
    sampler->is_for_update = is_for_update;
    sampler->perf_shift_ns = now_ns - clock_read_ns(CLOCK_MONOTONIC) + sampler->namespace_shift_ns;
    if (origin->alive && !origin->pid)
        refusals_add(process, REFUSED_PID_NAMESPACE, ESRCH);
    struct generated_code *const generated = &process->space.generated;
    generated->has_lost_names |=
        jit_read(process->tasks.segment, &process->jit_cursor, add_jit_code, generated) > 0;

    const int64_t ticks_between_lists = (int64_t)MIN(
        map_count(&process->threads) / THREADS_LISTED_PER_TICK, MAX_TICKS_BETWEEN_LISTS);
    if (is_for_update || now_ns - process->listed_ns > ticks_between_lists * sampler->period_ns) {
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
            tick_thread(thread);
    }
    /* This comes last, since the samples in the rings were taken with the older mappings. */
    if (is_reachable)
        space_refresh(&process->space, now_ns, MAX_MAPS_AGE_NS);
}

static void recount_paths(void *sampler, const struct catalog *catalog)
{
    (void)catalog;
    stack_paths_recount(&((struct sampler *)sampler)->paths);
}

struct sampler *sampler_create(struct catalog *catalog)
{
    struct sampler *const sampler = xzalloc(1, sizeof *sampler);
    sampler->paths.catalog = catalog;
    sampler->namespace_shift_ns = clock_offsets_read().monotonic_ns;
    sampler->catalog_user = (struct catalog_user){sampler, samples_mark_paths, recount_paths};
    catalog_add_user(catalog, &sampler->catalog_user);
    return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    catalog_remove_user(sampler->paths.catalog, &sampler->catalog_user);
    problems_free(&sampler->problems);
    free(sampler);
}

void sampler_tick(struct sampler *sampler)
{
    if (!sampler->period_ns)
        return;
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        tick_process(process, false);
    sampler->due_ns = (timebase_now() / sampler->period_ns + 1) * sampler->period_ns;
}

int64_t sampler_due_ns(const struct sampler *sampler)
{
    return sampler->period_ns ? sampler->due_ns : INT64_MAX;
}

void sampler_set_rate(struct sampler *sampler, unsigned hz)
{
    const int64_t period_ns = hz ? NS_PER_SECOND / MIN(hz, SAMPLER_MAX_HZ) : 0;
    if (period_ns == sampler->period_ns)
        return;
    sampler_tick(sampler);
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        stop_process(process);
    sampler->period_ns = period_ns;
    sampler->first_update_ns = 0;
    sampler_tick(sampler);
}

void sampler_add(struct sampler *sampler, struct segment *segment)
{
    const struct process_origin *const origin = segment_origin(segment);
    const pid_t pid = origin->pid;
    const bool in_other_pid_namespace = tasks_are_in_other_pid_namespace(segment);
    struct sampled_process *const process =
        MAP_GET(struct sampled_process, &sampler->processes, segment);
    *process = (struct sampled_process){
        sampler, origin, .tasks = {.segment = segment},
        .space = {.pid = pid,
                  .inner_pid = in_other_pid_namespace && pid ? procfs_inner_id(pid, pid) : pid},
        .access = {.pid = pid, .in_other_pid_namespace = in_other_pid_namespace}};
    if (sampler->period_ns)
        tick_process(process, true);
}

void sampler_remove(struct sampler *sampler, struct segment *segment)
{
    struct sampled_process *const process =
        MAP_FIND(struct sampled_process, &sampler->processes, segment);
    if (!process)
        return;
    stop_process(process);
    vec_free(&process->tasks.threads);
    space_free(&process->space);
    map_free(&process->access.outer_tids);
    map_free(&process->sums);
    vec_free(&process->samples);
    map_remove(&sampler->processes, process);
}

static bool awaits_first_stack(const struct sampled_process *process)
{
    MAP_EACH (const struct sampled_thread, thread, &process->threads)
        if (thread->ring.page && !thread->last_stack && thread->tracker.state != RUN_ENDED)
            return true;
    return false;
}

/* A count of zero adds nothing. */
static void set_problem(struct sampler *sampler, enum problem_kind kind, uint64_t count,
                        const char *message)
{
    struct problem problem = {kind, count, xstrcopy(message)};
    problems_set(&sampler->problems, &problem);
    free(problem.message);
}

static void set_problems(const struct sampled_process *process)
{
    struct sampler *const sampler = process->sampler;
    set_problem(
        sampler, PROBLEM_STACKS_CUT, sampler->paths.too_deep,
        "Some stacks were too deep to take whole. Their inner functions are under " STACK_CUT
        ", and their time counts in full.");
    set_problem(
        sampler, PROBLEM_STACKS_CUT, sampler->paths.too_many,
        "There are more distinct stacks than itt-top keeps, so new ones end in " STACK_TOO_MANY
        ". Sample fewer processes, or for a shorter time.");
    set_problem(
        sampler, PROBLEM_STACKS_CUT, sampler->late_reads,
        "Some samples were lost because itt-top was late to take them, so stacks cover less time "
        "than passed. Give --stacks a lower rate, or itt-top more CPU.");
    if (sampler->missed_threads >= MIN_MISSED_THREADS)
        set_problem(
            sampler, PROBLEM_STACKS_MISSED, sampler->missed_threads,
            "Some threads or processes were too brief to sample. Their kind has stacks only from "
            "those that were alive at a tick, and may be undercounted. Give --stacks a higher "
            "rate.");
    set_problem(
        sampler, PROBLEM_STACKS_MISSED, sampler->rings_without_switches,
        "Some threads switch so often that their switches are not recorded, and their waits are "
        "estimated. Sampling still slows them by about 2 microseconds for each switch.");
    MAP_EACH (const void, problem, &process->space.problems)
        set_problem(sampler, PROBLEM_SYMBOLS_UNREAD, 1, map_key(problem));
    if (process->space.generated.is_full || process->space.generated.has_lost_names)
        set_problem(
            sampler, PROBLEM_STACKS_CUT, 1,
            "A process has more names of generated code than itt-top keeps. Some of it shows "
            "as " STACK_GENERATED ", or by the name of what was there before.");
}

void sampler_add_to_update(struct sampler *sampler, struct segment *segment, struct update *update)
{
    struct sampled_process *const process =
        MAP_GET(struct sampled_process, &sampler->processes, segment);
    struct process_access *const access = &process->access;
    blocked_fill_snapshot(access, &update->snapshot, sampler->paths.catalog);
    if (access->syscall_error || access->memory_error)
        refusals_add(process, REFUSED_HOLDERS,
                     access->syscall_error ? access->syscall_error : access->memory_error);

    if (sampler->period_ns) {
        tick_process(process, true);
        if (!sampler->first_update_ns)
            sampler->first_update_ns = sampler->now_ns;
        /* A report may have only this one update, so wait briefly for running threads' stacks. */
        while (awaits_first_stack(process) &&
               sampler->now_ns - sampler->first_update_ns < FIRST_STACKS_WAIT_NS) {
            nanosleep(&(struct timespec){.tv_nsec = 2 * NS_PER_MS}, NULL);
            sampler_tick(sampler);
        }
    }
    samples_move_to_update(process, update);
    stack_paths_request_gc(&sampler->paths, sampler->now_ns);
    set_problems(process);
}

const problem_list *sampler_problems(const struct sampler *sampler)
{
    return &sampler->problems;
}
