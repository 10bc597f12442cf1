/* Where reports go, and what happens when they cannot. */
#include <signal.h>
#include <unistd.h>

#include "support/outputs.h"

SUITE(output);

static const char *const format_names[] = {"text", "json", "csv", "folded", "trace", "prometheus"};

Test(output, names_are_expanded)
{
    run_ok("export RUN='a b'; itt-top report -o '%%h-%%p-%%q{RUN}-%%%%' " FIXTURE " & wait $! && "
           "test -s \"$(uname -n)-$!-a b-%%\"");
    assert_fails(run("itt-top report -o '%%q{NOT_SET}' " FIXTURE), 2, "NOT_SET");
    assert_fails(run("itt-top report -o 'a%%' " FIXTURE), 2, "must be followed by");
    assert_has(run_ok("itt-top report -o - " FIXTURE), "request");
}

Test(output, a_report_replaces_the_file_in_one_step)
{
    /* The second name of the old file shows that it was never written to. */
    run_ok("echo old > out; chmod 640 out; ln out held; ln -s out link");
    run_ok("itt-top report -o link " FIXTURE);
    assert_has(run_ok("cat out"), "request");
    cr_assert_str_eq(run_ok("cat held; stat -c %%a out; readlink link; ls"),
                     "old\n640\nout\nheld\nlink\nout\n");
}

Test(output, a_failure_leaves_the_old_file)
{
    run_ok("echo old > out");
    assert_fails(run("ulimit -f 1; itt-top report -f json -o out " FIXTURE), 1, "File too large");
    assert_fails(run("itt-top report -o out -- ./absent"), 127, "./absent");
    cr_assert_str_eq(run_ok("ls -A; cat out"), "out\nold\n");
}

Test(output, a_report_in_progress_is_not_taken_for_a_run)
{
    run_ok("mkdir runs; itt-top report -f json -o runs/1.json " FIXTURE);
    struct target *const reporter = target_start("itt-top report -f json -o runs/2.json -- script");
    script_do(reporter, "marker d m");
    assert_has(run_ok("itt-top diff runs runs"), "1 old run");
    assert_is(target_finish(reporter, 0), 0);
    cr_assert_str_eq(run_ok("ls -A runs"), "1.json\n2.json\n");
}

Test(output, a_stream_appends)
{
    script_start("begin d waiting");
    run_ok("for f in json csv json csv; do itt-top report -f $f -n 2 -d 10ms -o $f || exit; done");
    cr_assert_str_eq(run_ok("wc -l < json"), "4\n");
    assert_is(length(consume("read_csv", "cat csv"), "rows"), 4);
}

Test(output, following_for_prometheus_keeps_one_whole_report)
{
    struct target *const script = script_start("2* begin d work, end d");
    struct target *const follower =
        target_start("itt-top report -f prometheus --follow -d 10ms -o m.prom");
    WAIT_UNTIL(access("m.prom", R_OK) == 0);
    script_do(script, "3* begin d work, end d");
    target_finish(script, 0);
    WAIT_UNTIL(run("grep -q '^itt_top_processes.* 0$' m.prom").status == 0);
    run_ok("for i in {1..50}; do test $(grep -c '_count.* 5$' m.prom) = 1 || exit; done");
    assert_is(target_finish(follower, SIGTERM), 0);
    cr_assert_str_eq(run_ok("ls -A"), "m.prom\n");
}

/* There are enough names for the catalog to free some, and enough workers for some to be merged. */
Test(output, an_exporter_that_frees_names_keeps_every_count)
{
    enum { WORKERS = 400, TASKS = 60 };
    run_ok(
        "for ((i = 0; i < %d; i++)); do echo -n \"fork; %d* marker d order$i-#; exit;\"; done > in",
        WORKERS, TASKS);
    run_ok("timeout 100 itt-top report -f prometheus --follow -d 100ms -- script \"$(cat in)\" > "
           "all.prom");
    cr_assert_str_eq(
        run_ok("awk '/^# HELP itt_top_task_duration/ { sum = 0 } /_seconds_count/ { sum += $NF; "
               "fell += $NF < last[$1]; last[$1] = $NF } END { print sum, fell }' all.prom"),
        text("%d 0\n", WORKERS * TASKS));
}

/* Forks 1,000 workers with 20 task names each of their own. Gives itt-top's peak size in KiB. */
static long peak_after_workers(struct target *reporter, int round)
{
    for (int batch = 0; batch < 5; batch++) {
        for (int i = 0; i < 200; i++)
            fprintf(reporter->in, "fork; 20* marker d %d-%d-%0200d-#; exit;", round, batch, i);
        script_do(reporter, "sleep 0");
        /* Waiting for three windows keeps workers from piling up on a busy machine. */
        const long windows = strtol(run_ok("wc -l < out"), NULL, 10);
        WAIT_UNTIL(strtol(run_ok("wc -l < out"), NULL, 10) >= windows + 3);
    }
    return strtol(run_ok("awk '/VmHWM/ { print $2 }' /proc/%d/status", reporter->pid), NULL, 10);
}

Test(output, a_stream_does_not_grow_beside_names_that_keep_changing)
{
    skip_under_sanitizers();
    struct target *const reporter =
        target_start("itt-top report -f json --follow -d 50ms --task none -o out -- script");
    const long before = peak_after_workers(reporter, 0);
    /* Keeping the names of a round would take 20 MB. */
    assert_between(peak_after_workers(reporter, 1) - before, 0, 12000);
    assert_is(target_finish(reporter, 0), 0);
}

Test(output, write_errors_are_reported)
{
    for (size_t i = 0; i < COUNT_OF(format_names); i++)
        assert_fails(run("itt-top report -f %s " FIXTURE " > /dev/full", format_names[i]), 1,
                     "standard output: No space left on device");
    assert_fails(run("itt-top report -o /dev/full " FIXTURE), 1, "/dev/full: No space left");
    assert_fails(run("itt-top diff " FIXTURE " " FIXTURE " > /dev/full"), 1, "No space left");
    assert_fails(run("itt-top report -o absent/out -- touch ran"), 125, "absent/out: No such file");
    cr_assert_str_eq(run_ok("ls"), "");
}

Test(output, a_closed_pipe_ends_a_stream)
{
    target_start("itt-top exec script '9999999* begin d work, end d, sleep 1'");
    for (size_t i = 0; i < COUNT_OF(format_names); i++)
        assert_fails(run("timeout -s KILL 20 itt-top report -f %s --follow -d 10ms | head -c 1",
                         format_names[i]),
                     1, "Broken pipe");
}

Test(output, the_command_does_not_write_into_the_report)
{
    const struct result result = run("itt-top report -f json -- script 'marker d m; say hello'");
    assert_is(count_of(parse(result.out), "m"), 1);
    cr_assert_str_eq(result.err, "hello\n");
    cr_assert_str_eq(run_ok("itt-top report -o out -- script 'marker d m; say hello'"), "hello\n");
}
