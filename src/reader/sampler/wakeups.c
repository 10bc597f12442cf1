#include "reader/sampler/wakeups.h"

enum {
    MAX_PERIODS = 512,
    /* Once there are enough guesses, a new one is made only this often. */
    GUESS_INTERVAL_NS = 250 * NS_PER_MS,
    /* A thread in a long sleep has its records read only every few ticks. */
    RECORDS_DELAY_PERIODS = 5,
    /* From a waker's last instruction to the first of the thread that it woke, on a free CPU. */
    WAKEUP_LATENCY_NS = 300 * 1000,
    /* History no longer applies to a wait that has lasted this much longer than the last one. */
    STALE_FACTOR = 4,
    STALE_MARGIN_NS = 250 * NS_PER_MS,
};

static struct wait_history *find_history(struct thread_waits *waits, stack_id stack)
{
    for (size_t i = 0; stack && i < LENGTH(waits->histories); i++)
        if (waits->histories[i].stack == stack)
            return &waits->histories[i];
    return NULL;
}

static struct wait_history *add_history(struct thread_waits *waits, stack_id stack)
{
    struct wait_history *oldest = waits->histories;
    for (size_t i = 1; i < LENGTH(waits->histories); i++)
        if (waits->histories[i].ended_ns < oldest->ended_ns)
            oldest = &waits->histories[i];
    *oldest = (struct wait_history){.stack = stack};
    return oldest;
}

void wakeups_note_sleep(struct sampled_thread *thread, int64_t time_ns)
{
    struct process_waits *const log = &thread->process->waits;
    struct awake_period *const awake = &thread->waits.awake;
    if (awake->until_ns)
        return;
    awake->until_ns = MAX(time_ns, awake->from_ns);
    awake->tid = thread->id.tid;
    if (log->periods.count < MAX_PERIODS) {
        vec_push(&log->periods, *awake);
    } else {
        log->periods.items[log->oldest_period] = *awake;
        log->oldest_period = (log->oldest_period + 1) % MAX_PERIODS;
    }
}

void wakeups_note_wakeup(struct sampled_thread *thread, int64_t earliest_ns, int64_t latest_ns)
{
    struct thread_waits *const waits = &thread->waits;
    if (!waits->awake.until_ns)
        return;
    struct wait_history *const history = find_history(waits, waits->stack);
    if (history) {
        const bool is_late =
            waits->deadline_ns && latest_ns + WAKEUP_LATENCY_NS >= waits->deadline_ns;
        history->outcome = is_late ? OUTCOME_TIMED_OUT : OUTCOME_WOKEN;
        history->length_ns = latest_ns - waits->awake.until_ns;
        history->ended_ns = latest_ns;
        const bool is_due = history->waker_count < LENGTH(history->wakers) ||
                            latest_ns - waits->unexplained.until_ns > GUESS_INTERVAL_NS;
        if (waits->needs_waker && is_due && !is_late && !waits->unexplained.woke_in)
            waits->unexplained =
                (struct awake_period){earliest_ns, latest_ns, waits->stack, thread->id.tid};
    }
    waits->awake = (struct awake_period){earliest_ns, 0, waits->stack, thread->id.tid};
    waits->stack = 0;
}

/* How long the thread has lately had to wait for a CPU each time, on average. */
static int64_t run_delay_ns(struct sampled_thread *thread)
{
    const struct schedstat before = thread->waits.schedstat;
    const struct schedstat now = thread->waits.schedstat =
        procfs_schedstat(thread->process->access.pid, thread->tid);
    return (int64_t)(amount_subtract(now.ready_ns, before.ready_ns) /
                     MAX(amount_subtract(now.timeslices, before.timeslices), 1));
}

/* Keeps the thread that woke last, of those that were awake at the wakeup. */
static void consider_waker(struct waker_guess *best, const struct awake_period *wakeup,
                           const struct awake_period *other, pid_t tid, bool is_barrier)
{
    const bool overlaps = other->from_ns <= wakeup->until_ns &&
                          (!other->until_ns || other->until_ns >= wakeup->from_ns);
    /*
     * A thread that last slept in the same stack is another consumer, and not the waker. At a
     * barrier the waker is such a thread too, but one that was awake already.
     */
    const bool is_peer =
        other->woke_in == wakeup->woke_in && (!is_barrier || other->from_ns >= wakeup->from_ns);
    const int64_t awake_ns = wakeup->until_ns - other->from_ns;
    if (overlaps && !is_peer && tid != wakeup->tid && (!best->tid || awake_ns < best->awake_ns))
        *best = (struct waker_guess){tid, awake_ns};
}

static struct waker_guess guess_waker(struct sampled_thread *thread, bool is_barrier)
{
    const struct process_waits *const log = &thread->process->waits;
    struct awake_period wakeup = thread->waits.unexplained;
    struct waker_guess best = {0};
    if (log->periods.count == MAX_PERIODS &&
        log->periods.items[log->oldest_period].until_ns > wakeup.from_ns)
        return best;
    wakeup.from_ns -= WAKEUP_LATENCY_NS + 3 * run_delay_ns(thread);
    VEC_EACH (period, &log->periods)
        consider_waker(&best, &wakeup, period, period->tid, is_barrier);
    MAP_EACH (const struct sampled_thread, other, &thread->process->threads)
        if (!other->waits.awake.until_ns && other->tracker.state != RUN_ENDED)
            consider_waker(&best, &wakeup, &other->waits.awake, other->id.tid, is_barrier);
    return best;
}

void wakeups_tick(struct sampled_thread *thread)
{
    const struct sampler *const sampler = thread->process->sampler;
    struct awake_period *const wakeup = &thread->waits.unexplained;
    if (!wakeup->woke_in ||
        sampler->now_ns - wakeup->until_ns < RECORDS_DELAY_PERIODS * sampler->period_ns)
        return;
    struct wait_history *const history = find_history(&thread->waits, wakeup->woke_in);
    if (history) {
        memmove(history->wakers + 1, history->wakers,
                sizeof history->wakers - sizeof *history->wakers);
        history->wakers[0] = guess_waker(thread, history->type == WAIT_ON_BARRIER);
        history->waker_count = MIN(history->waker_count + 1, LENGTH(history->wakers));
    }
    wakeup->woke_in = 0;
}

/* Any one guess may be a thread that woke by chance, or one that merely never sleeps. */
static pid_t median_waker(const struct wait_history *history)
{
    const struct waker_guess *const a = history->wakers, *const b = a + 1, *const c = a + 2;
    const struct waker_guess *const low = a->awake_ns < b->awake_ns ? a : b;
    const struct waker_guess *const high = low == a ? b : a;
    return (c->awake_ns < low->awake_ns ? low : c->awake_ns > high->awake_ns ? high : c)->tid;
}

void wakeups_add_history(struct sampled_thread *thread, const struct path *stack, struct wait *wait)
{
    struct thread_waits *const waits = &thread->waits;
    waits->stack = (stack_id)stack;
    struct wait_history *history = find_history(waits, waits->stack);
    history = history ? history : add_history(waits, waits->stack);

    /* A socket that there was no time to look up has the same role as the last one here. */
    if (wait->type == WAIT_ON_SOCKET &&
        (history->type == WAIT_ON_PEER || history->type == WAIT_ON_CLIENT))
        wait->type = (uint16_t)history->type;
    history->type = wait->type;

    const int64_t slept_ns = thread->process->sampler->now_ns - waits->awake.until_ns;
    const bool applies = slept_ns < STALE_FACTOR * history->length_ns + STALE_MARGIN_NS;
    const bool is_told_by_type =
        wait->type == WAIT_ON_FILE || wait->type == WAIT_ON_SLEEP || wait_is_for_lock(wait);
    wait->outcome = applies && !is_told_by_type ? (uint8_t)history->outcome : OUTCOME_UNKNOWN;
    if (!waits->needs_waker)
        return;
    if (wait->outcome == OUTCOME_WOKEN && history->waker_count < 2)
        wait->outcome = OUTCOME_UNKNOWN;
    wait->id = wait->outcome == OUTCOME_WOKEN ? median_waker(history) : 0;
}
