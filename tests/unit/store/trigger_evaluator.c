/* Which instances and warnings fire the conditions of `record --when`. */
#include "store/write/flight/trigger_evaluator.h"

#include "unit/model/fixture.h"

static condition_list conditions;
static struct trigger_evaluator evaluator;
static const char *fired = ""; /* a line for each firing */

static void close_evaluator(void)
{
    evaluator_close(&evaluator);
    conditions_free(&conditions);
    fixture_teardown();
}

TestSuite(trigger_evaluator, .init = fixture_setup, .fini = close_evaluator, .timeout = 240);

static void note_firing(void *context, const struct firing *firing)
{
    (void)context;
    fired = text("%s%d s, %d: %s\n", fired, (int)(firing->time_ns / SECOND), (int)firing->count,
                 firing->message);
}

static void watch(const char *condition)
{
    cr_assert(conditions_add(&conditions, condition));
    evaluator = (struct trigger_evaluator){&conditions, &session, .fire = note_firing};
    evaluator_open(&evaluator);
}

static void feed(const struct update *update)
{
    evaluator_add_update(&evaluator, update);
    evaluator_add_moment(&evaluator, update->snapshot.time_ns);
}

/* An update in which one instance of the task has just ended. */
static struct update *ended(int64_t second, const char *name, int64_t duration_ns)
{
    struct update *const update = new_update(1, second, 1);
    const struct path *const path = path_named(NULL, name);
    add_instances(update, path, 1, (uint64_t)duration_ns);
    vec_push(&update->batches, (struct span_batch){1, .span_count = 1});
    vec_push(&update->spans,
             (struct span){path, second * SECOND - duration_ns, second * SECOND, .origin = 1});
    return update;
}

static struct update *without_span(struct update *update)
{
    update->spans.count = 0;
    *update->batches.items = (struct span_batch){1, .lost = {1, update->snapshot.time_ns, 1}};
    return update;
}

Test(trigger_evaluator, only_a_matching_task_above_the_limit_fires)
{
    watch("req* > 100ms");
    feed(ended(1, "other", SECOND));
    cr_assert(!evaluator.has_matched[0]);
    feed(ended(2, "request", 100 * NS_PER_MS));
    cr_assert(evaluator.has_matched[0]);
    cr_assert_str_empty(fired);

    struct update *const update = ended(3, "request", 100 * NS_PER_MS + 1);
    thread_state_set_name(update->snapshot.threads.items, "worker");
    update->spans.items->metadata = METADATA({"tenant", "slow", false});
    feed(update);
    cr_assert_str_eq(fired, "3 s, 1: request took 100ms on worker (tenant=slow)\n");
}

Test(trigger_evaluator, what_ended_before_the_first_poll_does_not_fire)
{
    watch("request>100ms");
    struct update *const update = ended(5, "request", 2 * SECOND);
    update->spans.items->end_ns--;
    update->batches.items->lost = (struct gap){1, 2, 1};
    add_instances(update, path_named(NULL, "request"), 1, SECOND);
    feed(update);
    cr_assert_str_empty(fired);
}

Test(trigger_evaluator, an_open_task_counts_once_and_its_end_is_reported)
{
    watch("request>1500ms");
    for (int64_t second = 2; second <= 4; second++) {
        struct update *const update = new_update(1, second, 1);
        vec_push(&update->snapshot.open,
                 (struct open_task){path_named(NULL, "request"), SECOND,
                                    (uint64_t)((second - 1) * SECOND), 1, .thread = 1});
        feed(update);
    }
    feed(ended(5, "request", 4 * SECOND));
    cr_assert_str_eq(fired,
                     "3 s, 1: request was still open after 2.00s\n5 s, 0: request took 4.00s\n");
}

Test(trigger_evaluator, a_histogram_fires_only_beyond_its_error)
{
    watch("request>100ms");
    feed(new_update(1, 1, 1));
    feed(without_span(ended(2, "request", 103 * NS_PER_MS)));
    cr_assert_str_empty(fired);
    feed(without_span(ended(3, "request", 120 * NS_PER_MS)));
    assert_has(fired, "3 s, 1: request took about 1");
}

Test(trigger_evaluator, a_counted_warning_fires_whenever_its_count_grows)
{
    static const uint64_t counts[] = {4, 4, 5, 5, 7};
    watch("unmatched_end");
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct update *const update = new_update(1, (int64_t)i + 1, 1);
        update->snapshot.warnings[WARNING_UNMATCHED_END] = counts[i];
        fired = "";
        feed(update);
        assert_is(fired[0] != '\0', i == 2 || i == 4);
    }
}
