#include "reader/sampler/run_state.h"

#include <criterion/criterion.h>

enum { PERIOD = 1000, MS = 1000000 };

#define ASSERT_SAMPLES(tracker, until, ...) \
    assert_samples(tracker, until, (const int64_t[]){__VA_ARGS__, INT64_MIN})
#define ASSERT_NO_SAMPLES(tracker, until) ASSERT_SAMPLES(tracker, until, INT64_MIN)

static void assert_samples(struct state_tracker *tracker, int64_t until, const int64_t *expected)
{
    int64_t time = 0;
    for (; *expected != INT64_MIN; expected++) {
        cr_assert(tracker_advance(tracker, until, &time), "no sample at %ld", (long)*expected);
        cr_assert_eq(time, *expected, "a sample at %ld, not %ld", (long)time, (long)*expected);
    }
    cr_assert_not(tracker_advance(tracker, until, &time), "a sample at %ld", (long)time);
}

static struct state_tracker tracker_in(enum run_state state)
{
    return (struct state_tracker){PERIOD, state, .until_ns = 10100, .next_tick = 11};
}

Test(sampler_states, each_tick_off_the_cpu_counts_once_in_the_state_of_its_time)
{
    struct state_tracker tracker = tracker_in(RUN_BLOCKED);
    ASSERT_SAMPLES(&tracker, 13000, 11000, 12000, 13000);
    ASSERT_NO_SAMPLES(&tracker, 13900);
    tracker.state = RUN_ON_CPU;
    ASSERT_NO_SAMPLES(&tracker, 14200);
    tracker.state = RUN_READY;
    ASSERT_SAMPLES(&tracker, 15500, 15000);
    ASSERT_NO_SAMPLES(&tracker, 12000);
    tracker.state = RUN_UNKNOWN;
    ASSERT_NO_SAMPLES(&tracker, 20500);
    tracker.state = RUN_BLOCKED;
    ASSERT_SAMPLES(&tracker, 21000, 21000);
}

Test(sampler_states, a_tick_that_is_put_off_takes_the_later_state)
{
    struct state_tracker tracker = tracker_in(RUN_BLOCKED);
    tracker.stop_before_tick = 12;
    ASSERT_SAMPLES(&tracker, 12010, 11000);
    tracker.state = RUN_ON_CPU;
    ASSERT_NO_SAMPLES(&tracker, 12030);
    tracker.stop_before_tick = 0;

    struct state_tracker asleep = tracker;
    asleep.state = RUN_BLOCKED;
    ASSERT_SAMPLES(&asleep, 12050, 12030);
    ASSERT_NO_SAMPLES(&tracker, 12050);
    cr_assert_eq(tracker.next_tick, 13);
}

Test(sampler_states, an_overdue_running_sample_is_dated_by_cpu_time)
{
    struct state_tracker tracker = tracker_in(RUN_ON_CPU);
    ASSERT_NO_SAMPLES(&tracker, 10700);
    tracker.state = RUN_BLOCKED;
    ASSERT_SAMPLES(&tracker, 11500, 11000);
    tracker.state = RUN_ON_CPU;
    ASSERT_NO_SAMPLES(&tracker, 12300);
    ASSERT_SAMPLES(&tracker, 14500, 11900, 12900, 13900);
}

Test(sampler_states, the_schedulers_sums_overrule_polls_that_are_biased)
{
    for (enum state_evidence seen = EVIDENCE_SEEN_BLOCKED; seen <= EVIDENCE_SEEN_RUNNABLE; seen++) {
        struct state_balance balance = {0};
        int counts[RUN_ENDED] = {0};
        for (int tick = 0; tick < 1000; tick++) {
            balance.running_ns += 300;
            balance.ready_ns += 200;
            counts[balance_take(&balance, seen, 1, PERIOD)]++;
        }
        cr_assert_leq(abs(counts[RUN_ON_CPU] - 300), 5);
        cr_assert_leq(abs(counts[RUN_READY] - 200), 5);
        cr_assert_leq(abs(counts[RUN_BLOCKED] - 500), 5);
    }
}

Test(sampler_states, missed_ticks_are_blocked_only_as_far_as_the_sums_allow)
{
    struct state_balance balance = {.running_ns = 3000};
    for (int left = 10; left > 0; left--)
        cr_assert_eq(balance_take(&balance, EVIDENCE_TASK_SLEEPS, left, PERIOD),
                     left > 3 ? RUN_BLOCKED : RUN_ON_CPU);
    for (int tick = 0; tick < 20; tick++)
        cr_assert_neq(balance_take(&balance, EVIDENCE_SURELY_RUNNABLE, 1, PERIOD), RUN_BLOCKED);
}

static void switch_for(struct switch_rate *rate, int64_t *now_ns, int ms, uint64_t each_ms)
{
    for (int i = 0; i < ms; i++) {
        rate->count += each_ms;
        switch_rate_update(rate, *now_ns += MS);
    }
}

Test(sampler_states, the_rate_of_switches_is_high_soon_and_low_again_late)
{
    struct switch_rate rate = {0};
    int64_t now_ns = 0;
    switch_for(&rate, &now_ns, 1000, 3);
    cr_assert_not(rate.is_high);
    switch_for(&rate, &now_ns, 10, 200);
    cr_assert(rate.is_high);
    switch_for(&rate, &now_ns, 2000, 3);
    cr_assert(rate.is_high);
    switch_for(&rate, &now_ns, 1000, 0);
    cr_assert_not(rate.is_high);
}
