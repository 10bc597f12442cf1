/* Calls from signal handlers, forked children and destructors, and calls with null arguments. */
#include <limits.h>

#include "safety/hostile.h"

SUITE(reentry);

Test(reentry, signal_handlers)
{
    json_t *const process = run_hostile("", "signals 5000");
    cr_assert_gt(warning_count(process, "interrupted"), 0);
    assert_is(warning_count(process, "interrupted"), number(process, "dropped"));
    assert_is(sum_of(process, NULL, "open_count"), 0);
    assert_is(warning_count(process, "unmatched_end"), 0);
}

Test(reentry, a_fork_in_a_signal_handler)
{
    skip_under_sanitizers();
    /* Several short runs, since it is early on that the collector allocates. */
    for (int attempt = 0; attempt < 10; attempt++)
        run_hostile("", "signal_fork 40");
}

Test(reentry, a_jump_out_of_a_signal_handler_hangs_no_other_thread)
{
    skip_under_sanitizers();
    for (int attempt = 0; attempt < 10; attempt++)
        cr_assert_gt(count_of(report("-- timeout 20 hostile signal_jump 20"), "afterwards"), 800);
}

Test(reentry, forks_while_other_threads_create_names)
{
    skip_under_sanitizers();
    run_hostile("", "forks 200");
    json_t *const document = parse(run_ok("cat report"));
    assert_is(count_of(document, "child"), 200);
    assert_is(number(row(document, "child's async"), "open_count"), 200);
    assert_is(count_of(document, "parent"), 200);
    assert_is(length(document, "processes"), 201);
}

Test(reentry, thread_destructors_and_exit_handlers)
{
    json_t *const process = only_process(report("-- hostile destructors 500"));
    assert_is(count_of(process, "body"), 500);
    assert_is(count_of(process, "destructor"), 1000 * PTHREAD_DESTRUCTOR_ITERATIONS);
    assert_is(count_of(process, "exit handler"), 1);
    assert_is(count_of(process, "unload handler"), 1);
    assert_is((int64_t)length(process, "warnings") - warning_count(process, "starved"), 0);
    run_ok("itt-top exec hostile destructors 1");
    cr_assert_str_eq(run_ok("ls $ITT_TOP_DIR"), "");
}

Test(reentry, a_slot_waits_for_a_thread_that_lingers_in_a_destructor)
{
    json_t *const process = only_process(report("-- hostile linger 200"));
    assert_is(count_of(process, "lingering"), 1);
    assert_is(count_of(process, "body"), 201);
    assert_is((int64_t)length(process, "warnings") - warning_count(process, "starved"), 0);
}

Test(reentry, no_call_is_a_cancellation_point)
{
    skip_under_sanitizers();
    assert_is(count_of(report("-- hostile cancellation"), "cancelled"), 1);
}

Test(reentry, nulls_everywhere)
{
    json_t *const process = run_hostile("", "nulls");
    assert_is(count_of(process, "(unnamed)/(unnamed)/0x10"), 1);
}
