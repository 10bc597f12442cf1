/* LLVM's OpenMP, unmodified. */
#include "runtimes/common.h"

SUITE(openmp);

enum { ROUNDS = 5, THREADS = 4, SERIAL_MS = 100 };

static const char *client(const char *name)
{
    skip_under_sanitizers();
    /* Workers that spin while they wait would starve each other on a small machine. */
    return text("env KMP_BLOCKTIME=0 %s",
                built_program(text("clients/%s", name), "clang and libomp-dev"));
}

static json_t *task(json_t *process, const char *part)
{
    return member(process, "tasks", "name", part);
}

static json_t *barrier_of(json_t *process, const char *function)
{
    for (size_t i = 0; i < length(process, "locks"); i++) {
        json_t *const lock = element(process, "locks", i);
        if (strstr(string(lock, "name"), function) && strstr(string(lock, "type"), "Join"))
            return lock;
    }
    cr_assert_fail("%s has no join barrier", function);
    return NULL;
}

Test(openmp, imbalance_names_the_unbalanced_loop)
{
    json_t *const process = only_process(report("-- %s", client("openmp-planted")));
    json_t *const skewed = task(process, "skewed$omp$parallel");
    /* Three threads have finished by the time that the fourth begins its last 30 ms. */
    assert_between(number(skewed, "imbalance_ns"), MS * ROUNDS * 45,
                   THREADS * number(skewed, "total_ns"));
    cr_assert_gt(number(skewed, "imbalance_ns"),
                 number(task(process, "even$omp$parallel"), "imbalance_ns"));
    assert_is(length(process, "locks"), 0);
    assert_no_warnings(process);
    cr_assert_null(find_member(process, "tasks", "name", "$omp$work"));
}

Test(openmp, a_regions_imbalance_is_that_of_all_its_barriers)
{
    json_t *const process = only_process(report("-- %s", client("openmp-planted")));
    int64_t sum_ns = 0, barriers = 0;
    for (size_t i = 0; i < length(process, "tasks"); i++) {
        json_t *const frame = element(process, "tasks", i);
        if (strstr(string(frame, "name"), "even$omp$barrier")) {
            sum_ns += number(frame, "imbalance_ns");
            barriers++;
        }
    }
    assert_is(barriers, 2);
    cr_assert_gt(sum_ns, 0);
    assert_between(number(task(process, "even$omp$parallel"), "imbalance_ns"), sum_ns - 10,
                   sum_ns + 10);
}

Test(openmp, locks_name_the_critical_section)
{
    json_t *const process = only_process(report("--locks -- %s", client("openmp-planted")));
    json_t *const critical = member(process, "locks", "type", "OMP Critical");
    assert_has(string(critical, "name"), "openmp_planted.c;tally;28;");
    /* The first thread to come does not wait. The others wait for 5, 10 and 15 ms. */
    assert_between(number(critical, "waits"), ROUNDS, ROUNDS * (THREADS - 1));
    cr_assert_geq(number(critical, "wait_ns"), MS * ROUNDS * 10);
    assert_between(number(critical, "hold_ns"), MS * ROUNDS * THREADS * 5,
                   number(task(process, "tally$omp$parallel"), "total_ns"));
    assert_has(first_user(critical, "waiters"), "tally$omp$work");
    assert_has(first_user(critical, "holders"), "tally$omp$work");
}

static void check_threads_stay_in_region(json_t *process, const char *function)
{
    const int64_t work_ns = number(task(process, text("%s$omp$work", function)), "total_ns");
    const int64_t region_ns = number(task(process, text("%s$omp$parallel", function)), "total_ns");
    cr_assert_leq(work_ns + number(barrier_of(process, function), "wait_ns"), THREADS * region_ns);
    assert_is(number(task(process, text("%s$omp$work", function)), "open_count"), 0);
}

Test(openmp, each_thread_works_and_waits_and_idling_is_neither)
{
    json_t *const process =
        only_process(report("--locks -- %s %d %d", client("openmp-planted"), ROUNDS, SERIAL_MS));
    assert_is(length(process, "threads"), THREADS);
    int heavy_threads = 0;
    for (size_t i = 0; i < THREADS; i++) {
        json_t *const thread = element(process, "threads", i);
        assert_is(number(task(thread, "skewed$omp$work"), "count"), ROUNDS);
        assert_is(number(task(thread, "even$omp$work"), "count"), 2 * ROUNDS);
        heavy_threads += number(task(thread, "skewed$omp$work"), "min_ns") >= 32 * MS;
    }
    assert_is(heavy_threads, 1);
    cr_assert_geq(number(barrier_of(process, "skewed"), "wait_ns"), MS * ROUNDS * 45);

    /* The workers are idle after `even`, and never wake from its last round. */
    assert_is(number(barrier_of(process, "even"), "waits"), ROUNDS * THREADS);
    check_threads_stay_in_region(process, "even");
    check_threads_stay_in_region(process, "skewed");
}

Test(openmp, work_and_barrier_waits_are_spans)
{
    json_t *const trace =
        parse(run_ok("itt-top report -f trace --locks -- %s", client("openmp-planted")));
    assert_is(json_array_size(events_named(trace, "skewed$omp$work")), ROUNDS * THREADS);
    assert_is(json_array_size(events_named(trace, "skewed openmp_planted.c")), ROUNDS * THREADS);
}

Test(openmp, tasks_that_run_at_a_barrier_are_work)
{
    json_t *const process = only_process(report("--locks -- %s", client("openmp")));
    /* Five regions run six tasks of half a millisecond each. */
    cr_assert_geq(number(task(process, "task_region$omp$work"), "total_ns"), 15 * MS);
    check_threads_stay_in_region(process, "task_region");
    check_threads_stay_in_region(process, "loop_region");
    assert_no_warnings(process);
}
