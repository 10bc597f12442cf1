#include "model/query/activity.h"
#include "model/query/columns.h"
#include "unit/model/fixture.h"

MODEL_SUITE(outside);

/* Each second the thread runs for 500 ms, 200 of them in a task of 400. */
static void add_seconds(void)
{
    const struct path *const outer = path_named(NULL, "outer");
    for (int64_t second = 1; second <= 5; second++) {
        struct update *const update = new_update(1, second, 1);
        struct thread_state *const thread = update->snapshot.threads.items;
        thread->cpu_ns = second * SECOND / 2;
        thread->knows_ready = true;
        thread->ready_ns = (uint64_t)second * 80 * NS_PER_MS;
        add_instances(update, outer, 1, 400 * NS_PER_MS)->totals.measures =
            (union measures){{400 * NS_PER_MS, 50 * NS_PER_MS, .blocked_ns = 150 * NS_PER_MS}};
        add_instances(update, path_named(outer, "inner"), 1, 100 * NS_PER_MS);
        add_instances(update, path_of(NULL, KIND_OVERLAPPED, "d", "request"), 3, SECOND);
        apply(update);
    }
}

Test(outside, it_is_a_threads_life_less_its_outermost_work_whatever_tasks_are_selected)
{
    add_seconds();
    window_move(&window, 3 * SECOND, 5 * SECOND);
    const struct scope scopes[] = {{0}, {.text = "inner"}, {.one_thread = true, .thread = 1}};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        const struct outside outside = outside_of(&window, &scopes[i]);
        assert_is(outside.total_ns, 1200 * NS_PER_MS);
        cr_assert(outside.knows_cpu);
        assert_is(outside.cpu_ns, 600 * NS_PER_MS);
        assert_is(outside.ready_ns, 60 * NS_PER_MS);
    }
}

Test(outside, its_cpu_time_is_unknown_if_that_of_the_tasks_is)
{
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, path_named(NULL, "a"), 1, SECOND / 4);
    apply_and_look(update);
    assert_is(outside_of(&window, &(struct scope){0}).total_ns, SECOND / 4 * 3);
    cr_assert_not(outside_of(&window, &(struct scope){0}).knows_cpu);
}

static double busy_ns(const struct scope *scope)
{
    activities threads = activity_of_threads(&window, scope);
    const double ns = threads.items[0].busy_ns;
    vec_free(&threads);
    return ns;
}

Test(outside, a_wait_at_a_barrier_is_outside_any_task_but_makes_its_thread_busy)
{
    const struct path *const work = path_named(NULL, "work");
    const struct path *const join = path_of(NULL, KIND_LOCK_WAIT, "OMP Join Barrier", "f");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, work, 1, 4000);
    add_instances(update, join, 2, 100);
    add_instances(update, path_of(work, KIND_LOCK_WAIT, "OMP Barrier", "f"), 1, 7);
    add_instances(update, path_of(NULL, KIND_LOCK_WAIT, "mutex", "log"), 1, 5);
    vec_push(&update->snapshot.open_facets, (struct open_task){join, 1, 30, 1, .thread = 1});
    apply_and_look(update);

    assert_is(busy_ns(&(struct scope){0}), 4230);
    assert_is(busy_ns(&(struct scope){.text = "work"}), 4000);
    assert_is(outside_of(&window, &(struct scope){0}).total_ns, SECOND - 4000);
}

static const char *self_of(const struct row *row)
{
    return text("%s", column_format(column_with_key("self"), &(struct table){0}, row).text);
}

Test(outside, self_times_around_an_outlasted_task_are_marked_as_estimates)
{
    const struct path *const outer = path_named(NULL, "outer");
    const struct path *const first = path_named(outer, "first");
    const struct path *const second = path_named(first, "second");
    struct update *update = new_update(1, 1, 1);
    add_instances(update, outer, 1, 500 * NS_PER_MS);
    add_instances(update, first, 1, 300 * NS_PER_MS)->warnings = 1U << WARNING_OUT_OF_ORDER_END;
    add_instances(update, second, 1, 200 * NS_PER_MS);
    apply_and_look(update);
    const struct table *const table = table_of(NULL, (struct table_options){0});
    cr_assert_str_eq(self_of(table_find(table, outer)), "~200ms");
    cr_assert_str_eq(self_of(table_find(table, first)), "~100ms");
    cr_assert_str_eq(self_of(table_find(table, second)), "200ms");
    assert_is(table_find(table, first)->collector_warnings, 0);
    cr_assert_not(outside_of(&window, &(struct scope){0}).is_estimate);

    update = new_update(1, 2, 1);
    add_instances(update, outer, 1, 500 * NS_PER_MS)->warnings = 1U << WARNING_OUT_OF_ORDER_END;
    apply_and_look(update);
    const struct row outside = outside_as_row(&window, &(struct scope){0});
    cr_assert_str_eq(self_of(&outside), "~1.00s");
}
