/* Works out how a thread has spent the time since its last boundary, for its open tasks. */
#include "reader/decode/state.h"

/* The kernel brings a running thread's CPU time up to date at each timer tick, at 100 Hz or more.
 */
enum { LONGEST_TICK_NS = 10 * NS_PER_MS };

/* What the kernel had counted for a thread at one time. */
struct counts {
    int64_t time_ns;
    uint64_t cpu_ns, ready_ns, page_faults;
};

/* A thread's lifetime counts from its first call, so its times must too. */
static void set_thread_times(struct slot *slot, const struct counts *counts)
{
    struct thread_state *const state = &slot->state;
    const uint64_t cpu_ns = amount_subtract(counts->cpu_ns, seg_load(slot->shared->start_cpu_ns));
    state->cpu_ns = MAX(state->cpu_ns, (int64_t)MIN(cpu_ns, TIME_MAX));

    const uint64_t start_ready_ns = seg_load(slot->shared->start_ready_ns);
    if (counts->ready_ns != SEG_UNKNOWN && start_ready_ns != SEG_UNKNOWN) {
        const uint64_t ready_ns = amount_subtract(counts->ready_ns, start_ready_ns);
        state->knows_ready = true;
        state->ready_ns = CLAMP(ready_ns, state->ready_ns, TIME_MAX);
    }
}

/* Time that the thread neither ran nor is known to have been ready for counts as blocked. */
static struct tail tail_until(const struct segment *segment, const struct slot *slot,
                              uint64_t boundary_ticks, const struct counts *counts)
{
    struct tail tail = {.boundary_ticks = boundary_ticks, .until_ns = counts->time_ns};
    const int64_t length_ns = counts->time_ns - line_time(segment->ticks, boundary_ticks);
    if (length_ns < SEG_LONG_WAIT_NS)
        return tail;

    const struct seg_usage *const reading = &slot->shared->reading;
    const int64_t passed_ns = counts->time_ns - line_time(segment->ticks, seg_load(reading->ticks));
    const uint64_t ran_ns = amount_subtract(counts->cpu_ns, seg_load(reading->cpu_ns));
    const uint64_t wait_ns =
        MIN(amount_subtract((uint64_t)MAX(passed_ns, 0), ran_ns), (uint64_t)length_ns);
    const uint64_t ready_ns = counts->ready_ns == SEG_UNKNOWN
                                  ? 0
                                  : amount_subtract(counts->ready_ns, seg_load(reading->ready_ns));
    tail.measures.ready_ns = MIN(ready_ns, wait_ns);
    tail.measures.blocked_ns = wait_ns - tail.measures.ready_ns;
    tail.measures.page_faults =
        amount_subtract(counts->page_faults, seg_load(reading->page_faults));
    return tail;
}

static bool has_slept(const struct segment *segment, const struct slot *slot)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    bytes status =
        procfs_read(segment->lineage.pid, format_word("task/%d/status", slot->outer_tid).text);
    const char *const line = strstr(status.items, label);
    const bool slept =
        !line || strtoull(line + strlen(label), NULL, 10) != seg_load(slot->shared->reading.sleeps);
    vec_free(&status);
    return slept;
}

/*
 * The kernel's counts leave out what a runnable thread is doing now: running, for up to a tick, or
 * waiting for a CPU, for any time. Neither may pass for sleep.
 */
static void allow_for_runnable(const struct segment *segment, const struct slot *slot,
                               struct tail *tail)
{
    union measures *const measures = &tail->measures;
    const bool is_same = slot->tail.boundary_ticks == tail->boundary_ticks;
    const uint64_t slept_ns =
        is_same ? MIN(slot->tail.measures.blocked_ns, measures->blocked_ns) : 0;
    measures->blocked_ns = MAX(amount_subtract(measures->blocked_ns, LONGEST_TICK_NS), slept_ns);
    if (measures->blocked_ns && !has_slept(segment, slot)) {
        measures->ready_ns += measures->blocked_ns;
        measures->blocked_ns = 0;
    }
}

void tail_ask_kernel(const struct segment *segment, struct slot *slot,
                     const struct task_status *status)
{
    const uint64_t boundary_ticks = seg_load(slot->shared->boundary_ticks);
    const int64_t now_ns = timebase_now();
    char line[64];
    struct schedstat stat;
    if (thread_files_read(segment->lineage.pid, slot->outer_tid, THREAD_FILE_SCHEDSTAT, line,
                          sizeof line) != 0 ||
        !schedstat_parse(line, &stat))
        stat = (struct schedstat){.cpu_ns = (uint64_t)status->cpu_ns, .ready_ns = SEG_UNKNOWN};

    const struct counts counts = {now_ns, stat.cpu_ns, stat.ready_ns, status->page_faults};
    set_thread_times(slot, &counts);

    /* A thread that has slept on only gains blocked time. Working it out again would add jitter. */
    if (status->state != 'R' && status->state == slot->tail.kernel_state &&
        stat.cpu_ns == slot->tail.cpu_ns && stat.ready_ns != SEG_UNKNOWN &&
        boundary_ticks == slot->tail.boundary_ticks)
        return;
    struct tail tail = tail_until(segment, slot, boundary_ticks, &counts);
    tail.cpu_ns = stat.cpu_ns;
    tail.kernel_state = status->state;
    if (status->state == 'R')
        allow_for_runnable(segment, slot, &tail);
    slot->tail = tail;
}

void tail_read_exit(const struct segment *segment, struct slot *slot)
{
    const struct seg_slot *const shared = slot->shared;
    const uint64_t cpu_ns = seg_load(shared->cpu_ns);
    if (!cpu_ns)
        return;
    const struct counts counts = {line_time(segment->ticks, seg_load(shared->cpu_ticks)), cpu_ns,
                                  seg_load(shared->ready_ns), 0};
    set_thread_times(slot, &counts);
    struct tail tail = tail_until(segment, slot, seg_load(shared->boundary_ticks), &counts);
    /* The exit has no count of page faults, so the last that we saw stands. */
    if (tail.boundary_ticks == slot->tail.boundary_ticks)
        tail.measures.page_faults = slot->tail.measures.page_faults;
    slot->tail = tail;
}

static void add_tail(const struct segment *segment, const struct tail *tail, uint64_t unknown_ns,
                     open_tasks *tasks, struct range range)
{
    for (size_t i = range.first; i < range.first + range.count; i++) {
        struct open_task *const task = &tasks->items[i];
        struct totals totals = {.measures = task->measures};
        measures_convert(&totals.measures, segment, task->path,
                         amount_subtract(task->age_ns, unknown_ns));
        if (is_measured(segment, task->path))
            totals_add(&totals, &(struct totals){.measures = tail->measures});
        task->measures = totals.measures;
    }
}

/* Whether the TSC may have counted through a suspend since the thread's last boundary. */
static bool was_suspended(const struct segment *segment, const struct slot *slot, int64_t end_ns)
{
    static struct clock_offsets offsets;
    static bool has_offsets;
    if (!has_offsets)
        offsets = clock_offsets_read();
    has_offsets = true;
    return segment->mapping.header->identity.clock == SEG_CLOCK_TSC &&
           end_ns - line_time(segment->ticks, slot->tail.boundary_ticks) > MIN_SUSPEND_NS &&
           clock_suspended_ns(offsets) - MIN_SUSPEND_NS >
               seg_load(slot->shared->reading.suspended_ns);
}

void tail_complete(struct segment *segment, struct slot *slot, struct snapshot *snapshot)
{
    struct tail *const tail = &slot->tail;
    const int64_t end_ns = slot->state.end_ns ? slot->state.end_ns : snapshot->until_ns;
    const int64_t known_ns = MAX(tail->until_ns, line_time(segment->ticks, tail->boundary_ticks));
    uint64_t unknown_ns = (uint64_t)MAX(end_ns - known_ns, 0);

    /* The poll itself takes time, for which a thread that it saw is taken to go on as it was. */
    if (slot->state.kernel_state) {
        if (tail->kernel_state && tail->kernel_state != 'R')
            tail->measures.blocked_ns += unknown_ns;
        tail->until_ns = MAX(end_ns, known_ns);
        unknown_ns = 0;
    } else if (unknown_ns < SEG_LONG_WAIT_NS) {
        unknown_ns = 0;
    }
    if (slot->stack.count && was_suspended(segment, slot, end_ns)) {
        tail->measures = (union measures){0};
        unknown_ns = TIME_MAX;
    }
    add_tail(segment, tail, unknown_ns, &snapshot->open, slot->stack);
    add_tail(segment, tail, unknown_ns, &snapshot->open_facets, slot->stack_groups);
}
