#include "reader/sampler/sampled_thread.h"

#include <sched.h>

#include "reader/sampler/capture.h"
#include "reader/sampler/samples.h"

enum {
    /* A sleep that could change unnoticed is checked again after this share of its length. */
    CHECK_SHARE = 16,
    MAX_CHECK_GAP_NS = 500 * NS_PER_MS,
    /* After this many periods asleep, a thread is visited only at every few ticks. */
    LONG_SLEEP_PERIODS = 32,
    VISIT_GAP_PERIODS = 4,
    /* A poll that is later than this had to wait for a CPU, perhaps until the thread slept. */
    MAX_POLL_DELAY_NS = NS_PER_MS,
    /* A polled thread that is ready was preempted or yielded, unless it slept this recently. */
    RECENT_SLEEP_NS = 200 * NS_PER_MS,
    /* A late poll makes up for no more than this, since the viewer may have been stopped. */
    MAX_CATCH_UP_NS = 2000 * NS_PER_MS,
};

static struct schedstat schedule_of(const struct sampled_thread *thread)
{
    return schedule_read(thread->process->space.pid, thread->outer_tid);
}

static void set_state(struct sampled_thread *thread, enum run_state state)
{
    thread->tracker.state = state;
    thread->sleep = (struct sampled_sleep){0};
}

/* Asks the kernel whether the thread is blocked, and takes its stack if that sleep is new. */
static enum wait_state check_sleep(struct sampled_thread *thread)
{
    struct sampled_process *const process = thread->process;
    struct sampled_sleep *const sleep = &thread->sleep;
    const int64_t now_ns = process->sampling->now_ns;
    const struct wait wait = wait_read(process->space.pid, thread->outer_tid, &process->access);
    if (wait.state != WAIT_BLOCKED)
        return (enum wait_state)wait.state;

    thread->tracker.state = RUN_BLOCKED;
    if (!sleep->calls) {
        sleep->calls = capture_blocked(thread, &wait, &sleep->task);
        sleep->seen_ns = now_ns;
    }
    samples_in(thread, sleep->task)->asleep_ns = now_ns;
    if (!sleep->calls)
        return WAIT_BLOCKED;
    thread->newest = sleep->stack = capture_holder(thread, &wait, sleep->calls);
    sleep->has_had_holder |= sleep->stack != sleep->calls;

    /* Records tell when it runs again, so a check could only find that it waits for a CPU. */
    const bool can_change = !thread->ring.has_switches || sleep->has_had_holder;
    const int64_t slept_ns = now_ns - sleep->seen_ns;
    sleep->next_check_ns =
        now_ns + (can_change ? MIN(slept_ns / CHECK_SHARE, MAX_CHECK_GAP_NS) : slept_ns);
    return WAIT_BLOCKED;
}

/* Counts the samples up to a time, through which the thread's state has not changed. */
static void advance(struct sampled_thread *thread, int64_t time_ns)
{
    const enum run_state state = thread->tracker.state;
    for (int64_t sample_ns; tracker_advance(&thread->tracker, time_ns, &sample_ns);) {
        if (state == RUN_READY)
            thread->schedule.ready_ns += (uint64_t)thread->tracker.period_ns;
        if (thread->sleep.stack)
            samples_add(thread, thread->sleep.stack, state);
        else if (state == RUN_BLOCKED || thread->sleep.is_woken)
            samples_add_unseen(thread, samples_task(thread, sample_ns), state);
        else if (state == RUN_READY)
            samples_add_preempted(thread, samples_task(thread, sample_ns));
        else if (!thread->ring.sees_kernel)
            samples_add_in_kernel(thread, samples_task(thread, sample_ns));
    }
}

static void follow_switch(struct sampled_thread *thread, enum perf_news news, int64_t time_ns)
{
    if (news == NEWS_LOST)
        set_state(thread, RUN_UNKNOWN);
    advance(thread, time_ns);
    if (news != NEWS_LOST)
        set_state(thread, news == NEWS_PREEMPTED ? RUN_READY
                          : news == NEWS_SLEEPS  ? RUN_BLOCKED
                                                 : RUN_ON_CPU);
    if (news == NEWS_SAMPLE || news == NEWS_LOST)
        thread->tracker.ran_ns = 0;
    thread->switches.count += news == NEWS_RUNS;
}

static void take_record(struct sampled_thread *thread, const struct perf_record *record)
{
    struct sampling *const sampling = thread->process->sampling;
    const int64_t time_ns = record->monotonic_ns + sampling->monotonic_shift_ns;
    thread->cpu = record->cpu;
    if (thread->ring.has_switches)
        follow_switch(thread, record->news, time_ns);
    else if (record->news == NEWS_SAMPLE)
        thread->tracker.ran_ns -= sampling->period_ns;

    if (record->news == NEWS_SAMPLE)
        thread->first_sample_ns = 0;
    if (record->news == NEWS_SAMPLE || record->news == NEWS_PAGE_FAULT)
        samples_add_record(thread, record, time_ns);
    else if (record->news == NEWS_MAPPED_CODE)
        space_take_mmap(&thread->process->space, record->mapping, time_ns);
    else if (record->news == NEWS_ENDED)
        set_state(thread, RUN_ENDED);
    sampling->overflows += record->news == NEWS_LOST;
}

void thread_read_ring(struct sampled_thread *thread, int64_t monotonic_ns)
{
    bool was_full = false;
    for (struct perf_record record; thread->tracker.state != RUN_ENDED;) {
        was_full |= thread->ring.has_switches && perf_is_full(&thread->ring);
        if (perf_next(&thread->ring, monotonic_ns, &record)) {
            take_record(thread, &record);
            continue;
        }
        if (was_full && !perf_has_news(&thread->ring))
            set_state(thread, RUN_UNKNOWN);
        return;
    }
}

/* The limit ends this even if the thread makes records faster than we take them. */
static void read_whole_ring(struct sampled_thread *thread)
{
    const struct sampling *const sampling = thread->process->sampling;
    thread_read_ring(thread, sampling->now_ns + sampling->period_ns - sampling->monotonic_shift_ns);
}

/*
 * Nothing records when a thread was woken, and it often waits for the very CPU that we have taken.
 * So the tick that is just due counts as ready only if the scheduler's sum bears that out.
 */
static void take_waking(struct sampled_thread *thread)
{
    const struct sampling *const sampling = thread->process->sampling;
    const bool is_borne_out = schedule_of(thread).ready_ns >
                              thread->schedule.ready_ns + (uint64_t)sampling->period_ns / 2;
    advance(thread, sampling->now_ns - (is_borne_out ? sampling->period_ns : 0));
    thread->tracker.state = RUN_READY;
    thread->sleep.is_woken = true;
}

/* A thread that has no record yet is on a CPU if its running time grows. */
static void take_running(struct sampled_thread *thread)
{
    if (schedule_of(thread).cpu_ns > thread->schedule.cpu_ns && !perf_has_news(&thread->ring))
        set_state(thread, RUN_ON_CPU);
}

static void sample_with_switches(struct sampled_thread *thread)
{
    struct state_tracker *const tracker = &thread->tracker;
    const int64_t now_ns = thread->process->sampling->now_ns;
    /*
     * We come a little after the tick, when a short sleep may be over. So the tick's sample is
     * taken now instead, unless we share the thread's CPU: then the thread decides when we come.
     */
    if (thread->cpu != sched_getcpu())
        tracker->held_tick = now_ns / tracker->period_ns;
    read_whole_ring(thread);
    if (tracker->state == RUN_UNKNOWN)
        advance(thread, now_ns);

    const bool may_sleep = tracker->state == RUN_UNKNOWN || tracker->state == RUN_BLOCKED;
    const bool is_runnable = may_sleep && now_ns >= thread->sleep.next_check_ns &&
                             check_sleep(thread) == WAIT_RUNNABLE && !perf_has_news(&thread->ring);
    tracker->held_tick = 0;
    if (is_runnable && tracker->state == RUN_BLOCKED)
        take_waking(thread);
    else if (is_runnable)
        take_running(thread);
    advance(thread, now_ns);
}

/* With a ring, the kernel takes the running samples, except perhaps those in its own code. */
static void add_polled_running(struct sampled_thread *thread, struct task_at task)
{
    struct task_samples *const seen = samples_in(thread, task);
    if (!thread->ring.page) {
        samples_add_unseen(thread, task, RUN_ON_CPU);
    } else if (!thread->ring.sees_kernel && ++seen->unmatched_ticks > 0 &&
               thread->tracker.ran_ns > thread->tracker.period_ns) {
        seen->unmatched_ticks--;
        thread->tracker.ran_ns -= thread->tracker.period_ns;
        samples_add_in_kernel(thread, task);
    }
}

/* What one poll has found. */
struct thread_poll {
    int64_t time_ns, last_tick;
    bool is_timely;    /* so it is the last tick's sample */
    bool has_switched; /* since the previous poll */
    bool was_blocked, is_blocked;
};

static void add_polled_tick(struct sampled_thread *thread, const struct thread_poll *poll,
                            int64_t tick)
{
    const struct path *const sleep_stack = thread->sleep.stack;
    if (sleep_stack && poll->was_blocked && poll->is_blocked && !poll->has_switched) {
        samples_add(thread, sleep_stack, RUN_BLOCKED);
        return;
    }
    const int64_t period_ns = thread->tracker.period_ns;
    const bool is_seen = poll->is_timely && tick == poll->last_tick;
    const struct task_at task = samples_task(thread, is_seen ? poll->time_ns : tick * period_ns);
    const int64_t asleep_ns = samples_in(thread, task)->asleep_ns;
    const bool task_sleeps = asleep_ns != 0;

    enum state_evidence evidence = task_sleeps ? EVIDENCE_TASK_SLEEPS : EVIDENCE_NONE;
    if (is_seen && poll->is_blocked)
        evidence = EVIDENCE_SEEN_BLOCKED;
    else if (!poll->was_blocked && !poll->is_blocked && !poll->has_switched)
        evidence = EVIDENCE_SURELY_RUNNABLE;
    else if (is_seen)
        evidence = task_sleeps ? EVIDENCE_SEEN_RUNNABLE : EVIDENCE_SURELY_RUNNABLE;

    const enum run_state state =
        balance_take(&thread->balance, evidence, poll->last_tick - tick + 1, period_ns);
    const bool is_this_sleep =
        sleep_stack && (is_seen || (!poll->has_switched && task.path == thread->sleep.task.path));
    if (state == RUN_ON_CPU)
        add_polled_running(thread, task);
    else if (state == RUN_BLOCKED && is_this_sleep)
        samples_add(thread, sleep_stack, state);
    else if (state == RUN_READY && thread->ring.page && poll->time_ns - asleep_ns > RECENT_SLEEP_NS)
        samples_add_preempted(thread, task);
    else
        samples_add_unseen(thread, task, state);
}

/* Reads the scheduler's sums. Returns false if there are no earlier ones to compare them with. */
static bool follow_schedule(struct sampled_thread *thread, bool *has_switched)
{
    const struct schedstat before = thread->schedule, now = thread->schedule = schedule_of(thread);
    *has_switched = !before.turns || now.turns != before.turns;
    if (!before.turns) {
        thread->balance = (struct state_balance){0};
        return false;
    }
    const int64_t ran_ns = (int64_t)amount_subtract(now.cpu_ns, before.cpu_ns);
    thread->tracker.ran_ns += ran_ns;
    thread->balance.running_ns += ran_ns;
    thread->balance.ready_ns += (int64_t)amount_subtract(now.ready_ns, before.ready_ns);
    thread->switches.count += amount_subtract(now.turns, before.turns);
    return true;
}

static void sample_by_polling(struct sampled_thread *thread)
{
    struct sampling *const sampling = thread->process->sampling;
    struct state_tracker *const tracker = &thread->tracker;
    const int64_t now_ns = sampling->now_ns, period_ns = sampling->period_ns;
    if (!sampling->is_for_update && now_ns < thread->sleep.next_check_ns &&
        samples_task(thread, now_ns).path == thread->sleep.task.path)
        return;

    struct thread_poll poll = {.last_tick = now_ns / period_ns,
                               .was_blocked = tracker->state == RUN_BLOCKED};
    const bool has_sums = follow_schedule(thread, &poll.has_switched);
    if (poll.has_switched)
        set_state(thread, RUN_UNKNOWN);
    poll.time_ns = timebase_now();
    poll.is_timely = !has_sums || now_ns % period_ns < MAX_POLL_DELAY_NS;
    const enum wait_state state = check_sleep(thread);
    poll.is_blocked = state == WAIT_BLOCKED;
    read_whole_ring(thread);
    if (state == WAIT_GONE || tracker->state == RUN_ENDED) {
        set_state(thread, RUN_ENDED);
        return;
    }

    const int64_t first_tick = poll.last_tick - (has_sums ? MAX_CATCH_UP_NS / period_ns : 0);
    if (poll.has_switched && tracker->next_tick < first_tick) {
        sampling->overflows += has_sums;
        tracker->next_tick = first_tick;
        thread->balance = (struct state_balance){0};
    }
    while (tracker->next_tick <= poll.last_tick)
        add_polled_tick(thread, &poll, tracker->next_tick++);
    if (!poll.is_blocked)
        set_state(thread, RUN_ON_CPU);
}

/* The thread was runnable when we found it, but has ended, slept or stayed in the kernel since. */
static void give_up_first_sample(struct sampled_thread *thread)
{
    perf_cancel_first_sample(&thread->ring);
    if (thread->first_sample_ns)
        samples_add_unseen(thread, samples_task(thread, thread->first_sample_ns), RUN_ON_CPU);
    thread->first_sample_ns = 0;
}

void thread_sample(struct sampled_thread *thread)
{
    const struct sampling *const sampling = thread->process->sampling;
    const int64_t now_ns = sampling->now_ns, period_ns = sampling->period_ns;
    if (thread->tracker.state == RUN_ENDED)
        return;
    if (thread->ring.has_switches)
        sample_with_switches(thread);
    else
        sample_by_polling(thread);
    switch_rate_update(&thread->switches, now_ns);

    const enum run_state state = thread->tracker.state;
    if (state != RUN_UNKNOWN && state != RUN_READY &&
        now_ns - thread->first_sample_ns > period_ns / 2)
        give_up_first_sample(thread);
    const bool sleeps_long =
        thread->sleep.calls && now_ns - thread->sleep.seen_ns > LONG_SLEEP_PERIODS * period_ns;
    thread->next_visit_ns = sleeps_long ? now_ns + VISIT_GAP_PERIODS * period_ns : 0;
}

void thread_start(struct sampled_thread *thread, bool counts_this_tick)
{
    struct sampled_process *const process = thread->process;
    const struct sampling *const sampling = process->sampling;
    thread->tracker.period_ns = sampling->period_ns;
    thread->tracker.next_tick = sampling->now_ns / sampling->period_ns + !counts_this_tick;
    thread->switches.since_ns = sampling->now_ns;
    if (counts_this_tick &&
        wait_read(process->space.pid, thread->outer_tid, &process->access).state == WAIT_RUNNABLE) {
        thread->first_sample_ns = timebase_now();
        thread->tracker.next_tick++;
    }
    thread_restart(thread);
}

void thread_restart(struct sampled_thread *thread)
{
    if (thread->tracker.state == RUN_ENDED)
        return;
    set_state(thread, RUN_UNKNOWN);
    thread->tracker.until_ns = thread->process->sampling->now_ns;
    thread->tracker.ran_ns = 0;
    thread->cpu = -1;
    thread->next_visit_ns = 0;
    thread->balance = (struct state_balance){0};
    thread->schedule = thread->ring.page ? schedule_of(thread) : (struct schedstat){0};
}

void thread_free(struct sampled_thread *thread)
{
    /* The ring of a thread that has ended still holds its last samples. */
    read_whole_ring(thread);
    give_up_first_sample(thread);
    samples_settle(thread);
    map_free(&thread->tasks);
    perf_close(&thread->ring);
}
