/* These tests call the sampler directly, on real processes. */
#include "reader/sampler/sampler.h"

#include <signal.h>
#include <unistd.h>

#include "reader/sampler/sampler_state.h"
#include "reader/system/timebase.h"
#include "support/harness.h"

SUITE(sampler);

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

Test(sampler, a_lower_rate_is_told_and_still_covers_all_the_time)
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

static const struct sampled_sleep *await_sleep(struct sampler *sampler, enum wait_type type)
{
    for (;; tick_for(sampler, 20))
        MAP_EACH (const struct sampled_process, process, &sampler->processes)
            MAP_EACH (const struct sampled_thread, thread, &process->threads)
                if (thread->sleep.stack && stack_wait(thread->sleep.stack)->type == type)
                    return &thread->sleep;
}

Test(sampler, the_stack_of_a_sleep_survives_the_catalogs_collection)
{
    struct target *const sleeper = target_start("sleep 1000");
    struct catalog catalog = {0};
    struct sampler *const sampler = sampler_create(&catalog);
    sampler_set_rate(sampler, SAMPLER_USUAL_HZ);
    sampler_add_target(sampler, sleeper->pid);
    const struct path *const calls = await_sleep(sampler, WAIT_ON_SLEEP)->calls;
    const uint32_t id = calls->id;

    catalog.is_collection_due = true;
    catalog_collect(&catalog);
    cr_assert_eq(catalog.by_id.items[id - 1], calls);

    sampler_destroy(sampler);
    catalog_free(&catalog);
    target_finish(sleeper, SIGKILL);
}

static void add_blocked(void *blocked_ns, const struct update *update)
{
    VEC_EACH (sample, &update->samples)
        if (sample->state == SAMPLE_BLOCKED)
            *(uint64_t *)blocked_ns += sample_totals(sample).sum_ns;
}

Test(sampler, a_late_poll_does_not_take_a_busy_thread_for_a_blocked_one)
{
    struct target *const spinner = target_start("sh -c 'echo ready; while :; do :; done'");
    target_read_line(spinner);
    struct catalog catalog = {0};
    struct sampler *const sampler = sampler_create(&catalog);
    sampler_set_rate(sampler, SAMPLER_USUAL_HZ);
    sampler_add_target(sampler, spinner->pid);
    ((struct sampled_process *)map_first(&sampler->processes))->is_perf_refused = true;
    tick_for(sampler, 100);
    sleep(3);

    uint64_t blocked_ns = 0;
    sampler_poll_unmarked(sampler, timebase_now(),
                          &(struct sink){add_blocked, .context = &blocked_ns});
    assert_between(blocked_ns / NS_PER_MS, 0, 1000);

    sampler_destroy(sampler);
    catalog_free(&catalog);
    target_finish(spinner, SIGKILL);
}
