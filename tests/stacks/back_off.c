#include <signal.h>
#include <unistd.h>

#include "reader/sampler/sampler.h"
#include "reader/system/timebase.h"
#include "support/harness.h"

SUITE(back_off);

static void add_up(void *sampled_ns, const struct update *update)
{
    VEC_EACH (change, &update->changes)
        *(uint64_t *)sampled_ns += change->totals.sum_ns;
}

static void tick_for(struct sampler *sampler, int64_t ms)
{
    for (const int64_t end_ns = timebase_now() + ms * NS_PER_MS; timebase_now() < end_ns;) {
        usleep(1000);
        if (sampler_due_ns(sampler) <= timebase_now())
            sampler_tick(sampler);
    }
}

static size_t count_reductions(const struct sampler *sampler)
{
    size_t count = 0;
    VEC_EACH (problem, sampler_problems(sampler))
        count += problem->kind == PROBLEM_STACKS_REDUCED;
    return count;
}

Test(back_off, says_so_and_still_covers_all_the_time)
{
    struct target *const sleeper = target_start("sleep 1000");
    struct catalog catalog = {0};
    struct sampler *const sampler = sampler_create(&catalog);
    uint64_t sampled_ns = 0;
    const struct sink sink = {add_up, .context = &sampled_ns};
    sampler_set_rate(sampler, SAMPLER_USUAL_HZ);
    sampler_add_target(sampler, sleeper->pid);
    tick_for(sampler, 100);
    sampler_poll_unmarked(sampler, timebase_now(), &sink);

    sampled_ns = 0;
    const int64_t start_ns = timebase_now();
    tick_for(sampler, 1100);
    sampler_back_off(sampler, 20);
    assert_is(count_reductions(sampler), 1);
    tick_for(sampler, 800);
    sampler_back_off(sampler, SAMPLER_USUAL_HZ);
    assert_is(count_reductions(sampler), 0);
    tick_for(sampler, 100);
    const int64_t passed_ms = (timebase_now() - start_ns) / NS_PER_MS;
    sampler_poll_unmarked(sampler, timebase_now(), &sink);
    assert_between(sampled_ns / NS_PER_MS, passed_ms - 300, passed_ms + 300);

    sampler_destroy(sampler);
    catalog_free(&catalog);
    target_finish(sleeper, SIGKILL);
}
