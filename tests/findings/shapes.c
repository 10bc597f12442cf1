/* Causes in the shape of the work are named: queues, repeats, growth and hangs. */
#include <stdlib.h>

#include "findings/support.h"

SUITE(shapes);

Test(shapes, a_full_pool_is_named)
{
    assert_cause(judged("--stacks", "shapes full_pool"),
                 "queue: request waits *% of its time before query starts; both db threads are *");
}

Test(shapes, many_small_parts_are_counted)
{
    assert_cause(judged("--stacks", "shapes many_parts"),
                 "repeated: each page makes 120 * load user, *% of its time*");
}

Test(shapes, a_leak_is_found_and_no_task_is_blamed)
{
    json_t *const document = judged("", "shapes leak");
    json_t *const finding = assert_cause(document, "memory: memory grew by *MB a second, *");
    assert_is(length(finding, "path"), 0);
    assert_between(number(only_process(document), "rss_bytes") / 1000000, 50, 400);
}

Test(shapes, a_process_has_its_cpu_and_memory_in_prometheus)
{
    const struct target *const target = script_start("begin d work");
    const char *const metrics = run_ok("itt-top report -f prometheus -p %d", target->pid);
    assert_has(metrics, "\nitt_top_process_cpu_seconds_total{process=\"script\",label=\"\"} ");
    const char *const line = strstr(metrics, "\nitt_top_process_resident_memory_bytes{");
    cr_assert_not_null(line, "%s", metrics);
    const long kilobytes =
        strtol(run_ok("sed -n 's/^VmRSS://p' /proc/%d/status", target->pid), NULL, 10);
    assert_between(strtol(strchr(line, '}') + 1, NULL, 10) / 1024, kilobytes / 2, kilobytes * 2);
}

Test(shapes, a_cache_that_is_full_gives_none)
{
    assert_no_findings(judged("", "shapes full_cache"));
}

Test(shapes, a_deadlock_names_its_threads_and_not_their_victim)
{
    assert_cause(judged_when("deadlock", "shapes deadlock"),
                 "deadlock: *er in *o* and *er in *o* are deadlocked: *");
}

Test(shapes, a_deadlock_may_go_through_a_read_write_lock)
{
    assert_cause(judged_when("deadlock", "shapes mixed_deadlock"),
                 "deadlock: *indexer* are deadlocked: *");
}

Test(shapes, a_stuck_task_is_named_with_its_function)
{
    assert_cause(judged_when("stuck", "shapes lost_reply"),
                 "stuck: fetch has been stuck for *; it waits in await_reply*");
}

Test(shapes, an_uneven_parallel_loop_is_named)
{
    assert_cause(judged("", "shapes uneven_loop"),
                 "imbalance: solve* waits 3?% of its time for the slowest of its 4 threads");
}
