/* Real libraries, unmodified, and several static parts in one process. */
#include "integration/both.h"

SUITE(clients);

/* Intel's static part leaks its handles when it is unloaded. */
#define PLUGIN_HOST "env ASAN_OPTIONS=detect_leaks=0 plugin-host"

static const char *python(void)
{
    skip_under_sanitizers();
    require(run(ITTAPI_PREFIX "/bin/python -c 'import ittapi'").status == 0,
            "conda-forge's python and ittapi; configure with ITTAPI_PREFIX");
    return ITTAPI_PREFIX "/bin/python";
}

static int64_t count_in(json_t *process, const char *domain, const char *name)
{
    int64_t count = 0;
    for (size_t i = 0; i < length(process, "tasks"); i++) {
        json_t *const each = element(process, "tasks", i);
        if (strstr(string(each, "domain"), domain) && strstr(string(each, "name"), name))
            count += number(each, "count");
    }
    return count;
}

Test(clients, onetbb)
{
    json_t *const process =
        only_process(report("-- %s", built_program("clients/tbb", "libtbb-dev")));
    static const char *const algorithms[] = {"tbb_parallel_for", "tbb_parallel_reduce",
                                             "tbb_custom", "tbb_flow_graph"};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        assert_is(count_in(process, "tbb", algorithms[i]), 1);
    assert_is(count_in(process, "tbb.flow", "body"), 10);
}

Test(clients, onednn)
{
    const char *const program = built_program("clients/onednn", "libdnnl-dev");
    json_t *document = report("-- env OMP_NUM_THREADS=2 %s", program);
    assert_is(count_in(document, "dnnl::primitive::execute", "matmul"), 20);
    assert_is(count_in(document, "dnnl::primitive::execute", "eltwise"), 40);

    document = report("-- env OMP_NUM_THREADS=2 ONEDNN_ITT_TASK_LEVEL=1 %s", program);
    assert_is(count_of(document, "matmul"), 10);
    assert_is(count_of(document, "eltwise"), 20);
}

Test(clients, openmp)
{
    skip_under_sanitizers();
    json_t *const process =
        only_process(report("-- %s", built_program("clients/openmp", "clang and libomp-dev")));
    assert_is(count_in(process, "loop_region$omp$parallel", ""), 10);
    assert_is(count_in(process, "loop_region$omp$barrier", ""), 10);
    assert_is(count_in(process, "task_region$omp$parallel", ""), 5);
    assert_is(count_in(process, "task_region$omp$barrier", ""), 10);
    assert_is(sum_of(process, NULL, "count"), 35);
    assert_is(length(process, "threads"), 4);
    for (size_t i = 0; i < 4; i++)
        assert_has(string(element(process, "threads", i), "name"), "OMP ");
}

Test(clients, python)
{
    json_t *const process =
        only_process(report("-- %s $SOURCE/tests/clients/python_ittapi.py", python()));
    assert_is(count_of(process, "outer"), 10);
    assert_is(count_of(process, "outer/decorated"), 10);
    assert_is(count_of(process, "request"), 4);
    assert_is(count_of(process, "handoff"), 1);
    assert_is(count_of(process, "tick"), 3);
    assert_is(count_of(thread_named(process, "worker-0"), "outer"), 5);
    assert_is(count_of(thread_named(process, "worker-1"), "outer"), 5);
    assert_is(count_of(thread_named(process, "main"), "tick"), 3);
}

Test(clients, python_at_shutdown)
{
    assert_is(count_of(report("-- %s $SOURCE/tests/clients/python_shutdown.py", python()), "work"),
              2);
}

/* Our stub, Intel's current static part, and the older ones inside oneTBB and oneDNN. */
Test(clients, static_parts_of_several_versions_share_one_tree)
{
    require_intel();
    json_t *const process = only_process(report("-- env OMP_NUM_THREADS=1 " PLUGIN_HOST
                                                " $BUILD/tests/programs/plugin-intel.so %s %s",
                                                built_program("clients/tbb.so", "libtbb-dev"),
                                                built_program("clients/onednn.so", "libdnnl-dev")));
    assert_is(count_of(process, "host/plugin"), 1);
    assert_is(count_of(process, "host/tbb_parallel_for"), 1);
    assert_is(count_of(process, "host/matmul"), 10);
}

static void check_plugins(const char *plugin)
{
    run_ok("for i in $(seq 50); do cp $BUILD/tests/programs/%s p$i.so; done", plugin);
    json_t *const process = only_process(report("-- " PLUGIN_HOST " ./p*.so"));
    assert_is(count_of(process, "host/plugin"), 50);
    assert_is(count_of(process, "host/plugin/plugin_work"), 50);

    /* A thread ran each plugin too, and went on after it was unloaded. */
    assert_is(count_of(thread_named(process, "survivor"), "plugin/plugin_work"), 50);
    assert_is(count_of(thread_named(process, "survivor"), "afterwards"), 50);
    assert_is(length(process, "tasks"), 6);
    assert_no_warnings(process);
}

Test(clients, fifty_plugins_with_our_stub_give_one_tree)
{
    check_plugins("plugin.so");
}

Test(clients, fifty_plugins_with_intels_part_give_one_tree)
{
    require_intel();
    check_plugins("plugin-intel.so");
}

Test(clients, a_cxx_function_is_demangled_and_a_first_format_is_passed_over)
{
    require_intel();
    json_t *const process =
        only_process(report("-- plugin-host $BUILD/tests/programs/first-format.so"));
    assert_is(count_of(process, "host/geometry::Mesh<float>::refine"), 1);
    cr_assert_str_eq(string(json_object_get(row(process, "host"), "slowest"), "metadata"),
                     "second");
}
