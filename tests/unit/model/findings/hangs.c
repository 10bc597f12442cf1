#include "unit/model/findings/waited.h"

SCENE_SUITE(hangs);

/* After 100 instances of a millisecond, one has been open for so long when ten seconds end. */
static void hangs_in(const char *thread, const char *task, uint64_t seconds)
{
    const uint32_t id = on_thread(thread)->id;
    measured(task, 100, SCENE_RUNNING, 100);
    vec_push(&scene_update()->snapshot.open,
             (struct open_task){task_path(task), (int64_t)(10 - seconds) * SECOND, seconds * SECOND,
                                .count = 1, .thread = id});
}

static void waits_for(const char *thread, const char *holder)
{
    const int32_t tid = on_thread(holder)->tid;
    on_thread(thread)->holder_tid = tid;
}

Test(hangs, a_deadlock_is_one_finding_however_many_wait_behind_it)
{
    hangs_in("writer", "store", 4);
    hangs_in("reader", "load", 4);
    hangs_in("bystander", "count", 3);
    waits_for("writer", "reader");
    waits_for("reader", "writer");
    waits_for("bystander", "writer");
    scene_moment(10);
    cr_assert_str_eq(verdict(), "deadlock: writer in store and reader in load are deadlocked: each "
                                "waits for a lock that the other holds\n");
}

Test(hangs, a_long_cycle_names_only_its_first_threads)
{
    enum { THREADS = 50 };
    for (int i = 0; i < THREADS; i++)
        waits_for(text("t%d", i), text("t%d", (i + 1) % THREADS));
    scene_moment(10);
    cr_assert_str_eq(verdict(), "deadlock: t1, t2, t3, t4, t5, t6 and 44 more are deadlocked: each "
                                "waits for a lock that the next holds\n");
}

Test(hangs, of_stuck_tasks_the_holder_is_named_and_not_its_victims)
{
    hangs_in("worker-1", "query", 5);
    hangs_in("janitor", "compact", 4);
    waits_for("worker-1", "janitor");
    on_thread("janitor")->stack = stack_path("compact", "main;flush_log;fsync@libc.so.6");
    scene_moment(10);
    cr_assert_str_eq(verdict(),
                     "stuck: compact has been stuck for 4.00s on janitor, though its p99 "
                     "is 1.00ms; it waits in flush_log, calling fsync\n");
}

Test(hangs, a_task_that_is_stuck_on_several_threads_is_one_finding_and_comes_first)
{
    ran("compress", "main;find_matches", 9000);
    hangs_in("worker-1", "query", 2);
    hangs_in("worker-2", "query", 3);
    scene_moment(10);
    assert_has(verdict(), "query has been stuck for 3.00s on worker-2, with 1 more");
    assert_is(scene_findings()->count, 2);
    assert_is(scene_findings()->items[0].code, FINDING_STUCK);
}

Test(hangs, a_wait_for_work_is_not_stuck_when_the_work_stops)
{
    const uint32_t id = on_thread("spare worker")->id;
    on_thread("spare worker")->kernel_state = 'R'; /* A fatal signal has just woken it. */
    on_thread("worker");
    measured("run job", 100, SCENE_RUNNING, 50);
    measured("take job", 100, SCENE_BLOCKED, 100);
    vec_push(&scene_update()->snapshot.open,
             (struct open_task){task_path("take job"), 5 * SECOND, 5 * SECOND, 1, .thread = id,
                                .measures = {.measured_ns = 5 * SECOND, .blocked_ns = 5 * SECOND}});
    scene_moment(10);
    cr_assert_str_empty(verdict());
}

Test(hangs, a_threads_only_task_is_stuck_though_it_usually_waits)
{
    const uint32_t id = on_thread("worker")->id;
    on_thread("worker")->waits_in = catalog_name(&session.catalog, "futex", SIZE_MAX);
    on_thread("worker")->kernel_state = 'S';
    measured("request", 100, SCENE_BLOCKED, 100);
    vec_push(&scene_update()->snapshot.open,
             (struct open_task){task_path("request"), 5 * SECOND, 5 * SECOND, 1, .thread = id,
                                .measures = {.measured_ns = 5 * SECOND, .blocked_ns = 5 * SECOND}});
    scene_moment(10);
    assert_has(verdict(), "stuck: request has been stuck for 5.00s on worker");
}

static void ends_at(int64_t second)
{
    VEC_EACH (thread, &scene_update()->snapshot.threads) {
        thread->holder_tid = 0;
        thread->stack = NULL;
    }
    scene_update()->snapshot.state = PROCESS_EXITED;
    scene_moment(second);
}

Test(hangs, a_deadlock_is_still_named_after_the_process_has_ended)
{
    waits_for("writer", "reader");
    waits_for("reader", "writer");
    scene_moment(9);
    ends_at(10);
    assert_has(verdict(), "deadlock: reader and writer are deadlocked");
}

Test(hangs, a_stuck_task_keeps_its_function_after_the_process_has_ended)
{
    on_thread("janitor")->stack = stack_path("compact", "main;flush_log;fsync@libc.so.6");
    measured("compact", 100, SCENE_RUNNING, 100);
    scene_moment(9);
    hangs_in("janitor", "compact", 4);
    ends_at(10);
    assert_has(verdict(), "; it waits in flush_log, calling fsync\n");
}

static const char *warned(void)
{
    process_warnings list = findings_raise_warnings(&window);
    const char *all = "";
    VEC_EACH (warning, &list)
        all = text("%s%s %s|", all, warning_code(warning->code), warning->path->title);
    process_warnings_free(&list);
    return all;
}

Test(hangs, a_victim_has_a_warning_but_no_finding)
{
    hangs_in("worker", "query", 5);
    hangs_in("janitor", "compact", 4);
    waits_for("worker", "janitor");
    scene_moment(10);
    assert_lacks(verdict(), "query");
    assert_has(warned(), "stuck query|");
}

/* The worker's tasks have come by turns, and now one that usually waits has been in this call. */
static void last_step_waits_in(const char *call)
{
    struct thread_state *const worker = on_thread("worker");
    const uint32_t id = worker->id;
    worker->waits_in = catalog_name(&session.catalog, call, SIZE_MAX);
    worker->wait_type = WAIT_ON_EVENTS;
    measured("handle", 100, SCENE_RUNNING, 50);
    measured("fetch", 100, SCENE_BLOCKED, 100);
    vec_push(&scene_update()->snapshot.open,
             (struct open_task){task_path("fetch"), 5 * SECOND, 5 * SECOND, 1, .thread = id,
                                .measures = {.measured_ns = 5 * SECOND, .blocked_ns = 5 * SECOND}});
    scene_moment(10);
}

Test(hangs, an_event_loop_with_no_work_has_no_warning)
{
    last_step_waits_in("epoll_wait");
    cr_assert_str_empty(verdict());
    cr_assert_str_empty(warned());
}

Test(hangs, a_pause_is_no_wait_for_work)
{
    last_step_waits_in("pause");
    assert_has(verdict(), "stuck: fetch has been stuck");
    cr_assert_str_eq(warned(), "stuck fetch|");
}

Test(hangs, a_task_is_starved_though_each_of_its_parts_waits_only_a_little)
{
    for (int i = 0; i < 10; i++)
        measured(text("frame/part %d", i), 10, SCENE_READY, 60);
    assert_has(verdict(), "starved: frame waits 100% of its time for a CPU");
    cr_assert_str_eq(warned(), "starved frame|");
}

Test(hangs, a_task_that_usually_sleeps_and_now_waits_on_a_condition_is_stuck)
{
    const uint32_t id = on_thread("worker")->id;
    measured("handle", 100, SCENE_RUNNING, 50);
    waited("fetch", "run;usleep" LIBC, 100, WAIT_ON_SLEEP);
    ended("fetch", 100);
    waited("fetch", "run;pthread_cond_wait" LIBC, 5000, WAIT_ON_CONDITION);
    vec_push(&scene_update()->snapshot.open,
             (struct open_task){task_path("fetch"), 5 * SECOND, 5 * SECOND, 1, .thread = id,
                                .measures = {.measured_ns = 5 * SECOND, .blocked_ns = 5 * SECOND}});
    scene_moment(10);
    assert_has(verdict(), "stuck: fetch has been stuck");
}

static void waits_on_condition_in(const char *thread, const char *task)
{
    const uint32_t id = on_thread(thread)->id;
    on_thread(thread)->waits_in = catalog_name(&session.catalog, "futex", SIZE_MAX);
    on_thread(thread)->wait_type = WAIT_ON_CONDITION;
    vec_push(&scene_update()->snapshot.open,
             (struct open_task){task_path(task), 5 * SECOND, 5 * SECOND, 1, .thread = id,
                                .measures = {.measured_ns = 5 * SECOND, .blocked_ns = 5 * SECOND}});
}

Test(hangs, a_worker_that_has_finished_a_backlog_is_not_stuck)
{
    on_thread("worker");
    measured("dequeue", 1000, SCENE_RUNNING, 1);
    measured("job", 1000, SCENE_RUNNING, 500);
    waits_on_condition_in("worker", "dequeue");
    scene_moment(10);
    cr_assert_str_empty(warned());
}

Test(hangs, nor_is_a_pool_that_waits_at_the_start_of_its_task)
{
    for (int i = 0; i < 2; i++) {
        on_thread(text("worker-%d", i));
        measured("turn", 50, SCENE_RUNNING, 100);
        measured("turn", 50, SCENE_BLOCKED, 100);
        waits_on_condition_in(text("worker-%d", i), "turn");
    }
    scene_moment(10);
    cr_assert_str_empty(warned());
}
