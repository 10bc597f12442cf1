/* The first screen, or one key, names what was planted in programs that use the real runtimes. */
#include "runtimes/common.h"
#include "screen/scene.h"

SUITE(runtimes);

static void run_client(struct size size, const char *name, const char *needs)
{
    skip_under_sanitizers();
    pane_start(size, "env KMP_BLOCKTIME=0 itt-top --no-stacks -d 100ms --locks -- %s 5",
               built_program(text("clients/%s", name), needs));
    expect("command exited");
    expect("whole life");
}

TEST_AT_BOTH_SIZES(runtimes, openmp_shows_its_unbalanced_loop_and_its_critical_section)
{
    run_client(size, "openmp-planted", "clang and libomp-dev");
    expect("IMBALANCE(.*\n)+ +skewed \\(.*parallel.* [3-9][0-9]{2}ms");
    expect_no("^.{1,3}skewed \\([a-z ]*barrier");
    after("L", "WAITED▼.*\n>tally .*planted.c:28 +[0-9]+ms .* tally .*\n barrier: skewed");
    pane_quit();
}

TEST_AT_BOTH_SIZES(runtimes, onetbb_shows_its_slow_node_and_its_contended_mutex)
{
    run_client(size, "tbb-planted", "libtbb-dev");
    after("/ b o d y Enter b", "body.* by node.*\n.*─ resize ");
    after("L", "WAITED▼.*\n>index_lock .*body +.*body");
    expect("^ Waiters +Holders.*\n.* 100%% .*body");
    after("Enter", "^>.*body");
    pane_quit();
}

Test(runtimes, a_wait_for_a_lock_shows_in_its_threads_lane)
{
    pane_start(LARGE, "itt-top --no-stacks --demo --locks -d 100ms");
    expect("compact table");
    after("L", "^>orders table .* (query|compact table) +(query|compact table)");
    /* A wait that is listed may still go on, and has a span only once it has ended. */
    press("5");
    WAIT_UNTIL((press("End / o r d e r s Space t Enter"), screen_has("^─ orders table ")));
    expect("^─ orders table .*\n.*(worker-[0-9]|janitor) waited .* for this lock");
    pane_quit();
}

Test(runtimes, locks_says_how_to_get_locks)
{
    scene_look(SMALL);
    after("L", "No locks have been collected. Start the program with --locks");
    after("Escape", "^>▾ serve");
    pane_quit();
}
