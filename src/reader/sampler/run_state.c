#include "reader/sampler/run_state.h"

#include "segment/ticks.h"
#include "util/units.h"
#include "util/vec.h"

bool tracker_advance(struct state_tracker *tracker, int64_t time_ns, int64_t *sample_ns)
{
    const int64_t period_ns = tracker->period_ns, from_ns = tracker->until_ns;
    time_ns = MAX(time_ns, from_ns);
    const int64_t end_tick = MIN(time_ns / period_ns + 1,
                                 tracker->stop_before_tick ? tracker->stop_before_tick : INT64_MAX);
    if ((tracker->state == RUN_READY || tracker->state == RUN_BLOCKED) &&
        tracker->next_tick < end_tick) {
        *sample_ns = MAX(tracker->next_tick * period_ns, from_ns);
        tracker->next_tick++;
        return true;
    }
    tracker->next_tick = MAX(tracker->next_tick, end_tick);
    tracker->until_ns = time_ns;
    if (tracker->state != RUN_ON_CPU)
        return false;

    /* The kernel samples once per period of CPU time. A sample half a period late was skipped. */
    if (tracker->ran_ns < period_ns)
        tracker->sample_due_ns = from_ns + period_ns - tracker->ran_ns;
    tracker->ran_ns += time_ns - from_ns;
    if (tracker->ran_ns <= period_ns + period_ns / 2)
        return false;
    *sample_ns = tracker->sample_due_ns;
    tracker->ran_ns -= period_ns;
    tracker->sample_due_ns = time_ns - (tracker->ran_ns - period_ns);
    return true;
}

/* The state that a poll saw is ignored if the scheduler's times differ by this many ticks. */
enum { TOLERATED_TICKS = 4 };

enum run_state balance_take(struct state_balance *balance, enum state_evidence evidence,
                            int64_t ticks_left, int64_t period_ns)
{
    /* The thread was blocked if the balance has less runnable time left than this. */
    const int64_t blocked_below_ns[] = {
        [EVIDENCE_SEEN_BLOCKED] = TOLERATED_TICKS * period_ns,
        [EVIDENCE_SEEN_RUNNABLE] = -TOLERATED_TICKS * period_ns,
        [EVIDENCE_TASK_SLEEPS] = ticks_left * period_ns - period_ns / 2,
        [EVIDENCE_NONE] = -period_ns,
        [EVIDENCE_SURELY_RUNNABLE] = INT64_MIN,
    };
    if (balance->running_ns + balance->ready_ns < blocked_below_ns[evidence])
        return RUN_BLOCKED;
    /* The CPU time in schedstat lags by a few milliseconds, so a near tie counts as running. */
    const bool is_ready = balance->ready_ns > balance->running_ns + period_ns / 2;
    *(is_ready ? &balance->ready_ns : &balance->running_ns) -= period_ns;
    return is_ready ? RUN_READY : RUN_ON_CPU;
}

/* A recorded switch costs a thread one or two microseconds, so the high rate costs up to 1%. */
enum { HIGH_SWITCHES_PER_SECOND = 4000, LOW_SWITCHES_PER_SECOND = 1000 };
enum { RISE_INTERVAL_NS = 100 * NS_PER_MS, FALL_INTERVAL_NS = 500 * NS_PER_MS };

void switch_rate_update(struct switch_rate *rate, int64_t now_ns)
{
    const int64_t interval_ns = rate->is_high ? FALL_INTERVAL_NS : RISE_INTERVAL_NS;
    const int64_t elapsed_ns = now_ns - rate->since_ns;
    const double seconds = (double)MAX(elapsed_ns, interval_ns) / NS_PER_SECOND;
    const bool is_high = (double)rate->count / seconds >
                         (rate->is_high ? LOW_SWITCHES_PER_SECOND : HIGH_SWITCHES_PER_SECOND);
    if (is_high || elapsed_ns >= interval_ns)
        *rate = (struct switch_rate){now_ns, .is_high = is_high,
                                     .per_second = (double)rate->count * NS_PER_SECOND /
                                                   (double)MAX(elapsed_ns, 1)};
}
