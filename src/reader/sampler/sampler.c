#include "reader/sampler/sampler.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "reader/sampler/probes.h"
#include "reader/sampler/python_samples.h"
#include "reader/sampler/refusals.h"
#include "reader/sampler/samples.h"
#include "reader/sampler/thread_list.h"
#include "reader/sampler/wait_objects.h"
#include "reader/system/timebase.h"

enum {
    MAX_MAPS_AGE_NS = 1000 * NS_PER_MS,
    FIRST_STACKS_WAIT_NS = 250 * NS_PER_MS,
    MIN_MISSED_THREADS = 10, /* fewer unsampled threads are not worth a warning */
    MIN_UNREAD_PYTHON = 50,  /* nor are so few unread stacks, beyond one in twenty */
};

/* Code that is unloaded keeps its name until other code takes its place. */
static void add_jit_code(void *generated, const struct jit_code *code)
{
    if (code->name)
        generated_add(generated, code->address, code->size, code->name, code->time_ns);
}

static bool is_current(const struct sampled_process *process)
{
    struct sampled_process *const *const current =
        MAP_FIND(struct sampled_process *, &process->sampler->by_pid, process->access.pid);
    return current && *current == process;
}

/* Takes the entry out of `by_pid`. Returns whether it was there. */
static bool retire(const struct sampled_process *process)
{
    struct map *const by_pid = &process->sampler->by_pid;
    if (!is_current(process))
        return false;
    map_remove(by_pid, MAP_FIND(void, by_pid, process->access.pid));
    return true;
}

static struct sampled_process *add_process(struct sampler *sampler, pid_t pid, int64_t begin_ns)
{
    const pid_t inner_pid = pid ? procfs_inner_id(pid, pid) : 0;
    const uint64_t number = sampler->processes_added++;
    struct sampled_process *const process =
        MAP_GET(struct sampled_process, &sampler->processes, number);
    *process = (struct sampled_process){
        .sampler = sampler,
        .rows = {.pid = pid, .begin_ns = begin_ns},
        .space = {.pid = pid, .inner_pid = inner_pid ? inner_pid : pid},
        .access = {.pid = pid, .in_other_pid_namespace = inner_pid && inner_pid != pid}};
    return process;
}

static struct sampled_process *add_unmarked(struct sampler *sampler, pid_t pid, bool from_now)
{
    struct unmarked_process unmarked;
    if (!unmarked_open(&unmarked, pid, from_now))
        return NULL;
    struct sampled_process *const process = add_process(sampler, pid, unmarked.identity.begin_ns);
    process->unmarked = unmarked;
    process->origin = &process->unmarked.origin;
    process->is_target = true;
    return *MAP_GET(struct sampled_process *, &sampler->by_pid, pid) = process;
}

static bool has_living_thread(const struct sampled_process *process)
{
    MAP_EACH (const struct sampled_thread, thread, &process->threads)
        if (thread->tracker.state != RUN_ENDED)
            return true;
    return false;
}

static void tick_process(struct sampled_process *process, bool is_for_update)
{
    struct sampler *const sampler = process->sampler;
    const struct process_origin *const origin = process->origin;
    struct segment *const segment = process->tasks.segment;
    /* If a process outlives its segment, the program that it now runs gets an entry of its own. */
    if ((!origin->alive || process->has_left_segment) && retire(process) && segment &&
        process->is_target)
        add_unmarked(sampler, origin->pid, true);

    const bool is_reachable = is_current(process);
    const int64_t now_ns = sampler->now_ns = timebase_now();
    sampler->is_for_update = is_for_update || !process->listed_ns;
    sampler->perf_shift_ns = now_ns - clock_read_ns(CLOCK_MONOTONIC) + sampler->namespace_shift_ns;
    if (origin->alive && !origin->pid)
        refusals_add(process, REFUSED_PID_NAMESPACE, ESRCH);
    struct generated_code *const generated = &process->space.generated;
    if (segment)
        generated->has_lost_names |=
            jit_read(segment, &process->jit_cursor, add_jit_code, generated) > 0;

    const bool is_new = !process->listed_ns;
    if (is_reachable && is_new)
        space_refresh(&process->space, now_ns, 0);
    sampler->missed_threads += !origin->alive && !process->listed_ns;
    thread_list_tick(process, is_reachable);
    if (!segment && has_living_thread(process))
        unmarked_tick(&process->unmarked, now_ns);
    /*
     * This comes last, since the samples in the rings were taken with the older mappings. A process
     * that is starting may have loaded libraries before its rings were there to record that.
     */
    if (is_reachable)
        space_refresh(&process->space, now_ns, is_new ? -1 : MAX_MAPS_AGE_NS);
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
    while (map_count(&sampler->processes))
        sampler_remove(map_first(&sampler->processes));
    catalog_remove_user(sampler->paths.catalog, &sampler->catalog_user);
    interrupter_stop(&sampler->interrupter);
    space_free(&sampler->own_space);
    problems_free(&sampler->problems);
    wait_caches_free(&sampler->wait_caches);
    if (sampler->wake_fd > 0)
        close(sampler->wake_fd);
    free(sampler);
}

void sampler_preload(struct sampler *sampler)
{
    struct address_space *const space = &sampler->own_space;
    const int64_t now_ns = timebase_now();
    space->pid = space->inner_pid = getpid();
    space_refresh(space, now_ns, 0);
    space_find_code(space, (uintptr_t)gnu_get_libc_version, now_ns);
    space_find_code(space, _r_debug.r_brk, now_ns);
}

void sampler_tick(struct sampler *sampler)
{
    if (!sampler->period_ns)
        return;
    const pid_t newest_id = procfs_newest_id();
    if (!newest_id || newest_id != sampler->newest_id)
        sampler->newest_id_ns = timebase_now();
    sampler->newest_id = newest_id;
    /* A build can end thousands of processes between two updates, and those need no more ticks. */
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        if (map_count(&process->threads) || !process->listed_ns || process->has_left_segment)
            tick_process(process, false);
    probes_take(sampler);
    sampler->due_ns = (timebase_now() / sampler->period_ns + 1) * sampler->period_ns;
}

int sampler_wake_fd(const struct sampler *sampler)
{
    return sampler->wake_fd ? sampler->wake_fd : -1;
}

void sampler_wake(struct sampler *sampler)
{
    if (sampler->wake_fd <= 0)
        return;
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        if (python_is_readable(process))
            MAP_EACH (struct sampled_thread, thread, &process->threads)
                python_follow_ring(thread);
    /* Polling takes the event of a sample, but that of a thread's exit stays until it is read. */
    struct epoll_event events[16];
    epoll_wait(sampler->wake_fd, events, LENGTH(events), 0);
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
        thread_list_clear(process);
    sampler->period_ns = period_ns;
    sampler_tick(sampler);
}

static void remove_problems(struct sampler *sampler, enum problem_kind kind)
{
    for (size_t i = sampler->problems.count; i-- > 0;) {
        const struct problem *const problem = &sampler->problems.items[i];
        if (problem->kind == kind) {
            free(problem->message);
            vec_remove(&sampler->problems, i, 1);
        }
    }
}

void sampler_back_off(struct sampler *sampler, unsigned hz)
{
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        tick_process(process, true);
    sampler->period_ns = NS_PER_SECOND / hz;
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        thread_list_change_period(process);
    /* The next update brings back any other problem of this kind. */
    remove_problems(sampler, PROBLEM_STACKS_REDUCED);
    if (hz < SAMPLER_USUAL_HZ)
        vec_push(
            &sampler->problems,
            (struct problem){
                PROBLEM_STACKS_REDUCED, 1,
                xprintf(
                    "Sampling at %u Hz, to keep itt-top under 5%% of a core. --stacks keeps %d Hz.",
                    hz, SAMPLER_USUAL_HZ)});
}

pid_t sampler_prepare_interrupts(struct sampler *sampler)
{
    if (!perf_is_allowed())
        interrupter_start(&sampler->interrupter);
    return sampler->interrupter.pid;
}

bool sampler_can_interrupt(const struct sampler *sampler)
{
    return sampler->interrupter.pid && sampler->refusals & 1U << REFUSED_PERF;
}

/* This withdraws every refusal of stacks. Those that still apply come back when they recur. */
void sampler_use_interrupts(struct sampler *sampler)
{
    sampler->interrupts = sampler->interrupter.pid != 0;
    sampler->refusals &= 1U << REFUSED_HOLDERS;
    remove_problems(sampler, PROBLEM_STACKS_REFUSED);
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        thread_list_clear(process);
}

struct sampled_process *sampler_add(struct sampler *sampler, struct segment *segment)
{
    const struct process_origin *const origin = segment_origin(segment);
    struct sampled_process **const known =
        MAP_FIND(struct sampled_process *, &sampler->by_pid, origin->pid);
    struct sampled_process *process = known ? *known : NULL;
    if (process && !process->tasks.segment &&
        process->origin->start_boot_ns <= origin->start_boot_ns) {
        const struct unmarked_process *const unmarked = &process->unmarked;
        segment_continue(segment, &unmarked->identity, unmarked->was_polled,
                         unmarked->start_cpu_ns);
    } else {
        process = add_process(sampler, origin->pid, timebase_from_boot(origin->start_boot_ns));
        if (origin->alive && origin->pid)
            *MAP_GET(struct sampled_process *, &sampler->by_pid, origin->pid) = process;
    }
    process->origin = origin;
    process->tasks.segment = segment;
    process->access.in_other_pid_namespace = tasks_are_in_other_pid_namespace(segment);
    if (sampler->period_ns && !process->listed_ns)
        tick_process(process, true);
    return process;
}

void sampler_add_target(struct sampler *sampler, pid_t pid)
{
    struct sampled_process **const known =
        MAP_FIND(struct sampled_process *, &sampler->by_pid, pid);
    if (known)
        (*known)->is_target = true;
    else if (sampler->period_ns)
        add_unmarked(sampler, pid, false);
}

void sampler_remove(struct sampled_process *process)
{
    retire(process);
    thread_list_clear(process);
    unmarked_close(&process->unmarked);
    map_free(&process->rows.by_key);
    vec_free(&process->tasks.threads);
    python_free_process(process);
    space_free(&process->space);
    map_free(&process->access.outer_tids);
    map_free(&process->access.read_waits);
    map_free(&process->sums);
    process_waits_free(&process->waits);
    vec_free(&process->samples);
    map_remove(&process->sampler->processes, process);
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
    set_problem(sampler, PROBLEM_STACKS_REDUCED, sampler->has_switching_threads,
                "Threads that switch very often are sampled lightly, so as not to slow them. Their "
                "time counts in full, but few of their short waits have stacks.");
    if (sampler->unread_python_stacks >= MIN_UNREAD_PYTHON + sampler->python_stacks / 20)
        set_problem(
            sampler, PROBLEM_STACKS_MISSED, sampler->unread_python_stacks,
            "Some Python frames had changed before they could be read, so their samples are "
            "under " STACK_PYTHON_UNREAD ". Give itt-top more CPU.");
    if (python_problem(process))
        set_problem(sampler, PROBLEM_SYMBOLS_UNREAD, 1, python_problem(process));
    MAP_EACH (const void, problem, &process->space.problems)
        set_problem(sampler, PROBLEM_SYMBOLS_UNREAD, 1, map_key(problem));
    if (process->space.generated.is_full || process->space.generated.has_lost_names)
        set_problem(
            sampler, PROBLEM_STACKS_CUT, 1,
            "A process has more names of generated code than itt-top keeps. Some of it shows "
            "as " STACK_GENERATED ", or by the name of what was there before.");
}

/* A segment's poll has just read its threads from /proc. Those that slept need no second look. */
static void find_sleeping_threads(struct sampled_process *process, const struct snapshot *snapshot)
{
    MAP_EACH (struct sampled_thread, thread, &process->threads) {
        const struct thread_state *const state =
            thread->row->serial ? snapshot_thread(snapshot, thread->row->serial) : NULL;
        const bool is_asleep = state && state->kernel_state == 'S' && state->knows_ready;
        thread->is_known_asleep = is_asleep && state->cpu_ns == thread->snapshot_cpu_ns &&
                                  thread->sleep.calls && !thread->ring.page;
        thread->snapshot_cpu_ns = is_asleep ? state->cpu_ns : -1;
    }
}

void sampler_add_to_update(struct sampled_process *process, struct update *update)
{
    struct sampler *const sampler = process->sampler;
    map_free(&process->access.read_waits);
    if (sampler->period_ns) {
        find_sleeping_threads(process, &update->snapshot);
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
    python_name_threads(process);
    thread_rows_fill(&process->rows, update);
    struct process_access *const access = &process->access;
    blocked_fill_snapshot(access, &update->snapshot, sampler->paths.catalog);
    if (!sampler->period_ns)
        wait_objects_fill_snapshot(process, &update->snapshot);
    if (access->syscall_error || access->memory_error)
        refusals_add(process, REFUSED_HOLDERS,
                     access->syscall_error ? access->syscall_error : access->memory_error);
    samples_move_to_update(process, update);
    stack_paths_request_gc(&sampler->paths, sampler->now_ns);
    set_problems(process);
}

size_t sampler_poll_unmarked(struct sampler *sampler, int64_t time_ns, const struct sink *sink)
{
    struct update update = {0};
    size_t alive = 0;
    for (struct sampled_process *process = map_first(&sampler->processes), *next; process;
         process = next) {
        next = map_next(process);
        if (process->tasks.segment)
            continue;
        unmarked_poll(&process->unmarked, time_ns, &update);
        sampler_add_to_update(process, &update);
        /* It has no threads if it ended just as it was found. */
        if (map_count(&process->rows.by_key) || process->origin->alive)
            sink->update(sink->context, &update);
        update_clear(&update);
        if (process->origin->alive)
            alive++;
        else
            sampler_remove(process);
    }
    update_free(&update);
    return alive;
}

const problem_list *sampler_problems(const struct sampler *sampler)
{
    return &sampler->problems;
}
