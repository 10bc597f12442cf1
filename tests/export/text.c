/* The text report, and the order of rows in every format. */
#include "support/outputs.h"

SUITE(text);

/* The overlapped call encloses the nested task, so it is the longer under any load. */
Test(text, a_sort_ranks_rows_of_all_kinds_together)
{
    run_ok("itt-top record -o r.db -- script 'begin d request 1; open d call 2 1; begin d parse; "
           "end d; sleep 1; close d 2; end d'");
    static const char *const sorts[] = {"mean", "total", "total%"};
    for (size_t i = 0; i < COUNT_OF(sorts); i++)
        cr_assert_str_eq(string(element(report("--sort %s r.db", sorts[i]), "tasks", 1), "name"),
                         "call");
}

Test(text, tasks_that_never_end_do_not_make_it_long)
{
    const char *const shown = run_ok("itt-top report -- script '2000* begin d handler' | tee out");
    assert_between(strtol(run_ok("wc -l < out"), NULL, 10), 20, 80);
    assert_between(strtol(run_ok("wc -L < out"), NULL, 10), 80, 300);
    assert_has(shown, "1000 rows of tasks inside themselves");
    assert_has(shown, "use overlapped tasks");
}

Test(text, it_has_threads_the_time_outside_tasks_and_the_slowest_metadata)
{
    const char *const shown = run_ok(
        "itt-top report -- script 'name porter; begin d a; note d tenant acme; end d; sleep 20'");
    assert_has(shown, "(outside any task)");
    assert_has(shown, "  porter\n");
    assert_has(shown, ": tenant=acme");
}

Test(text, a_process_with_no_tasks_repeats_no_table)
{
    run_ok("itt-top report -o out -- sh -c 'script \"inc d items\"; script \"begin d a; end d\"'");
    cr_assert_str_eq(run_ok("grep -c 'TASK$' out"), "1\n");
    assert_has(run_ok("cat out"), "No tasks.");
}
