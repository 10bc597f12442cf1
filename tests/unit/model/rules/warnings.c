#include "model/findings/judge.h"

#include "unit/model/fixture.h"

MODEL_SUITE(warnings);

/* "code: message|" for each. */
static const char *raised(void)
{
    process_warnings list = {0};
    const char *all = "";
    process_warnings judged = findings_raise_warnings(&window);
    warnings_of_process(&list, &window, session.processes.items[0], &judged);
    process_warnings_free(&judged);
    VEC_EACH (notice, &list)
        all = text("%s%s: %s|", all, warning_code(notice->code), notice->message);
    process_warnings_free(&list);
    return all;
}

Test(warnings, a_task_that_waits_for_a_cpu_is_starved_and_not_stuck)
{
    const struct path *const path = path_named(NULL, "work");
    for (int64_t second = 1; second <= 2; second++) {
        struct update *const update = new_update(1, 10 * second, 1);
        add_instances(update, path, 10, 1000)->totals.measures.measured_ns = 10000;
        struct open_task *const task = vec_push(
            &update->snapshot.open, (struct open_task){path, 1, 2 * SECOND, 1, .thread = 1});
        task->measures.measured_ns = task->age_ns;
        *(second == 1 ? &task->measures.ready_ns : &task->measures.blocked_ns) = 2 * SECOND - 1000;
        apply_and_look(update);
        assert_has(raised(),
                   second == 1 ? "starved: work waits 100% of its time for a CPU" : "stuck: work");
        assert_lacks(raised(), second == 1 ? "stuck" : "starved");
    }
}

Test(warnings, a_wait_that_is_sometimes_long_is_not_too_short)
{
    const struct path *const path = path_named(NULL, "lock wait");
    struct update *update = new_update(1, 1, 1);
    add_instances(update, path, 1000000, 30);
    apply_and_look(update);
    assert_has(raised(), "too_short: lock wait");

    update = new_update(1, 2, 1);
    add_instances(update, path, 1, 50 * NS_PER_MS);
    apply_and_look(update);
    cr_assert_str_empty(raised());
}

Test(warnings, a_circle_of_holders_is_one_deadlock_and_a_chain_is_none)
{
    static const int32_t holders[][4] = {{2, 3, 4, 0}, {2, 3, 4, 3}};
    for (int round = 0; round < 2; round++) {
        struct update *const update = new_update(1, round + 1, 1);
        update->snapshot.threads.count = 0;
        for (int32_t tid = 1; tid <= 4; tid++)
            thread_state_set_name(
                vec_push(&update->snapshot.threads,
                         (struct thread_state){(uint32_t)tid, tid,
                                               .holder_tid = holders[round][tid - 1]}),
                text("t%d", tid));
        vec_push(&update->snapshot.open,
                 (struct open_task){path_named(NULL, "pay"), 1, 5, 1, .thread = 4});
        apply_and_look(update);
        cr_assert_str_eq(raised(),
                         round ? "deadlock: t3 and t4 in pay are deadlocked: each waits for a lock "
                                 "that the other holds. Take the locks in one order everywhere.|"
                               : "");
    }
}
