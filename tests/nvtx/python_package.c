/* conda-forge's `nvtx` package for Python, unmodified. */
#include <signal.h>
#include <stdlib.h>

#include "support/report.h"

SUITE(python_package);

#define NS_PER_MS INT64_C(1000000)

static const char *python(const char *arguments)
{
    skip_under_sanitizers();
    const char *const prefix = getenv("NVTX_PREFIX");
    require(prefix && prefix[0], "conda-forge's nvtx; set NVTX_PREFIX");
    return text("%s/bin/python $SOURCE/tests/nvtx/programs/%s", prefix, arguments);
}

static int64_t figure_in(const char *file, int column)
{
    return strtoll(run_ok("cut -d ' ' -f %d %s", column, file), NULL, 10);
}

static void tell(struct target *target, const char *line)
{
    fprintf(target->in, "%s\n", line);
    fflush(target->in);
    assert_has(target_read_line(target), "done");
}

Test(python_package, the_slow_category_has_the_time_that_the_program_measured)
{
    json_t *const process =
        only_process(report("--by category -- %s", python("pipeline.py 20 png_ns")));
    assert_is(count_of(process, "batch"), 20);
    assert_is(count_of(process, "batch/train"), 20);
    json_t *const load = row(process, "batch/load"), *png = element(load, "groups", 0);
    assert_is(length(load, "groups"), 2);
    if (strcmp(string(png, "value"), "png") != 0)
        png = element(load, "groups", 1);
    assert_is(number(png, "count"), 4);
    assert_between(number(png, "total_ns"), figure_in("png_ns", 1) * 99 / 100,
                   figure_in("png_ns", 2) * 101 / 100);
    assert_no_warnings(process);
}

Test(python_package, ranges_and_marks_of_several_threads_count_exactly)
{
    json_t *const process = only_process(report("-- %s", python("scenes.py threads")));
    assert_is(count_of(process, "outer"), 4000);
    assert_is(count_of(process, "outer/inner"), 4000);
    assert_is(count_of(process, "tick"), 4000);
    assert_is(count_of(process, "request"), 200);
    assert_no_warnings(process);
}

Test(python_package, a_hidden_domain_is_left_out)
{
    json_t *const process =
        only_process(report("-- env 'ITT_TOP_DOMAINS=!library' %s", python("scenes.py threads")));
    assert_is(count_of(process, "outer"), 4000);
    assert_is(count_of(process, "tick"), 4000);
    assert_is(accounted_for(process), 8000);
    assert_no_warnings(process);
}

Test(python_package, interleaved_domains_keep_their_own_durations)
{
    json_t *const process = only_process(report("-- %s", python("scenes.py interleaved")));
    assert_between(number(row(process, "first"), "total_ns"), 1,
                   figure_in("first_ns", 1) * 101 / 100);
    cr_assert_geq(sum_of(process, "second", "total_ns"), 49 * NS_PER_MS);
    assert_is(count_of(process, "left"), 1000);
    assert_is(sum_of(process, "right", "count"), 1000);
    cr_assert(json_is_true(json_object_get(row(process, "first"), "self_estimated")));
    cr_assert_null(json_object_get(row(process, "first"), "warnings"));
    cr_assert(json_is_true(json_object_get(json_object_get(process, "outside"), "estimated")));
    assert_no_warnings(process);
}

Test(python_package, a_forked_child_counts_its_own_ranges)
{
    json_t *const document = report("-- %s", python("scenes.py forks"));
    assert_is(count_of(document, "parent"), 1);
    assert_is(count_of(document, "request"), 1);
    assert_is(length(document, "processes"), 2);
    for (size_t i = 0; i < 2; i++) {
        json_t *const process = element(document, "processes", i);
        const bool is_child = find_row(process, "in child");
        assert_is(count_of(process, is_child ? "in child" : "in parent"), is_child ? 5 : 3);
        assert_is(accounted_for(process), 5);
        assert_no_warnings(process);
    }
}

Test(python_package, a_pop_with_no_push_closes_no_range_of_another_domain)
{
    json_t *const process = only_process(report("-- %s", python("scenes.py unmatched")));
    assert_is(count_of(process, "whole/part"), 1);
    assert_is(count_of(process, "request"), 1);
    assert_is(warning_count(process, "unmatched_end"), 2);
}

static bool is_listed_as(const char *state)
{
    return strstr(run_ok("itt-top list"), text(" %s ", state));
}

Test(python_package, standby_counts_only_what_begins_while_watched)
{
    struct target *const target =
        target_start("itt-top exec --standby -- %s", python("scenes.py obedient"));
    tell(target, "nvtx.push_range('old', domain='a'); nvtx.push_range('old', domain='b')");
    tell(target, "nvtx.pop_range('a'); nvtx.push_range('old'); old = nvtx.start_range('old')");
    cr_assert(is_listed_as("standby"));

    struct target *const viewer = target_start("itt-top report --follow -d 0.1 -o /dev/null");
    WAIT_UNTIL(is_listed_as("alive"));
    tell(target, "nvtx.push_range('new', domain='a'); new = nvtx.start_range('started')");
    tell(target, "nvtx.pop_range('b'); nvtx.pop_range(); nvtx.end_range(old)");
    target_finish(viewer, SIGTERM);
    WAIT_UNTIL(is_listed_as("standby"));
    tell(target, "nvtx.push_range('late', domain='a', category=1); nvtx.mark('late')");
    tell(target, "nvtx.pop_range('a'); nvtx.pop_range('a'); nvtx.end_range(new)");

    json_t *const process = only_process(report("-d 0.1"));
    assert_is(count_of(process, "new"), 1);
    assert_is(count_of(process, "started"), 1);
    assert_is(length(process, "tasks"), 2);
    assert_no_warnings(process);
}

Test(python_package, doctor_says_why_ranges_do_not_arrive)
{
    const char *const command = python("scenes.py obedient");
    struct target *const unset = target_start("%s", command);
    tell(unset, "nvtx.mark('a')");
    assert_has(run("itt-top doctor %d", unset->pid).out, "NVTX_INJECTION64_PATH is not set");

    struct target *const with_itt =
        target_start("itt-top exec env -u NVTX_INJECTION64_PATH %s", command);
    tell(with_itt, "import ctypes; ctypes.CDLL('" BUILD_DIR "/tests/programs/plugin.so')");
    assert_has(run("itt-top doctor %d", with_itt->pid).out, "at its first ITT call");

    struct target *const idle = target_start("env $(itt-top env --plain) %s", command);
    tell(idle, "pass");
    assert_has(run("itt-top doctor %d", idle->pid).out, "at its first NVTX call");
    tell(idle, "nvtx.mark('a')");
    assert_is(count_of(only_process(report("-d 0.1 -p %d", idle->pid)), "a"), 1);
}
