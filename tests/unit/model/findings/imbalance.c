#include "unit/model/findings/scene.h"

SCENE_SUITE(imbalance);

static void region(const char *function, uint64_t waited_ms)
{
    const char *const name = text("%s$omp$parallel:4@a.c:16:1", function);
    add_instances(scene_update(), path_of(NULL, KIND_FRAME, name, name), 10, 50 * NS_PER_MS)
        ->totals.measures.imbalance_ns = waited_ms * NS_PER_MS;
}

Test(imbalance, names_the_uneven_region_alone)
{
    region("skewed", 1000);
    region("even", 100);
    assert_has(verdict(), "imbalance: skewed");
    assert_has(verdict(), "waits 50% of its time for the slowest of its 4 threads");
    assert_lacks(verdict(), "even");
}

Test(imbalance, a_thread_that_was_late_for_want_of_a_cpu_is_not_blamed)
{
    region("skewed", 1000);
    on_thread("main")->knows_ready = true;
    on_thread("main")->ready_ns = 600 * NS_PER_MS;
    assert_lacks(verdict(), "imbalance");
}

Test(imbalance, a_region_that_gcc_has_not_named_goes_by_its_function)
{
    region("unknown", 1000);
    ran(NULL, "main;relax._omp_fn.0;edge_rows", 20);
    assert_has(verdict(), "imbalance: relax._omp_fn.0 waits 50%");
}
