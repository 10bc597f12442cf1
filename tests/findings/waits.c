/* Each kind of wait is named by its cause, and its victim is not blamed. */
#include <fnmatch.h>

#include "findings/support.h"

SUITE(waits);

/* The time in the task's stacks whose `on` matches. */
static int64_t ns_on(json_t *task, const char *pattern)
{
    int64_t ns = 0;
    for (size_t i = 0; i < length(task, "stacks"); i++) {
        json_t *const stack = element(task, "stacks", i);
        const char *const on = json_string_value(json_object_get(stack, "on"));
        ns += on && fnmatch(pattern, on, 0) == 0 ? number(stack, "ns") : 0;
    }
    return ns;
}

Test(waits, a_mutex_is_named_with_its_holder)
{
    assert_cause(
        judged("--stacks", "waits mutex"),
        "lock: query waits *% of its time for a mutex that janitor holds in compact table*",
        "*: compact table *");
}

Test(waits, a_read_write_lock_is_named_with_its_writer_in_a_program_without_marks)
{
    assert_cause(judged("--stacks", "waits rwlock_unmarked"),
                 "lock: * in look_up for a read-write lock that janitor holds*",
                 "hot_code: janitor *");
}

Test(waits, a_thread_that_spins_for_a_lock_is_not_called_hot_code)
{
    assert_cause(judged("--stacks", "waits spinning"),
                 "lock: query spends *% of its time taking a spin lock in count_hit*",
                 "hot_code: compact table *");
}

Test(waits, a_reader_that_keeps_a_writer_out_is_found_by_when_it_runs)
{
    json_t *const document = judged("--stacks", "waits long_reader");
    json_t *const finding =
        assert_cause(document, "lock: update waits * for a read-write lock*", "hot_code: export *");
    /* A reader that is preempted as it unlocks is in its task at other times too. */
    json_t *const reader = row(document, "export");
    if (number(reader, "ready_ns") < number(reader, "total_ns") / 20)
        assert_has(string(finding, "message"), ", while exporter is in export");
}

Test(waits, a_consumer_is_not_idle_while_its_producer_is_always_busy)
{
    json_t *const document = judged("--stacks", "waits producer");
    assert_cause(
        document,
        "handoff: train waits *% of its time on a condition, while loader is busy in resize*",
        "hot_code: resize *");
    cr_assert(json_is_false(json_object_get(row(document, "train"), "idle")));
}

Test(waits, a_pipe_is_followed_to_the_process_that_feeds_it)
{
    json_t *const document = judged("--stacks", "waits worker_process");
    assert_cause(document,
                 "handoff: train waits * on a pipe, while loader (PID *) is busy in resize*",
                 "hot_code: resize *");
    cr_assert_gt(ns_on(row(document, "train"), "a pipe from loader (PID *)"), 0);
}

Test(waits, an_eventfd_is_followed_to_the_thread_that_signals_it)
{
    assert_cause(judged("--stacks", "waits event_counter"),
                 "handoff: train waits * on an eventfd, while loader is busy in resize*",
                 "hot_code: resize *");
}

Test(waits, a_poll_of_nothing_is_a_sleep)
{
    assert_cause(judged("--stacks", "waits poll_as_sleep"),
                 "sleep: fetch sleeps *% of its time in pause_between_tries*");
}

Test(waits, a_file_is_named_by_its_path)
{
    json_t *const document = judged("--stacks", "waits file");
    assert_cause(document,
                 "file: save waits *% of its time in flock on /*/wal.log, under write_log*");
    cr_assert_gt(ns_on(row(document, "save"), "/*/wal.log"),
                 number(row(document, "save"), "blocked_ns") / 2);
}

Test(waits, a_backend_is_named_by_its_address)
{
    json_t *const document = judged("--stacks", "waits backend");
    assert_cause(document, "network: fetch waits *% of its time in *read on 127.0.0.1:*, under *");
    cr_assert(json_is_false(json_object_get(row(document, "fetch"), "idle")));
}

Test(waits, a_child_is_named_past_its_shell)
{
    assert_cause(judged("--stacks", "waits child"),
                 "child: convert waits *% of its time in *system on its child sleep*");
}

Test(waits, a_sleep_in_a_request_is_named_by_its_function)
{
    assert_cause(judged("--stacks", "waits sleeps"),
                 "sleep: fetch sleeps *% of its time in try_again_later*");
}

Test(waits, a_loop_of_short_sleeps_is_named)
{
    assert_cause(judged("--stacks", "waits short_sleeps"),
                 "sleep: fetch sleeps *% of its time in try_again_later*");
}

/* The planted rival must be named only if the scene's threads had their CPU nearly to themselves.
 */
static void assert_starved_by(const char *scene, int64_t thread_count, const char *rival)
{
    json_t *const document = judged("--stacks", scene);
    assert_cause(document, "starved: render waits *% of its time for a CPU*", "starved: *",
                 "hot_code: *");
    json_t *const task = row(document, "render");
    if (number(task, "cpu_ns") * thread_count > number(task, "total_ns") / 4 * 3)
        cr_assert_gt(ns_on(task, rival), 0);
}

Test(waits, a_starved_task_says_which_process_has_its_cpu)
{
    assert_starved_by("waits other_process", 3, "a CPU that backup (PID *) uses");
}

Test(waits, a_starved_task_says_that_its_process_has_too_many_threads)
{
    assert_starved_by("waits many_threads", 6, "a CPU, with 6 busy threads on 1 CPU");
}
