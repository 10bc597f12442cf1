/* Programs that are built with NVIDIA's own C and C++ headers, from a CUDA toolkit. */
#include <unistd.h>

#include "segment/terms.h"
#include "support/report.h"

#define RANGES BUILD_DIR "/tests/nvtx/ranges"
#define LIBRARY BUILD_DIR "/tests/nvtx/collectives.so"

/* Unlike the other tests' needs, a toolkit is optional even in CI. */
static void setup(void)
{
    if (access(RANGES, X_OK) != 0)
        cr_skip_test("needs the nvtx3 headers of a CUDA toolkit; configure with CUDA_HOME");
    harness_setup();
}

TestSuite(headers, .init = setup, .fini = harness_teardown, .timeout = 240);

static json_t *scene(const char *name)
{
    return only_process(report("-- " RANGES " %s", name));
}

static int64_t group_count(json_t *task, const char *value)
{
    for (size_t i = 0; i < length(task, "groups"); i++)
        if (strcmp(string(element(task, "groups", i), "value"), value) == 0)
            return number(element(task, "groups", i), "count");
    return 0;
}

Test(headers, every_form_of_each_call_counts)
{
    json_t *const process = scene("every_form");
    cr_assert_str_eq(string(row(process, "narrow"), "domain"), "NVTX");
    json_t *const innermost = row(process, "narrow/wide é€😀/attributes/registered");
    assert_is(number(innermost, "count"), 1);
    cr_assert_str_eq(string(innermost, "domain"), "library");
    assert_is(count_of(process, "mark"), 4);
    cr_assert_str_eq(string(row(process, "mark"), "kind"), "marker");
    assert_is(count_of(process, "started"), 3);
    cr_assert_str_eq(string(row(process, "started"), "kind"), "overlapped");
    assert_is(count_of(process, "request"), 2);
    assert_no_warnings(process);
}

Test(headers, ranges_count_where_thread_local_storage_is_dynamic)
{
    skip_under_sanitizers();
    json_t *const process = only_process(
        report("-- env GLIBC_TUNABLES=glibc.rtld.optional_static_tls=0 " RANGES " every_form"));
    assert_is(count_of(process, "narrow/wide é€😀/attributes/registered"), 1);
    assert_is(count_of(process, "started"), 3);
    assert_no_warnings(process);
}

Test(headers, categories_and_payloads_are_metadata)
{
    json_t *const by_category = report("--by category -- " RANGES " metadata");
    json_t *const by_payload = report("--by payload -- " RANGES " metadata");
    const char *const tasks[] = {"pushed", "started", "mark"};
    const char *const payloads[] = {"18446744073709551615", "-5", "0.1", "4294967295", "-6", "2.5"};
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        assert_is(group_count(row(by_category, tasks[i]), "disk"), 3);
        assert_is(group_count(row(by_category, tasks[i]), "network"), 2);
        assert_is(group_count(row(by_category, tasks[i]), "3"), 1);
        for (size_t k = 0; k < COUNT_OF(payloads); k++)
            assert_is(group_count(row(by_payload, tasks[i]), payloads[k]), 1);
    }
}

Test(headers, a_thread_is_named_by_itself_or_by_another)
{
    json_t *const process = only_process(report("-- " RANGES " thread_names"));
    assert_is(count_of(thread_named(process, "by another"), "in worker"), 1);
    assert_is(number(thread_named(process, "by id"), "tid"), number(process, "pid"));
    cr_assert_neq(number(thread_named(process, "by handle"), "tid"), number(process, "pid"));
}

Test(headers, two_libraries_and_itt_nest_in_one_tree)
{
    json_t *const process = scene("with_library " LIBRARY);
    assert_is(count_of(process, "step"), 200);
    assert_is(count_of(process, "step/itt/all_reduce"), 200);
    assert_is(count_of(process, "step/itt/all_reduce/enqueue"), 200);
    assert_is(count_of(process, "transfer"), 200);
    assert_is(accounted_for(process), 1000);
    assert_no_warnings(process);
}

Test(headers, bad_input_gets_warnings_and_does_no_harm)
{
    json_t *const process = scene("bad_input");
    assert_is(warning_count(process, "unmatched_end"), 3);
    assert_is(count_of(process, "(unnamed)"), 6);
    cr_assert_str_eq(string(row(process, "in no domain"), "domain"), "(unnamed)");
    assert_is(count_of(process, "a\ufffd\ufffd"), 1);
    assert_is(count_of(process, "newer"), 1);
    assert_is(warning_count(process, "name_length"), 2);
}

Test(headers, pushes_past_the_depth_limit_are_counted_as_dropped)
{
    json_t *const process = scene("too_deep");
    assert_is(warning_count(process, "depth_limit"), 5000 - LIMIT_DEPTH);
    assert_is(warning_count(process, "unmatched_end"), 0);
    assert_is(count_of(process, "after"), 1);
}

Test(headers, doctor_finds_nvtx_in_a_file)
{
    assert_has(run_ok("itt-top doctor " LIBRARY), "has NVTX");
    assert_has(run("NVTX_INJECTION64_PATH=other.so itt-top doctor " LIBRARY).out,
               "gives its ranges to another tool, other.so");
}
