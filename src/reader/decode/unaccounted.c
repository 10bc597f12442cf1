/*
 * The collector splits a thread's time into running, ready and blocked only at a boundary: the
 * begin or end of a nested task. The time since the last boundary is unaccounted, yet it belongs to
 * the open tasks. This file splits it, by comparing the usage that the collector last stored with
 * /proc, or with the usage stored at exit. Time that neither covers stays unmeasured.
 */
#include "reader/decode/segment_state.h"

/* The kernel updates a running thread's CPU time at each timer tick, at 100 Hz or more. */
enum { LONGEST_TICK_NS = 10 * NS_PER_MS };

/* What the kernel had counted for a thread at one time. */
struct kernel_counts {
    int64_t time_ns;
    uint64_t cpu_ns, ready_ns, page_faults;
};

/* A thread's lifetime starts at its first ITT call, so its CPU and ready times start there too. */
static void set_thread_times(struct known_slot *slot, const struct kernel_counts *counts)
{
    struct thread_state *const state = &slot->state;
    const uint64_t cpu_ns = amount_subtract(counts->cpu_ns, seg_load(slot->shared->start_cpu_ns));
    state->cpu_ns = MAX(state->cpu_ns, (int64_t)MIN(cpu_ns, TIME_MAX));

    const uint64_t start_ready_ns = seg_load(slot->shared->start_ready_ns);
    if (counts->ready_ns != SEG_READY_UNKNOWN && start_ready_ns != SEG_READY_UNKNOWN) {
        const uint64_t ready_ns = amount_subtract(counts->ready_ns, start_ready_ns);
        state->knows_ready = true;
        state->ready_ns = CLAMP(ready_ns, state->ready_ns, TIME_MAX);
    }
}

/* Time counts as blocked if the thread did not run and is not known to have been ready. */
static struct unaccounted_time split_time_since_boundary(const struct segment *segment,
                                                         const struct known_slot *slot,
                                                         uint64_t boundary_ticks,
                                                         const struct kernel_counts *counts)
{
    struct unaccounted_time unaccounted = {.boundary_ticks = boundary_ticks,
                                           .until_ns = counts->time_ns};
    const int64_t length_ns = counts->time_ns - ticks_to_time(segment->ticks, boundary_ticks);
    if (length_ns < SEG_LONG_WAIT_NS)
        return unaccounted;

    const struct seg_usage *const usage = &slot->shared->usage;
    const int64_t passed_ns =
        counts->time_ns - ticks_to_time(segment->ticks, seg_load(usage->ticks));
    const uint64_t ran_ns = amount_subtract(counts->cpu_ns, seg_load(usage->cpu_ns));
    const uint64_t wait_ns =
        MIN(amount_subtract((uint64_t)MAX(passed_ns, 0), ran_ns), (uint64_t)length_ns);
    const uint64_t ready_ns = counts->ready_ns == SEG_READY_UNKNOWN
                                  ? 0
                                  : amount_subtract(counts->ready_ns, seg_load(usage->ready_ns));
    unaccounted.measures.ready_ns = MIN(ready_ns, wait_ns);
    unaccounted.measures.blocked_ns = wait_ns - unaccounted.measures.ready_ns;
    unaccounted.measures.page_faults =
        amount_subtract(counts->page_faults, seg_load(usage->page_faults));
    return unaccounted;
}

static bool has_slept(const struct segment *segment, const struct known_slot *slot)
{
    static const char field_name[] = "\nvoluntary_ctxt_switches:";
    bytes status =
        procfs_read(segment->process.pid, format_short("task/%d/status", slot->outer_tid).text);
    const char *const line = strstr(status.items, field_name);
    const bool slept = !line || strtoull(line + strlen(field_name), NULL, 10) !=
                                    seg_load(slot->shared->usage.sleeps);
    vec_free(&status);
    return slept;
}

/*
 * For a runnable thread, the kernel has not yet counted its current run (up to one timer tick) or
 * its current wait for a CPU. Neither must count as blocked time.
 */
static void correct_for_runnable_thread(const struct segment *segment,
                                        const struct known_slot *slot,
                                        struct unaccounted_time *unaccounted)
{
    union measures *const measures = &unaccounted->measures;
    const bool is_same = slot->unaccounted.boundary_ticks == unaccounted->boundary_ticks;
    const uint64_t slept_ns =
        is_same ? MIN(slot->unaccounted.measures.blocked_ns, measures->blocked_ns) : 0;
    measures->blocked_ns = MAX(amount_subtract(measures->blocked_ns, LONGEST_TICK_NS), slept_ns);
    if (measures->blocked_ns && !has_slept(segment, slot)) {
        measures->ready_ns += measures->blocked_ns;
        measures->blocked_ns = 0;
    }
}

void unaccounted_ask_kernel(const struct segment *segment, struct known_slot *slot,
                            const struct proc_stat *status)
{
    const uint64_t boundary_ticks = seg_load(slot->shared->boundary_ticks);
    const int64_t now_ns = timebase_now();
    struct schedstat stat = procfs_schedstat(segment->process.pid, slot->outer_tid);
    if (!stat.timeslices)
        stat =
            (struct schedstat){.cpu_ns = (uint64_t)status->cpu_ns, .ready_ns = SEG_READY_UNKNOWN};

    const struct kernel_counts counts = {now_ns, stat.cpu_ns, stat.ready_ns, status->page_faults};
    set_thread_times(slot, &counts);

    /* A thread that is still asleep only gains blocked time. Recomputing would add jitter. */
    if (status->state != 'R' && status->state == slot->unaccounted.kernel_state &&
        stat.cpu_ns == slot->unaccounted.cpu_ns && stat.ready_ns != SEG_READY_UNKNOWN &&
        boundary_ticks == slot->unaccounted.boundary_ticks)
        return;
    struct unaccounted_time unaccounted =
        split_time_since_boundary(segment, slot, boundary_ticks, &counts);
    unaccounted.cpu_ns = stat.cpu_ns;
    unaccounted.kernel_state = status->state;
    if (status->state == 'R')
        correct_for_runnable_thread(segment, slot, &unaccounted);
    slot->unaccounted = unaccounted;
}

void unaccounted_read_exit(const struct segment *segment, struct known_slot *slot)
{
    const struct seg_slot *const shared = slot->shared;
    const uint64_t cpu_ns = seg_load(shared->cpu_ns);
    if (!cpu_ns)
        return;
    const struct kernel_counts counts = {ticks_to_time(segment->ticks, seg_load(shared->cpu_ticks)),
                                         cpu_ns, seg_load(shared->ready_ns), 0};
    set_thread_times(slot, &counts);
    struct unaccounted_time unaccounted =
        split_time_since_boundary(segment, slot, seg_load(shared->boundary_ticks), &counts);
    /* The collector stores no page faults at exit, so we keep the count that we last read. */
    if (unaccounted.boundary_ticks == slot->unaccounted.boundary_ticks)
        unaccounted.measures.page_faults = slot->unaccounted.measures.page_faults;
    slot->unaccounted = unaccounted;
}

static void add_to_tasks(const struct segment *segment, const struct unaccounted_time *unaccounted,
                         uint64_t unknown_ns, open_tasks *tasks, struct task_range range)
{
    for (size_t i = range.first; i < range.first + range.count; i++) {
        struct open_task *const task = &tasks->items[i];
        struct totals totals = {.measures = task->measures};
        measures_convert(&totals.measures, segment, task->path,
                         amount_subtract(task->age_ns, unknown_ns));
        if (is_measured(segment, task->path))
            totals_add(&totals, &(struct totals){.measures = unaccounted->measures});
        task->measures = totals.measures;
    }
}

/* Whether the TSC may have counted through a suspend since the thread's last boundary. */
static bool was_suspended(const struct segment *segment, const struct known_slot *slot,
                          int64_t end_ns)
{
    return segment->mapping.header->identity.clock == SEG_CLOCK_TSC &&
           end_ns - ticks_to_time(segment->ticks, slot->unaccounted.boundary_ticks) >
               MIN_SUSPEND_NS &&
           clock_suspended_ns(segment->viewer_offsets) - MIN_SUSPEND_NS >
               seg_load(slot->shared->usage.suspended_ns);
}

static void charge_open_tasks(const struct segment *segment, struct known_slot *slot,
                              struct snapshot *snapshot)
{
    struct unaccounted_time *const unaccounted = &slot->unaccounted;
    const int64_t end_ns = slot->state.end_ns ? slot->state.end_ns : snapshot->until_ns;
    const int64_t known_ns =
        MAX(unaccounted->until_ns, ticks_to_time(segment->ticks, unaccounted->boundary_ticks));
    uint64_t unknown_ns = (uint64_t)MAX(end_ns - known_ns, 0);

    /* For the duration of the poll itself, a thread is assumed to stay in the state that we saw. */
    if (slot->state.kernel_state) {
        if (unaccounted->kernel_state && unaccounted->kernel_state != 'R')
            unaccounted->measures.blocked_ns += unknown_ns;
        unaccounted->until_ns = MAX(end_ns, known_ns);
        unknown_ns = 0;
    } else if (unknown_ns < SEG_LONG_WAIT_NS) {
        unknown_ns = 0;
    }
    if (slot->stack.count && was_suspended(segment, slot, end_ns)) {
        unaccounted->measures = (union measures){0};
        unknown_ns = TIME_MAX;
    }
    add_to_tasks(segment, unaccounted, unknown_ns, &snapshot->open, slot->stack);
    add_to_tasks(segment, unaccounted, unknown_ns, &snapshot->open_facets, slot->stack_groups);
}

static void set_ages(open_tasks *tasks, int64_t until_ns)
{
    VEC_EACH (task, tasks)
        if (!task->stopped)
            task->age_ns = (uint64_t)MAX(until_ns - task->begin_ns, 0);
}

void unaccounted_charge(struct segment *segment, struct snapshot *snapshot)
{
    set_ages(&snapshot->open, snapshot->until_ns);
    set_ages(&snapshot->open_facets, snapshot->until_ns);
    VEC_EACH (slot, &segment->slots)
        charge_open_tasks(segment, slot, snapshot);
}
