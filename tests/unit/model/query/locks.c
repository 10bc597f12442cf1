#include "model/query/locks.h"
#include "unit/model/fixture.h"

MODEL_SUITE(lock_list);

static void add_open_wait(struct update *update, const struct path *wait, uint64_t age_ns)
{
    vec_push(&update->snapshot.open_facets, (struct open_task){wait, 1, age_ns, 1, .thread = 1});
}

Test(lock_list, waits_and_holds_of_one_name_add_up_by_task)
{
    const struct path *const query = path_named(NULL, "query");
    const struct path *const compact = path_named(NULL, "compact");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, path_of(NULL, KIND_LOCK_WAIT, "mutex", "log"), 1, 5);
    add_instances(update, path_of(query, KIND_LOCK_WAIT, "mutex", "table"), 3, 100);
    add_instances(update, path_of(compact, KIND_LOCK_WAIT, "mutex", "table"), 1, 400);
    add_instances(update, path_of(compact, KIND_LOCK_HOLD, "mutex", "table"), 2, 1000);
    apply_and_look(update);

    lock_list locks = locks_in_scope(&window, &(struct scope){0});
    assert_is(locks.count, 2);
    const struct lock *const table = &locks.items[0];
    cr_assert_str_eq(table->name, "table");
    assert_is(table->waits, 4);
    assert_is(table->wait_ns, 700);
    assert_is(table->max_wait_ns, 400);
    assert_is(table->hold_ns, 2000);
    cr_assert_eq(table->waiters.items[0].task, compact);
    assert_is(table->waiters.items[1].ns, 300);
    cr_assert_null(locks.items[1].waiters.items[0].task);
    locks_free(&locks);
}

Test(lock_list, a_wait_that_goes_on_adds_only_its_time_in_the_window)
{
    const struct path *const wait = path_of(NULL, KIND_LOCK_WAIT, "mutex", "table");
    for (int64_t second = 10; second <= 12; second++) {
        struct update *const update = new_update(1, second, 1);
        add_open_wait(update, wait, (uint64_t)((second - 3) * SECOND));
        apply(update);
    }
    window_move(&window, 10 * SECOND, 12 * SECOND);
    lock_list locks = locks_in_scope(&window, &(struct scope){0});
    assert_is(locks.count, 1);
    assert_is(locks.items[0].waits, 0);
    assert_is(locks.items[0].waiting_now, 1);
    assert_is(locks.items[0].wait_ns, 2 * SECOND);
    assert_is(locks.items[0].max_wait_ns, 9 * SECOND);
    locks_free(&locks);
}
