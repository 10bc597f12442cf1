#include "model/query/activity.h"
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
