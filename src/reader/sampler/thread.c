#include "reader/sampler/thread.h"

#include "reader/sampler/capture.h"

/* The weight that a moving average keeps for the past, at each tick. */
#define RECENT_KEPT 0.9

enum {
    /* Without a ring, a sleep is looked at again after this share of its length so far. */
    LOOK_SHARE = 8,
    /* After this many periods asleep, a thread is visited only at every few ticks. */
    LONG_SLEEP_PERIODS = 32,
    VISIT_GAP_PERIODS = 4,
    LONGEST_LOOK_GAP_NS = 500 * NS_PER_MS,
    /* A late tick makes up for no more than this, since the viewer may have been stopped. */
    LONGEST_CATCH_UP_NS = 1000 * NS_PER_MS,
};

/*
 * The kernel gives no stack of a thread that was preempted, and a short sleep can be over before we
 * look. Such a sample takes the thread's last stack of that kind in the same task, or else its
 * next.
 */
struct task_key {
    const struct path *task;
    uint32_t is_enclosing, is_sleep;
};

struct task_memory {
    const struct path *stack;
    struct totals waiting;
};

static struct totals samples_of(const struct sampled_thread *thread, enum thread_doing doing,
                                int64_t count)
{
    const uint64_t ns = (uint64_t)(count * thread->process->sampling->period_ns);
    return (struct totals){(uint64_t)count, ns,
                           .measures = {.measured_ns = ns,
                                        .ready_ns = doing == DOING_READY ? ns : 0,
                                        .blocked_ns = doing == DOING_BLOCKED ? ns : 0}};
}

static void add(struct sampled_thread *thread, const struct path *stack, struct totals totals)
{
    const struct sum_key key = {stack, thread->user.serial};
    if (totals.count)
        totals_add(MAP_GET(struct totals, &thread->process->sums, key), &totals);
}

static struct task_at task_of(const struct sampled_thread *thread, int64_t time_ns)
{
    return tasks_find(thread->process->segment, &thread->user, time_ns);
}

static const struct path *pseudo(const struct sampled_thread *thread, struct task_at task,
                                 const char *name)
{
    return stacks_pseudo_path(&thread->process->sampling->stacks, task, name);
}

static struct task_memory *memory_of(struct sampled_thread *thread, struct task_at task,
                                     bool is_sleep)
{
    const struct task_key key = {task.path, task.is_enclosing, is_sleep};
    return MAP_GET(struct task_memory, &thread->tasks, key);
}

static void remember(struct sampled_thread *thread, struct task_at task, bool is_sleep,
                     const struct path *stack)
{
    struct task_memory *const memory = memory_of(thread, task, is_sleep);
    add(thread, stack, memory->waiting);
    *memory = (struct task_memory){.stack = stack};
    thread->newest = stack;
}

static void add_unseen(struct sampled_thread *thread, enum thread_doing doing, int64_t time_ns)
{
    struct task_memory *const memory =
        memory_of(thread, task_of(thread, time_ns), thread->doing == DOING_BLOCKED);
    const struct totals one = samples_of(thread, doing, 1);
    if (memory->stack)
        add(thread, memory->stack, one);
    else
        totals_add(&memory->waiting, &one);
}

void thread_settle(struct sampled_thread *thread)
{
    MAP_EACH (struct task_memory, memory, &thread->tasks) {
        const struct task_key *const key = map_key(memory);
        if (memory->waiting.count)
            add(thread, pseudo(thread, (struct task_at){key->task, key->is_enclosing}, STACK_NONE),
                memory->waiting);
        memory->waiting = (struct totals){0};
    }
}

static void set_doing(struct sampled_thread *thread, enum thread_doing doing)
{
    thread->doing = doing;
    thread->asleep_in = NULL;
    thread->is_woken = false;
    thread->next_look_ns = 0;
}

/* Asks the kernel about a thread that may be blocked, and takes its stack if that is new. */
static enum wait_state look(struct sampled_thread *thread)
{
    const int64_t now_ns = thread->process->sampling->now_ns;
    const struct wait wait = wait_read(thread->process->space.pid, thread->outer_tid);
    if (wait.state == WAIT_BLOCKED && !thread->asleep_in) {
        thread->doing = DOING_BLOCKED;
        thread->asleep_since_ns = now_ns;
        thread->asleep_task = task_of(thread, timebase_now());
        thread->asleep_in = capture_blocked(thread, &wait, thread->asleep_task);
        if (thread->asleep_in)
            remember(thread, thread->asleep_task, true, thread->asleep_in);
    }
    /* A ring tells when it runs again, so a look can only find that it waits for a CPU. */
    const int64_t slept_ns = now_ns - thread->asleep_since_ns;
    if (thread->asleep_in)
        thread->next_look_ns =
            now_ns +
            (thread->ring.page ? slept_ns : MIN(slept_ns / LOOK_SHARE, LONGEST_LOOK_GAP_NS));
    return (enum wait_state)wait.state;
}

/* The kernel leaves out a sample that falls in its own code. One that is long overdue was such. */
static void run_until(struct sampled_thread *thread, int64_t time_ns)
{
    const int64_t period_ns = thread->process->sampling->period_ns;
    const int64_t before_ns = thread->ran_ns;
    thread->ran_ns += time_ns - thread->until_ns;
    if (before_ns < period_ns)
        thread->missed_ns = thread->until_ns + period_ns - before_ns;
    while (thread->ran_ns > period_ns + period_ns / 2) {
        thread->newest = pseudo(thread, task_of(thread, thread->missed_ns), STACK_IN_KERNEL);
        add(thread, thread->newest, samples_of(thread, DOING_RUNNING, 1));
        thread->ran_ns -= period_ns;
        thread->missed_ns = time_ns - (thread->ran_ns - period_ns);
    }
}

/* Off the CPU, a sample is due at each multiple of the period, however late we come to take it. */
static void advance(struct sampled_thread *thread, int64_t time_ns)
{
    const int64_t period_ns = thread->process->sampling->period_ns;
    const int64_t first = thread->until_ns / period_ns + 1, last = time_ns / period_ns;
    const enum thread_doing doing = thread->is_woken ? DOING_READY : thread->doing;
    if (time_ns <= thread->until_ns)
        return;
    if (doing == DOING_READY)
        thread->schedule.ready_ns += (uint64_t)((last - first + 1) * period_ns);
    if (doing == DOING_RUNNING && !thread->ring.sees_kernel)
        run_until(thread, time_ns);
    else if (thread->asleep_in)
        add(thread, thread->asleep_in, samples_of(thread, doing, last - first + 1));
    else if (doing == DOING_READY || doing == DOING_BLOCKED)
        for (int64_t number = first; number <= last; number++)
            add_unseen(thread, doing, number * period_ns);
    thread->until_ns = time_ns;
}

static void take_sample(struct sampled_thread *thread, const struct perf_record *record,
                        int64_t time_ns)
{
    const struct task_at task = task_of(thread, time_ns);
    const struct path *const stack = capture_running(thread, record, task, time_ns);
    remember(thread, task, false, stack);
    add(thread, stack, samples_of(thread, DOING_RUNNING, 1));
}

static void take_record(struct sampled_thread *thread, const struct perf_record *record)
{
    static const enum thread_doing next[] = {
        [NEWS_SAMPLE] = DOING_RUNNING,      [NEWS_RUNS] = DOING_RUNNING,
        [NEWS_PREEMPTED] = DOING_READY,     [NEWS_SLEEPS] = DOING_BLOCKED,
        [NEWS_MAPPED_CODE] = DOING_RUNNING, [NEWS_LOST] = DOING_UNKNOWN,
        [NEWS_ENDED] = DOING_ENDED,         [NEWS_OTHER] = DOING_RUNNING};
    struct sampling *const sampling = thread->process->sampling;
    const int64_t time_ns = record->monotonic_ns + sampling->monotonic_shift_ns;
    if (record->news == NEWS_LOST) {
        sampling->overflows++;
        set_doing(thread, DOING_UNKNOWN);
    }
    advance(thread, time_ns);
    set_doing(thread, next[record->news]);

    if (record->news == NEWS_MAPPED_CODE)
        space_refresh(&thread->process->space, sampling->now_ns, 0);
    if (record->news == NEWS_SAMPLE)
        take_sample(thread, record, time_ns);
    if (record->news == NEWS_SAMPLE || record->news == NEWS_LOST)
        thread->ran_ns = 0;
}

/*
 * Nothing records when a thread was woken, and it often waits for the very CPU that we have taken.
 * So the sample that is just due counts as ready only as far as the scheduler's sum bears that out.
 */
static void take_waking(struct sampled_thread *thread)
{
    const struct sampling *const sampling = thread->process->sampling;
    const uint64_t ready_ns = schedule_read(thread->process->space.pid, thread->outer_tid).ready_ns;
    const bool is_borne_out =
        ready_ns > thread->schedule.ready_ns + (uint64_t)sampling->period_ns / 2;
    advance(thread, sampling->now_ns - (is_borne_out ? sampling->period_ns : 0));
    thread->is_woken = true;
}

static void sample_with_ring(struct sampled_thread *thread)
{
    const int64_t now_ns = thread->process->sampling->now_ns;
    bool was_full = false;
    struct perf_record record = {0};
    /* This ends even if the thread makes records faster than we take them. */
    while (thread->doing != DOING_ENDED && thread->until_ns <= now_ns) {
        was_full |= perf_is_full(&thread->ring);
        if (!perf_next(&thread->ring, &record))
            break;
        take_record(thread, &record);
    }
    if (was_full && thread->doing != DOING_ENDED && !perf_has_news(&thread->ring))
        set_doing(thread, DOING_UNKNOWN);

    if (thread->doing == DOING_UNKNOWN)
        thread->until_ns = MAX(thread->until_ns, now_ns);
    if ((thread->doing == DOING_UNKNOWN || thread->doing == DOING_BLOCKED) &&
        now_ns >= thread->next_look_ns && !thread->is_woken && look(thread) == WAIT_RUNNABLE &&
        thread->doing == DOING_BLOCKED && !perf_has_news(&thread->ring))
        take_waking(thread);
    advance(thread, now_ns);
}

/* The kernel adds a wait to its sum only when it ends, so the share of ready time is a moving
 * average. */
static void follow_schedule(struct sampled_thread *thread, const struct schedule *before)
{
    const uint64_t ready_ns = amount_subtract(thread->schedule.ready_ns, before->ready_ns);
    const uint64_t runnable_ns =
        ready_ns + amount_subtract(thread->schedule.run_ns, before->run_ns);
    thread->recent_ready_ns = thread->recent_ready_ns * RECENT_KEPT + (double)ready_ns;
    thread->recent_runnable_ns = thread->recent_runnable_ns * RECENT_KEPT + (double)runnable_ns;
    thread->runnable_owed_ns += (int64_t)runnable_ns;
}

/* Whether a runnable thread has a CPU cannot be seen, so its samples go by the scheduler's sums. */
static void add_runnable(struct sampled_thread *thread, int64_t time_ns)
{
    thread->ready_carry += thread->recent_ready_ns / MAX(thread->recent_runnable_ns, 1);
    const bool is_ready = thread->ready_carry >= 1;
    thread->ready_carry -= is_ready;
    thread->runnable_owed_ns -= thread->process->sampling->period_ns;
    thread->newest = pseudo(thread, task_of(thread, time_ns), STACK_NONE);
    add(thread, thread->newest, samples_of(thread, is_ready ? DOING_READY : DOING_RUNNING, 1));
}

/*
 * A late look says nothing about the ticks that it missed. Each goes to the task of its own time,
 * and the scheduler's sums say how many were asleep. Those are first of all in tasks seen asleep.
 */
static void make_up_for_missed_ticks(struct sampled_thread *thread, const struct path *slept_in,
                                     bool may_have_slept)
{
    const int64_t period_ns = thread->process->sampling->period_ns;
    const int64_t first = thread->until_ns / period_ns + 1,
                  last = thread->process->sampling->now_ns / period_ns;
    const enum thread_doing doing = thread->doing;
    int64_t asleep = may_have_slept ? last - first - thread->runnable_owed_ns / period_ns : 0;

    thread->doing = DOING_BLOCKED;
    for (int64_t number = first; number < last; number++) {
        const struct path *const task = task_of(thread, number * period_ns).path;
        const bool was_seen_asleep =
            task == slept_in || (thread->asleep_in && task == thread->asleep_task.path);
        if (asleep > 0 && (was_seen_asleep || thread->runnable_owed_ns < period_ns)) {
            asleep--;
            add_unseen(thread, DOING_BLOCKED, number * period_ns);
        } else {
            add_runnable(thread, number * period_ns);
        }
        thread->until_ns = number * period_ns;
    }
    thread->doing = doing;
}

static void sample_by_looking(struct sampled_thread *thread)
{
    struct sampling *const sampling = thread->process->sampling;
    const int64_t now_ns = sampling->now_ns;
    const int64_t earliest_ns =
        now_ns - LONGEST_CATCH_UP_NS - VISIT_GAP_PERIODS * sampling->period_ns;
    sampling->overflows += thread->until_ns < earliest_ns;
    thread->until_ns = MAX(thread->until_ns, earliest_ns);
    if (now_ns < thread->next_look_ns && task_of(thread, now_ns).path == thread->asleep_task.path) {
        advance(thread, now_ns);
        return;
    }
    const struct schedule before = thread->schedule;
    const bool was_blocked = thread->doing == DOING_BLOCKED;
    const struct path *const slept_in = thread->asleep_task.path;
    thread->schedule = schedule_read(thread->process->space.pid, thread->outer_tid);
    if (before.turns)
        follow_schedule(thread, &before);
    if (!before.turns || thread->schedule.turns != before.turns)
        set_doing(thread, DOING_UNKNOWN);

    const enum wait_state state = look(thread);
    const bool may_have_slept =
        was_blocked || state == WAIT_BLOCKED || thread->schedule.turns != before.turns;
    if (before.turns && thread->schedule.turns)
        make_up_for_missed_ticks(thread, slept_in, may_have_slept);
    /* As in take_waking, it may be runnable only because it waits for the CPU that we have. */
    const bool is_doubtful = state == WAIT_RUNNABLE && was_blocked && before.turns &&
                             thread->runnable_owed_ns < sampling->period_ns / 2 &&
                             task_of(thread, timebase_now()).path == thread->asleep_task.path;
    if (state == WAIT_BLOCKED || is_doubtful) {
        thread->doing = DOING_BLOCKED;
        advance(thread, now_ns);
        /* If it is still waiting for a CPU at the next tick, that counts. */
        if (is_doubtful)
            set_doing(thread, DOING_UNKNOWN);
        return;
    }
    set_doing(thread, state == WAIT_GONE ? DOING_ENDED : DOING_RUNNING);
    if (state == WAIT_RUNNABLE &&
        now_ns / sampling->period_ns > thread->until_ns / sampling->period_ns)
        add_runnable(thread, timebase_now());
    thread->until_ns = now_ns;
}

void thread_sample(struct sampled_thread *thread)
{
    if (thread->doing == DOING_ENDED)
        return;
    if (thread->ring.page)
        sample_with_ring(thread);
    else
        sample_by_looking(thread);

    const struct sampling *const sampling = thread->process->sampling;
    const bool sleeps_long = thread->asleep_in && sampling->now_ns - thread->asleep_since_ns >
                                                      LONG_SLEEP_PERIODS * sampling->period_ns;
    thread->next_visit_ns =
        sleeps_long ? sampling->now_ns + VISIT_GAP_PERIODS * sampling->period_ns : 0;
}

void thread_restart(struct sampled_thread *thread)
{
    set_doing(thread, DOING_UNKNOWN);
    thread->until_ns = thread->process->sampling->now_ns;
    thread->ran_ns = 0;
    thread->schedule = thread->ring.page
                           ? schedule_read(thread->process->space.pid, thread->outer_tid)
                           : (struct schedule){0};
}

void thread_free(struct sampled_thread *thread)
{
    thread_settle(thread);
    map_free(&thread->tasks);
    perf_close(&thread->ring);
}
