#include "reader/sampler/sampled_thread.h"

#include <sched.h>

#include "reader/sampler/probes.h"
#include "reader/sampler/python_samples.h"
#include "reader/sampler/samples.h"
#include "reader/sampler/wait_objects.h"
#include "reader/sampler/wakeups.h"
#include "reader/system/timebase.h"

enum {
    /* A sleeping thread is checked again after the time that it has slept, divided by this. */
    CHECK_DIVISOR = 16,
    MAX_CHECK_GAP_NS = 500 * NS_PER_MS,
    /* In a process with many threads, the gap doubles up to this much for each of them. */
    CHECK_GAP_PER_THREAD_NS = 2 * NS_PER_MS,
    MAX_CROWDED_CHECK_GAP_NS = 1500 * NS_PER_MS,
    /* After this many periods asleep, a thread is visited only every few ticks. */
    LONG_SLEEP_PERIODS = 32,
    VISIT_GAP_PERIODS = 4,
    /* A poll that is later than this had to wait for a CPU, perhaps until the thread slept. */
    MAX_POLL_DELAY_NS = NS_PER_MS,
    /* A polled thread that is ready was preempted or yielded, unless it slept this recently. */
    RECENT_SLEEP_NS = 200 * NS_PER_MS,
    /* A late poll makes up for no more than this, since the viewer may have been stopped. */
    MAX_CATCH_UP_NS = 2000 * NS_PER_MS,
};

static struct schedstat read_schedstat(const struct sampled_thread *thread)
{
    return procfs_schedstat(thread->process->access.pid, thread->tid);
}

static void set_state(struct sampled_thread *thread, enum run_state state)
{
    thread->tracker.state = state;
    thread->sleep = (struct sampled_sleep){0};
}

static int64_t check_gap_ns(const struct sampled_thread *thread, int64_t slept_ns)
{
    const int64_t threads = (int64_t)map_count(&thread->process->threads);
    const int64_t crowded_ns = MIN(threads * CHECK_GAP_PER_THREAD_NS, MAX_CROWDED_CHECK_GAP_NS);
    return MAX(MIN(slept_ns / CHECK_DIVISOR, MAX_CHECK_GAP_NS), MIN(slept_ns, crowded_ns));
}

/* Asks the kernel whether the thread is blocked, and takes its stack if the sleep is a new one. */
static enum wait_state check_sleep(struct sampled_thread *thread)
{
    struct sampled_sleep *const sleep = &thread->sleep;
    const int64_t now_ns = thread->process->sampler->now_ns;
    const struct thread_wait wait = thread->is_known_asleep && sleep->calls
                                        ? sleep->wait
                                        : blocked_read_wait(&thread->process->access, thread->tid);
    if (wait.state != WAIT_BLOCKED)
        return wait.state;
    sleep->wait = wait;
    if (thread->process->sampler->is_for_update)
        *MAP_GET(struct thread_wait, &thread->process->access.read_waits, thread->tid) = wait;

    thread->tracker.state = RUN_BLOCKED;
    wakeups_note_sleep(thread, now_ns - thread->tracker.period_ns);
    if (!sleep->calls) {
        sleep->calls = samples_blocked_stack(thread, &wait, &sleep->task);
        sleep->seen_ns = now_ns;
    }
    samples_of_task(thread, sleep->task)->asleep_ns = now_ns;
    if (!sleep->calls)
        return WAIT_BLOCKED;
    wait_objects_add_to_sleep(thread, &wait);
    thread->last_stack = sleep->stack;

    /* Switch records show when a sleep ends, so then only a holder needs frequent checks. */
    const bool can_change = !thread->ring.page || wait_is_for_lock(stack_wait(sleep->stack));
    const int64_t slept_ns = now_ns - sleep->seen_ns;
    sleep->next_check_ns = now_ns + (can_change ? check_gap_ns(thread, slept_ns) : slept_ns);
    return WAIT_BLOCKED;
}

/* Counts the samples up to a time. The thread's state has not changed until then. */
static void advance(struct sampled_thread *thread, int64_t time_ns)
{
    const enum run_state state = thread->tracker.state;
    for (int64_t sample_ns; tracker_advance(&thread->tracker, time_ns, &sample_ns);) {
        if (state == RUN_READY)
            thread->schedstat.ready_ns += (uint64_t)thread->tracker.period_ns;
        if (thread->sleep.stack)
            samples_add(thread, thread->sleep.stack, state, sample_ns);
        else if (state == RUN_BLOCKED || thread->sleep.is_woken)
            samples_add_without_stack(thread, tasks_find(&thread->id, sample_ns), state, sample_ns);
        else if (state == RUN_READY)
            samples_add_preempted(thread, tasks_find(&thread->id, sample_ns), sample_ns);
        else if (!thread->ring.includes_kernel)
            samples_add_in_kernel(thread, tasks_find(&thread->id, sample_ns), sample_ns);
    }
}

static void track_context_switch(struct sampled_thread *thread, enum ring_event event,
                                 int64_t time_ns)
{
    if (event == RING_LOST)
        set_state(thread, RUN_UNKNOWN);
    advance(thread, time_ns);
    if (event != RING_LOST)
        set_state(thread, event == RING_PREEMPTED ? RUN_READY
                          : event == RING_BLOCKED ? RUN_BLOCKED
                                                  : RUN_ON_CPU);
    if (event == RING_SAMPLE || event == RING_LOST)
        thread->tracker.ran_ns = 0;
    if (event == RING_BLOCKED)
        wakeups_note_sleep(thread, time_ns);
    else if (event == RING_SWITCHED_IN)
        wakeups_note_wakeup(thread, time_ns, time_ns);
    thread->switches.count += event == RING_SWITCHED_IN;
}

/* An exec ends the entry of a process with a segment. One without a segment keeps its entry. */
static void note_exec(struct sampled_thread *thread, int64_t time_ns)
{
    struct sampled_process *const process = thread->process;
    process->unmarked.has_old_argv = true;
    python_free_process(process);
    if (process->tasks.segment && time_ns > timebase_from_boot(process->origin->start_boot_ns)) {
        process->has_left_segment = true;
        set_state(thread, RUN_ENDED);
    }
}

static void take_record(struct sampled_thread *thread, const struct perf_record *record)
{
    struct sampler *const sampler = thread->process->sampler;
    const int64_t time_ns = record->time_ns + sampler->perf_shift_ns;
    thread->cpu = record->cpu;
    track_context_switch(thread, record->event, time_ns);

    if (record->event == RING_SAMPLE)
        thread->first_sample_ns = 0;
    if (record->event == RING_SAMPLE || record->event == RING_PAGE_FAULT)
        samples_add_record(thread, record, time_ns);
    else if (record->event == RING_MMAP)
        space_add_mmap(&thread->process->space, record->mmap, time_ns);
    else if (record->event == RING_EXEC)
        note_exec(thread, time_ns);
    else if (record->event == RING_EXIT)
        set_state(thread, RUN_ENDED);
    sampler->late_reads += record->event == RING_LOST;
}

void sampled_thread_read_ring(struct sampled_thread *thread, int64_t until_ns)
{
    bool was_full = false;
    for (struct perf_record record; thread->tracker.state != RUN_ENDED;) {
        was_full |= thread->ring.page && perf_is_full(&thread->ring);
        if (perf_next(&thread->ring, until_ns, &record)) {
            take_record(thread, &record);
            continue;
        }
        /* A full ring may have dropped the thread's latest switch. */
        if (was_full && !perf_has_records(&thread->ring))
            set_state(thread, RUN_UNKNOWN);
        return;
    }
}

/* The time limit ends this even if the thread makes records faster than we take them. */
static void read_whole_ring(struct sampled_thread *thread)
{
    const struct sampler *const sampler = thread->process->sampler;
    sampled_thread_read_ring(thread, sampler->now_ns + sampler->period_ns - sampler->perf_shift_ns);
}

/*
 * Nothing records when a thread was woken, and it often waits for the very CPU that we have taken.
 * So the tick that is just due counts as ready only if the thread's schedstat confirms that.
 */
static void note_wakeup(struct sampled_thread *thread)
{
    const struct sampler *const sampler = thread->process->sampler;
    const bool is_confirmed = read_schedstat(thread).ready_ns >
                              thread->schedstat.ready_ns + (uint64_t)sampler->period_ns / 2;
    advance(thread, sampler->now_ns - (is_confirmed ? sampler->period_ns : 0));
    thread->tracker.state = RUN_READY;
    thread->sleep.is_woken = true;
}

static void sample_with_switches(struct sampled_thread *thread)
{
    struct state_tracker *const tracker = &thread->tracker;
    const int64_t now_ns = thread->process->sampler->now_ns;
    /*
     * We come a little after the tick, when a short sleep may be over and its stack gone. So the
     * tick's sample is taken now instead. On the thread's own CPU that would be biased, since the
     * thread then decides when we run.
     */
    if (thread->cpu != sched_getcpu())
        tracker->stop_before_tick = now_ns / tracker->period_ns;
    read_whole_ring(thread);
    if (tracker->state == RUN_UNKNOWN)
        advance(thread, now_ns);

    const bool may_sleep = tracker->state == RUN_UNKNOWN || tracker->state == RUN_BLOCKED;
    const bool is_runnable = may_sleep && now_ns >= thread->sleep.next_check_ns &&
                             check_sleep(thread) == WAIT_RUNNABLE &&
                             !perf_has_records(&thread->ring);
    tracker->stop_before_tick = 0;
    if (is_runnable && tracker->state == RUN_BLOCKED)
        note_wakeup(thread);
    else if (is_runnable && read_schedstat(thread).cpu_ns > thread->schedstat.cpu_ns &&
             !perf_has_records(&thread->ring))
        set_state(thread, RUN_ON_CPU); /* It has made no record yet, but its CPU time grows. */
    advance(thread, now_ns);
}

/* What one poll has found. */
struct thread_poll {
    int64_t time_ns, last_tick;
    bool is_timely;    /* it came soon enough after the last tick to be that tick's sample */
    bool has_switched; /* since the previous poll */
    bool was_blocked, is_blocked;
};

static void add_polled_tick(struct sampled_thread *thread, const struct thread_poll *poll,
                            int64_t tick)
{
    const struct path *const sleep_stack = thread->sleep.stack;
    if (sleep_stack && poll->was_blocked && poll->is_blocked && !poll->has_switched) {
        samples_add(thread, sleep_stack, RUN_BLOCKED, tick * thread->tracker.period_ns);
        return;
    }
    const int64_t period_ns = thread->tracker.period_ns;
    const bool was_polled_at_tick = poll->is_timely && tick == poll->last_tick;
    const int64_t time_ns = was_polled_at_tick ? poll->time_ns : tick * period_ns;
    const struct task_at task = tasks_find(&thread->id, time_ns);
    const int64_t asleep_ns = samples_of_task(thread, task)->asleep_ns;
    const bool task_sleeps = asleep_ns != 0;

    enum state_evidence evidence = task_sleeps ? EVIDENCE_TASK_SLEEPS : EVIDENCE_NONE;
    if (was_polled_at_tick && poll->is_blocked)
        evidence = EVIDENCE_SEEN_BLOCKED;
    else if (!poll->was_blocked && !poll->is_blocked && !poll->has_switched)
        evidence = EVIDENCE_SURELY_RUNNABLE;
    else if (was_polled_at_tick)
        evidence = task_sleeps ? EVIDENCE_SEEN_RUNNABLE : EVIDENCE_SURELY_RUNNABLE;

    const enum run_state state =
        balance_take(&thread->balance, evidence, poll->last_tick - tick + 1, period_ns);
    const bool is_this_sleep =
        sleep_stack &&
        (was_polled_at_tick || (!poll->has_switched && task.path == thread->sleep.task.path));
    if (state == RUN_ON_CPU && probes_cover(thread))
        samples_add_unprobed(thread, task, time_ns);
    else if (state == RUN_BLOCKED && is_this_sleep)
        samples_add(thread, sleep_stack, state, time_ns);
    else if (state == RUN_READY && probes_cover(thread) &&
             poll->time_ns - asleep_ns > RECENT_SLEEP_NS)
        samples_add_preempted(thread, task, time_ns);
    else
        samples_add_without_stack(thread, task, state, time_ns);
}

/* Adds what is new in the thread's schedstat. Returns false if it had not been read before. */
static bool add_schedstat_growth(struct sampled_thread *thread, bool *has_switched)
{
    const struct schedstat before = thread->schedstat;
    const struct schedstat now = thread->schedstat = read_schedstat(thread);
    *has_switched = !before.timeslices || now.timeslices != before.timeslices;
    if (!before.timeslices) {
        thread->balance = (struct state_balance){0};
        return false;
    }
    thread->balance.running_ns += (int64_t)amount_subtract(now.cpu_ns, before.cpu_ns);
    thread->balance.ready_ns += (int64_t)amount_subtract(now.ready_ns, before.ready_ns);
    thread->switches.count += amount_subtract(now.timeslices, before.timeslices);
    return true;
}

static void sample_by_polling(struct sampled_thread *thread)
{
    struct sampler *const sampler = thread->process->sampler;
    struct state_tracker *const tracker = &thread->tracker;
    const int64_t now_ns = sampler->now_ns, period_ns = sampler->period_ns;
    if (!sampler->is_for_update && now_ns < thread->sleep.next_check_ns &&
        tasks_find(&thread->id, now_ns).path == thread->sleep.task.path)
        return;

    struct thread_poll poll = {.last_tick = now_ns / period_ns,
                               .was_blocked = tracker->state == RUN_BLOCKED};
    const bool is_first = tracker->state == RUN_UNKNOWN;
    const bool has_schedstat =
        thread->is_known_asleep || add_schedstat_growth(thread, &poll.has_switched);
    poll.has_switched |= is_first;
    if (poll.has_switched) {
        set_state(thread, RUN_UNKNOWN);
        wakeups_note_wakeup(thread, (tracker->next_tick - 1) * period_ns, now_ns);
    }
    poll.time_ns = timebase_now();
    poll.is_timely = is_first || !has_schedstat || now_ns % period_ns < MAX_POLL_DELAY_NS;
    const enum wait_state state = check_sleep(thread);
    poll.is_blocked = state == WAIT_BLOCKED;
    if (state == WAIT_GONE) {
        set_state(thread, RUN_ENDED);
        return;
    }

    const int64_t first_tick = poll.last_tick - (has_schedstat ? MAX_CATCH_UP_NS / period_ns : 0);
    if (poll.has_switched && tracker->next_tick < first_tick) {
        sampler->late_reads += has_schedstat;
        /* The ticks that are kept get their part of the scheduler's times. */
        const double kept = (double)(poll.last_tick + 1 - first_tick) /
                            (double)(poll.last_tick + 1 - tracker->next_tick);
        thread->balance.running_ns = (int64_t)(kept * (double)thread->balance.running_ns);
        thread->balance.ready_ns = (int64_t)(kept * (double)thread->balance.ready_ns);
        tracker->next_tick = first_tick;
    }
    while (tracker->next_tick <= poll.last_tick)
        add_polled_tick(thread, &poll, tracker->next_tick++);
    if (!poll.is_blocked)
        set_state(thread, RUN_ON_CPU);
}

/* The thread was runnable when we found it, but has ended, slept or stayed in the kernel since. */
static void count_first_sample_without_stack(struct sampled_thread *thread)
{
    perf_cancel_first_sample(&thread->ring);
    if (thread->first_sample_ns)
        samples_add_without_stack(thread, tasks_find(&thread->id, thread->first_sample_ns),
                                  RUN_ON_CPU, thread->first_sample_ns);
    thread->first_sample_ns = 0;
}

void sampled_thread_tick(struct sampled_thread *thread)
{
    const struct sampler *const sampler = thread->process->sampler;
    const int64_t now_ns = sampler->now_ns, period_ns = sampler->period_ns;
    if (thread->tracker.state == RUN_ENDED)
        return;
    if (thread->ring.page)
        sample_with_switches(thread);
    else
        sample_by_polling(thread);
    thread->is_known_asleep = false;
    switch_rate_update(&thread->switches, now_ns);
    wakeups_tick(thread);

    const enum run_state state = thread->tracker.state;
    if (state != RUN_UNKNOWN && state != RUN_READY &&
        now_ns - thread->first_sample_ns > period_ns / 2)
        count_first_sample_without_stack(thread);
    const bool sleeps_long =
        thread->sleep.calls && now_ns - thread->sleep.seen_ns > LONG_SLEEP_PERIODS * period_ns;
    thread->next_visit_ns = sleeps_long ? now_ns + VISIT_GAP_PERIODS * period_ns : 0;
}

void sampled_thread_start(struct sampled_thread *thread, bool counts_this_tick)
{
    const struct sampler *const sampler = thread->process->sampler;
    thread->tracker.period_ns = sampler->period_ns;
    thread->tracker.next_tick = sampler->now_ns / sampler->period_ns + !counts_this_tick;
    thread->switches.since_ns = sampler->now_ns;
    if (counts_this_tick &&
        blocked_read_wait(&thread->process->access, thread->tid).state == WAIT_RUNNABLE) {
        thread->first_sample_ns = timebase_now();
        thread->tracker.next_tick++;
    }
    sampled_thread_restart(thread);
}

void sampled_thread_restart(struct sampled_thread *thread)
{
    if (thread->tracker.state == RUN_ENDED)
        return;
    set_state(thread, RUN_UNKNOWN);
    thread->tracker.until_ns = thread->process->sampler->now_ns;
    thread->tracker.ran_ns = 0;
    thread->cpu = -1;
    thread->next_visit_ns = 0;
    thread->balance = (struct state_balance){0};
    /* The first poll would be too late for this if another thread's symbols are read before it. */
    thread->schedstat = read_schedstat(thread);
}

void sampled_thread_change_period(struct sampled_thread *thread)
{
    const struct sampler *const sampler = thread->process->sampler;
    count_first_sample_without_stack(thread);
    samples_flush_pending(thread);
    thread->tracker.period_ns = sampler->period_ns;
    thread->tracker.next_tick = sampler->now_ns / sampler->period_ns + 1;
    if (thread->ring.page)
        thread->schedstat = read_schedstat(thread);
}

void sampled_thread_finish(struct sampled_thread *thread)
{
    /* The ring of a thread that has ended still holds its last samples. */
    read_whole_ring(thread);
    count_first_sample_without_stack(thread);
    samples_flush_pending(thread);
    map_free(&thread->tasks);
    map_free(&thread->kernel_time.surpluses);
}
