#include "reader/sampler/budget.h"

#include "segment/ticks.h"
#include "support/harness.h"

SUITE(sampler_budget);

static struct sampling_budget budget = {99, 99, .since_ns = 0};
static int64_t now_ns, cpu_ns;

/* Returns the viewer's share of a core in the last second, in thousandths. */
static int64_t tick_for(int seconds, int64_t tick_us, double rest_share)
{
    int64_t before_ns = 0;
    for (int second = 0; second < seconds; second++) {
        before_ns = cpu_ns;
        for (const int64_t end_ns = now_ns + NS_PER_SECOND; now_ns < end_ns;) {
            const int64_t period_ns = NS_PER_SECOND / budget.hz + 1;
            now_ns += period_ns;
            cpu_ns += tick_us * 1000 + (int64_t)((double)period_ns * rest_share);
            budget_add_tick(&budget, now_ns, tick_us * 1000, cpu_ns);
        }
    }
    return (cpu_ns - before_ns) / 1000000;
}

Test(sampler_budget, a_cheap_sampler_keeps_its_rate)
{
    tick_for(10, 300, 0.01);
    assert_is(budget.hz, 99);
}

Test(sampler_budget, a_costly_one_backs_off_and_later_recovers)
{
    assert_between(tick_for(3, 2000, 0.02), 30, 50);
    const unsigned hz = budget.hz;
    tick_for(10, 2000, 0.02);
    assert_is(budget.hz, hz);
    tick_for(4, 100, 0.02);
    assert_is(budget.hz, 99);
}

Test(sampler_budget, it_backs_off_when_the_rest_leaves_little_room)
{
    assert_between(tick_for(5, 100, 0.044), 45, 49);
    assert_between(budget.hz, 20, 45);
}

Test(sampler_budget, reading_symbols_is_no_reason_to_back_off)
{
    for (int library = 0; library < 5; library++) {
        cpu_ns += NS_PER_SECOND / 2;
        budget_add_tick(&budget, now_ns, NS_PER_SECOND / 2, cpu_ns);
        tick_for(1, 30, 0.01);
        assert_is(budget.hz, 99);
    }
}

Test(sampler_budget, sampling_goes_on_however_costly_the_rest_is)
{
    tick_for(5, 100, 0.5);
    assert_is(budget.hz, 99);
    tick_for(10, 900000, 0.5);
    assert_is(budget.hz, 1);
}
