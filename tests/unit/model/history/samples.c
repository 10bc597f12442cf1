/* Timed samples: merging, order, and which of them outlive the budget. */
#include "unit/model/fixture.h"

MODEL_SUITE(sample_store);

static stack_samples held(int64_t begin_ns, int64_t end_ns)
{
    return sample_store_find(&session.processes.items[0]->samples, 1, begin_ns, end_ns, 0);
}

Test(sample_store, a_long_sleep_is_one_entry_and_a_late_sample_splits_it)
{
    const struct path *const sleep = function_named(NULL, "sleep");
    for (int64_t second = 1; second <= 5; second++) {
        struct update *const update = new_update(1, second, 1);
        add_timed_samples(update, sleep, SAMPLE_BLOCKED, (second - 1) * SECOND, 100);
        apply(update);
    }
    assert_is(held(0, 5 * SECOND).count, 1);
    assert_is(sample_clip(*held(0, 5 * SECOND).items, SECOND, 3 * SECOND).count, 200);

    struct update *const update = new_update(1, 6, 1);
    add_timed_samples(update, function_named(NULL, "work"), SAMPLE_RUNNING, 4 * SECOND + 5, 1);
    apply(update);
    const stack_samples all = held(0, 5 * SECOND);
    assert_is(all.count, 3);
    assert_is(all.items[0].count, 401);
    assert_is(all.items[1].state, SAMPLE_RUNNING);
    assert_is(all.items[2].time_ns, 4 * SECOND + SAMPLE_PERIOD);
    assert_is(all.items[2].count, 99);
}

Test(sample_store, the_samples_of_a_slow_instance_outlive_the_budget_and_its_thread)
{
    const struct path *const task = path_named(NULL, "request");
    session.sample_budget = 1000 * sizeof(struct stack_sample);
    for (int64_t second = 1; second <= 400; second++) {
        struct update *const update = new_update(1, second, second < 10 ? 1 : (uint32_t)second);
        for (int i = 0; i < 100; i++)
            add_timed_samples(update, function_named(task, i % 2 ? "odd" : "even"), SAMPLE_RUNNING,
                              (second - 1) * SECOND + i * SAMPLE_PERIOD, 1);
        if (second == 3)
            vec_push(&update->slow, (struct slow_instance){1, task, "main", 1, 2 * SECOND,
                                                           .end_ns = 2 * SECOND + SECOND / 5});
        apply(update);
    }
    const struct sample_store *const store = &session.processes.items[0]->samples;
    assert_between(store->count, 700, 1000);
    assert_between(map_count(&store->by_thread), 8, 11);
    assert_is(held(2 * SECOND, 2 * SECOND + SECOND / 5).count, 20);
    assert_is(held(3 * SECOND, 9 * SECOND).count, 0);
    assert_is(sample_store_find(store, 400, 0, TIME_MAX, 0).count, 100);
}
