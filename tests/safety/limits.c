/* Each limit holds, says so, and loses no count. */
#include "safety/hostile.h"

SUITE(limits);

Test(limits, memory)
{
    struct target *const target =
        target_start("env ITT_TOP_MEMORY=2M itt-top exec hostile names 30000 wait");
    const long begun = strtol(target_read_line(target), NULL, 10);
    json_t *const process = only_process(report("-p %d", target->pid));
    const long used_kib = segment_kib() + private_kib(target->pid);
    struct target *const idle = target_start("itt-top exec hostile names 1 wait");
    target_read_line(idle);
    assert_between(used_kib - private_kib(idle->pid), 512, 2048 + 256);
    assert_is(accounted_for(process), begun);
    assert_is(number(process, "dropped"), 0);
    cr_assert_gt(count_of(process, "(other)"), 20000);
    cr_assert_gt(warning_count(process, "memory_limit"), 0);
}

Test(limits, one_thread_with_fifty_paths_takes_under_a_mebibyte)
{
    struct target *const target = target_start("itt-top exec hostile fifty_paths 0 wait");
    target_read_line(target);
    assert_between(segment_kib(), 256, 1023);
}

Test(limits, names)
{
    const char *const out = run_ok("itt-top report -- hostile names 70000 | grep -F -e '(other)' "
                                   "-e _limit -e 'name 6553' | tee lines");
    assert_has(out, " name 65536  [hostile]");
    assert_lacks(out, "name 65537");
    assert_has(out, "name_limit (4464)");
    assert_is(strtol(run_ok("grep -F '(other)  [' lines | awk '{print $4}'"), NULL, 10),
              70000 - 65536);
}

Test(limits, domains_and_counters)
{
    json_t *const process = run_hostile("", "domains 5000");
    assert_between(length(process, "tasks"), 4090, 4097);
    assert_is(length(process, "counters"), 4096);
    cr_assert_gt(warning_count(process, "domain_limit"), 900);
    assert_is(warning_count(process, "counter_limit"), 5000 - 4096);
}

Test(limits, a_long_name_is_cut_between_characters)
{
    json_t *const process = run_hostile("", "long_name");
    assert_is(strlen(string(element(process, "tasks", 0), "name")), 4095);
    assert_is(warning_count(process, "name_length"), 1);
}

Test(limits, depth)
{
    json_t *const process = run_without_growth("recursion 100000");
    assert_is(sum_of(process, "deeper", "count"), 3 * 1024);
    assert_is(warning_count(process, "depth_limit"), 3 * (100000 - 1024));
    assert_is(count_of(process, "after"), 3);
    assert_is(warning_count(process, "unmatched_end"), 0);
}

Test(limits, a_thousand_threads_at_once)
{
    json_t *const process = run_hostile("", "live_threads 1000");
    assert_is(count_of(process, "waiting"), 1000);
    assert_is(length(process, "threads"), 64 + 1);
}

Test(limits, live_threads)
{
    skip_under_sanitizers();
    json_t *const process = run_hostile("", "live_threads 4200");
    assert_is(count_of(process, "waiting"), 4096);
    assert_is(warning_count(process, "thread_limit"), 4200 - 4096);
}

Test(limits, exited_threads_merge_into_one_row)
{
    json_t *const process = run_without_growth("churn 2000");
    json_t *const exited = thread_named(process, "exited threads");
    assert_is(length(process, "threads"), 64 + 1);
    cr_assert(json_is_null(json_object_get(exited, "tid")));
    assert_is(count_of(exited, "outer/inner"), 6000 - 64);
    assert_is(count_of(element(process, "threads", 0), "outer/inner"), 1);
    assert_is(number(row(process, "left open"), "open_count"), 60);
}

Test(limits, a_viewer_that_watches_threads_come_and_go_loses_nothing)
{
    assert_is(count_of(report("-d 10ms -- hostile churn 10000"), "outer/inner"), 10000);
}

Test(limits, open_overlapped_tasks)
{
    static const char *const scenarios[] = {"leak 70000", "leak_one_id 70000"};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        json_t *const process = run_hostile("", scenarios[i]);
        assert_is(number(row(process, "leaked"), "open_count"), 65536);
        assert_is(warning_count(process, "overlapped_limit"), 70000 - 65536);
    }
}

Test(limits, memory_is_flat_over_millions_of_tasks)
{
    assert_is(count_of(run_without_growth("spin 2000000"), "tiny"), 6000000);
}
