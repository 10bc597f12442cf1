#include "unit/model/findings/played.h"
#include "unit/model/findings/waited.h"

SCENE_SUITE(handoff);

/* The thread's task waits for 80% of its time, and is woken by `waker`. */
static int32_t consumer(const char *thread, const char *task, int32_t waker)
{
    const int32_t tid = on_thread(thread)->tid;
    waited(task, "run;take", 800, WAIT_ON_CONDITION, .id = waker, .outcome = OUTCOME_WOKEN);
    for (int i = 0; i < 4; i++)
        ran(task, text("run;use%d", i), 50);
    return tid;
}

Test(handoff, names_the_thread_that_is_always_busy)
{
    consumer("main", "train", busy_thread("loader", "resize"));
    cr_assert_str_eq(
        verdict(),
        "handoff: train waits 80% of its time on a condition, while loader is busy in resize\n");
}

Test(handoff, follows_a_pipeline_to_its_slowest_stage)
{
    consumer("main", "train", consumer("collator", "collate", busy_thread("loader", "resize")));
    assert_has(verdict(), "while loader is busy in resize (and 1 more like it)\n");
    cr_assert_eq(scene_findings()->count, 1);
}

Test(handoff, a_worker_that_a_resting_thread_feeds_gives_none)
{
    busy_thread("cruncher", "crunch");
    const int32_t dispatcher = on_thread("dispatcher")->tid;
    waited(NULL, "dispatch;accept" LIBC, 1000, WAIT_ON_LISTENER);
    consumer("worker", "serve", dispatcher);
    cr_assert_str_empty(verdict());
}

Test(handoff, of_two_busy_threads_it_names_only_one_whose_task_ends_as_often)
{
    consumer("main", "train", busy_thread("cruncher", "crunch"));
    busy_thread("loader", "resize");
    cr_assert_str_empty(verdict());

    ended("resize", 50);
    on_thread("main");
    ended("train", 49);
    assert_has(verdict(), "while loader is busy in resize");
}

Test(handoff, a_thread_that_is_woken_and_does_nothing_gives_none)
{
    const int32_t tid = busy_thread("main", "work");
    on_thread("worker");
    waited("wait", "run;take", 1000, WAIT_ON_CONDITION, .id = tid, .outcome = OUTCOME_WOKEN);
    cr_assert_str_empty(verdict());
}

Test(handoff, a_thread_of_a_python_library_is_no_victim)
{
    const int32_t waker = busy_thread("main", "resize");
    on_thread("QueueFeederThread");
    catalog_set_source(&session.catalog, stack_path(NULL, "feed@queues.py:1"),
                       "/usr/lib/python3.11/multiprocessing/queues.py");
    waited(NULL, "feed@queues.py:1;sem_wait" LIBC, 900, WAIT_ON_CONDITION, .id = waker,
           .outcome = OUTCOME_WOKEN);
    ran(NULL, "feed@queues.py:1", 100);
    assert_lacks(verdict(), "handoff");
}

Test(handoff, a_pipe_leads_to_another_process)
{
    waited("train", "main;poll" LIBC, 1000, WAIT_ON_PIPE, .object = "a pipe", .detail = "shop",
           .id = 200, .outcome = OUTCOME_WOKEN);
    ended("train", 20);
    in_process(2);
    busy_thread("main", "resize");
    cr_assert_str_eq(verdict(), "handoff: train waits 100% of its time on a pipe, while main (PID "
                                "200) is busy in resize\n");
}

Test(handoff, a_join_of_workers_that_run_side_by_side_gives_none)
{
    const int32_t tid = busy_thread("worker-1", "solve");
    on_thread("main");
    waited("step", "main;pthread_join" LIBC, 1000, WAIT_ON_JOIN, .object = "worker-1", .id = tid);
    ended("step", 5);
    assert_has(verdict(),
               "step waits 100% of its time to join a thread, while worker-1 is busy in solve");

    busy_thread("worker-2", "solve");
    cr_assert_str_empty(verdict());
}

Test(handoff, a_barrier_needs_a_fifth_of_the_time_of_its_threads)
{
    const int32_t tid = busy_thread("worker-1", "step/compute");
    busy_thread("worker-2", "step/compute");
    ended("step", 100);
    for (int i = 0; i < 2; i++) {
        waited("step/sync", "run;pthread_barrier_wait" LIBC, i ? 400 : 200, WAIT_ON_BARRIER,
               .id = tid, .outcome = OUTCOME_WOKEN);
        cr_assert_eq(strstr(verdict(), "at a barrier") != NULL, i, "%s", verdict());
    }
}

Test(handoff, one_wrong_guess_in_an_idle_pool_gives_none)
{
    const int32_t busy = busy_thread("cruncher", "crunch");
    const int32_t ticker = on_thread("ticker")->tid;
    waited(NULL, "tick;usleep" LIBC, 1000, WAIT_ON_SLEEP);
    for (int i = 0; i < 3; i++)
        consumer(text("worker-%d", i), "serve", i ? ticker : busy);
    cr_assert_str_empty(verdict());
}

Test(handoff, a_worker_that_hardly_works_must_keep_pace_with_its_producer)
{
    const int32_t tid = busy_thread("loader", "resize");
    ended("resize", 100);
    on_thread("worker");
    waited("take", "run;take", 1000, WAIT_ON_CONDITION, .id = tid, .outcome = OUTCOME_WOKEN);
    ended("take", 12);
    cr_assert_str_empty(verdict());

    ended("take", 88);
    assert_has(verdict(), "while loader is busy in resize");
}

Test(handoff, a_consumer_that_mostly_waits_is_not_called_slow_code)
{
    const int32_t tid = busy_thread("loader", "resize");
    on_thread("main");
    waited("train", "main;take", 700, WAIT_ON_CONDITION, .id = tid, .outcome = OUTCOME_WOKEN);
    ran("train", "main;step", 300);
    assert_lacks(verdict(), "hot_code");
    assert_has(verdict(), "while loader is busy in resize");
}

Test(handoff, a_logger_of_the_main_thread_gives_none)
{
    const int32_t tid = busy_thread("main", "item");
    ended("item", 100);
    on_thread("logger");
    waited("drain", "run;take", 970, WAIT_ON_CONDITION, .id = tid, .outcome = OUTCOME_WOKEN);
    ran("drain", "run;write_line", 30);
    ended("drain", 100);
    cr_assert_str_empty(verdict());
}

Test(handoff, a_straggler_at_a_barrier_is_named_though_it_runs_the_same_task)
{
    const int32_t tid = busy_thread("part-2", "sweep");
    on_thread("part-1");
    waited("sweep", "run;pthread_barrier_wait" LIBC, 900, WAIT_ON_BARRIER, .id = tid,
           .outcome = OUTCOME_WOKEN);
    ran("sweep", "run;step0", 100);
    assert_has(verdict(), "sweep waits 45% of its time at a barrier, while part-2 is busy");
}

/* The helper works for 30 ms of each round, either while the task waits or while it runs. */
static void play_rounds(bool works_during_wait)
{
    const struct wait wait = {
        .id = on_thread("helper")->tid, .type = WAIT_ON_CONDITION, .outcome = OUTCOME_WOKEN};
    for (int i = 0; i < 50; i++)
        PLAY("value", NULL,
             {"main;get", 30, SAMPLE_BLOCKED, wait, works_during_wait ? "helper;price" : NULL},
             {"main;use", 30, .meanwhile = works_during_wait ? NULL : "helper;price"});
}

Test(handoff, a_waker_that_rests_at_other_times_is_named)
{
    play_rounds(true);
    assert_has(verdict(),
               "value waits 50% of its time on a condition, while helper is busy in price");
}

Test(handoff, a_waker_that_is_as_busy_but_at_other_times_is_not)
{
    play_rounds(false);
    assert_lacks(verdict(), "handoff");
}

Test(handoff, threads_that_take_equal_turns_give_none)
{
    const int32_t tid = on_thread("helper")->tid;
    const struct wait wait = {.id = tid, .type = WAIT_ON_CONDITION, .outcome = OUTCOME_WOKEN};
    for (int i = 0; i < 50; i++)
        PLAY("value", NULL, {"main;get", 30, SAMPLE_BLOCKED, wait, "helper;price"},
             {"main;use", .ms = 30});
    const int32_t main_tid = on_thread("main")->tid;
    on_thread("helper");
    waited(NULL, "helper;take", 1500, WAIT_ON_CONDITION, .id = main_tid, .outcome = OUTCOME_WOKEN);
    assert_lacks(verdict(), "handoff");
}

Test(handoff, several_consumers_of_the_main_thread_are_no_logger)
{
    const int32_t tid = busy_thread("main", "produce");
    for (int i = 0; i < 3; i++) {
        on_thread(text("eater-%d", i));
        waited("consume", "run;take", 970, WAIT_ON_CONDITION, .id = tid, .outcome = OUTCOME_WOKEN);
        ran("consume", "run;store", 30);
    }
    assert_has(verdict(), "handoff: consume waits 97% of its time");
}

/* Beside a thread that only sleeps, and waits for the same socket pair for a moment. */
static void waits_on_socket(const char *task, uint64_t working_ms)
{
    const int32_t main_tid = on_thread("main")->tid, tid = on_thread("peer")->tid;
    waited(NULL, "run;pause_a_while;usleep" LIBC, 980, WAIT_ON_SLEEP, .id = 10000);
    waited(NULL, "run;recv" LIBC, 20, WAIT_ON_PIPE, .object = WAIT_OBJECT_SOCKET, .id = main_tid,
           .outcome = OUTCOME_WOKEN);
    on_thread("main");
    waited(task, "main;recv" LIBC, 900, WAIT_ON_PIPE, .object = WAIT_OBJECT_SOCKET, .id = tid,
           .outcome = OUTCOME_WOKEN);
    measured(task, 90, SCENE_RUNNING, working_ms);
}

Test(handoff, a_task_that_works_and_waits_on_a_socket_pair_calls_a_backend)
{
    waits_on_socket("lookup", 100);
    assert_has(verdict(),
               "on a socket, while peer is held up; peer sleeps 98% of its time in pause_a_while");
}

Test(handoff, one_that_only_waits_there_serves_a_client)
{
    waits_on_socket("next request", 0);
    cr_assert_str_empty(verdict());
}

Test(handoff, a_pool_that_a_busy_thread_seldom_feeds_gives_none)
{
    const int32_t tid = busy_thread("main", "work");
    ended("work", 300);
    for (int i = 0; i < 3; i++) {
        on_thread(text("worker-%d", i));
        waited("next job", "run;take", 990, WAIT_ON_CONDITION, .id = tid, .outcome = OUTCOME_WOKEN);
        ended("next job", 5);
    }
    cr_assert_str_empty(verdict());
}
