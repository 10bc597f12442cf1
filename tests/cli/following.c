/* No process is lost in silence: limits, daemons, and processes that can make no segment. */
#include <signal.h>
#include <unistd.h>

#include "support/report.h"

SUITE(following);

#define OFFSPRING "$BUILD/tests/cli/programs/offspring "

static json_t *only_warning(json_t *document, const char *code)
{
    assert_is(length(document, "warnings"), 1);
    json_t *const warning = element(document, "warnings", 0);
    cr_assert_str_eq(string(warning, "code"), code);
    return warning;
}

static void assert_all_counted(const char *output, int count)
{
    json_t *const document = parse(output);
    assert_is(count_of(document, "child"), count);
    assert_is(length(document, "warnings"), 0);
    cr_assert_str_eq(run_ok("ls $ITT_TOP_DIR"), "");
}

Test(following, many_processes_fit_a_limited_address_space)
{
    skip_under_sanitizers();
    assert_all_counted(
        run_ok("ulimit -v 8000000; itt-top report -f json -- " OFFSPRING "together 100 </dev/null"),
        100);
}

Test(following, ended_processes_need_no_descriptors)
{
    assert_all_counted(
        run_ok("ulimit -n 64; itt-top report -f json -d 1h -- " OFFSPRING "one_by_one 300"), 300);
}

Test(following, living_processes_need_no_descriptors)
{
    struct target *const target = target_start("itt-top exec " OFFSPRING "together 100");
    target_read_line(target);
    json_t *const document = parse(run_ok("ulimit -n 32; itt-top report -f json"));
    assert_is(count_of(document, "child"), 100);
    cr_assert_str_eq(string(element(document, "processes", 99), "state"), "alive");
}

Test(following, what_cannot_be_opened_is_reported)
{
    skip_under_sanitizers();
    script_start("begin d a");
    /* One descriptor short: after the standard three come signals, the report and the directory. */
    const struct result result = run("ulimit -n 6; itt-top report -f json");
    assert_is(result.status, 1);
    assert_has(result.err, "raise itt-top's 'ulimit -n'");
    assert_is(number(only_warning(parse(result.out), "unreadable"), "count"), 1);
}

/* Adds up the windows of a viewer that follows one process. */
static int64_t count_until_end(struct target *viewer)
{
    int64_t count = 0;
    json_t *window;
    do {
        window = parse(target_read_line(viewer));
        count += sum_of(window, NULL, "count");
    } while (strcmp(string(only_process(window), "state"), "alive") == 0);
    return count;
}

Test(following, a_segment_that_grows_after_its_removal_is_read_to_the_end)
{
    struct target *const target = script_start("begin d first; end d");
    struct target *const viewer =
        target_start("itt-top report -f json --follow -d 20ms -p %d", target->pid);
    target_read_line(viewer);
    run_ok("rm $ITT_TOP_DIR/*.seg");
    for (int i = 0; i < 3; i++)
        cr_assert_str_eq(string(only_process(parse(target_read_line(viewer))), "state"), "alive");

    script_do(target, "2000* begin d name#, end d");
    target_finish(target, 0);
    assert_is(count_until_end(viewer), 2000);
}

Test(following, a_daemon_that_is_left_is_named)
{
    const struct result result = run("itt-top report -f json -- " OFFSPRING "daemonize");
    assert_is(result.status, 0);
    const char *const message = string(only_warning(parse(result.out), "not_followed"), "message");
    assert_has(message, "(offspring)");
    assert_has(message, "--wait");
    assert_has(result.err, message);
}

Test(following, wait_and_duration_follow_a_daemon)
{
    static const char *const options[] = {"--wait", "--duration 1h"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        json_t *const document =
            report("%s -- bash -c 'rm -f go; " OFFSPRING "daemonize; (sleep 0.2; touch go) &'",
                   options[i]);
        assert_is(count_of(document, "serve"), 100);
        assert_is(length(document, "warnings"), 0);
    }
    run_ok("itt-top record --wait -o a.db -- " OFFSPRING "daemonize");
    assert_is(count_of(report("a.db"), "serve"), 100);
}

Test(following, a_signal_ends_the_wait_and_says_what_is_left)
{
    struct target *const launcher = target_start(
        "itt-top report --wait -f json -o out -- bash -c '" OFFSPRING "daemonize; echo $$'");
    const char *const shell = target_read_line(launcher);
    WAIT_UNTIL(run("test -e /proc/%s", shell).status != 0);
    assert_is(target_finish(launcher, SIGINT), 0);
    assert_lacks(string(only_warning(parse(run_ok("cat out")), "not_followed"), "message"),
                 "--wait");
}

Test(following, wait_ignores_children_that_are_not_the_commands)
{
    const char *const line = "itt-top report --wait -f json -- script 'begin d a; end d' > >(cat)";
    assert_is(length(parse(run_ok("timeout 60 bash -c \"%s\" | cat", line)), "warnings"), 0);
}

Test(following, a_descendant_that_publishes_elsewhere_is_found)
{
    struct target *const launcher = target_start(
        "itt-top report -f json --follow -d 50ms -o /dev/stdout -- "
        "env -u ITT_TOP_LAUNCHER ITT_TOP_DIR=$PWD timeout 60 script 'begin d a; hang'");
    WAIT_UNTIL(sum_of(parse(target_read_line(launcher)), "a", "open_count") == 1);
    target_finish(launcher, SIGTERM);
}

Test(following, processes_that_get_no_segment_are_counted)
{
    require(geteuid() == 0, "root, for chroot");
    skip_under_sanitizers();
    struct result result = run("itt-top report -f json -- " OFFSPRING "jailed 3 </dev/null");
    assert_is(result.status, 125);
    assert_has(result.err, "chroot");
    assert_is(number(only_warning(parse(result.out), "not_collected"), "count"), 3);

    struct target *const target = target_start("itt-top exec " OFFSPRING "jailed 2");
    target_read_line(target);
    result = run("itt-top report -f json -p %d", target->pid);
    assert_is(result.status, 1);
    assert_is(number(only_warning(parse(result.out), "not_collected"), "count"), 2);
}

Test(following, a_full_directory_accounts_for_every_process)
{
    require(run("unshare -m true").status == 0, "permission to make namespaces");
    const struct result result =
        run("unshare -m bash -c 'mount -t tmpfs -o size=1m x $ITT_TOP_DIR && "
            "itt-top report -f json -d 1h -- bash -c \"kill -STOP \\$PPID; " OFFSPRING
            "one_by_one 100; kill -CONT \\$PPID\"'");
    assert_is(result.status, 125);
    assert_has(result.err, "the directory was full");
    json_t *const document = parse(result.out);
    assert_is(length(document, "processes") +
                  (size_t)number(only_warning(document, "not_collected"), "count"),
              100);
}

Test(following, the_cpu_time_of_a_process_has_all_its_threads_since_its_first_call)
{
    struct target *const target = target_start("itt-top exec " OFFSPRING "hog 300");
    target_read_line(target);
    assert_between(number(only_process(report("-p %d", target->pid)), "cpu_ns"), 290e6, 500e6);
    json_t *const ended = only_process(report("-d 1h -- " OFFSPRING "hog 300 </dev/null"));
    assert_between(number(ended, "cpu_ns"), 290e6, 500e6);
}

Test(following, each_pid_that_shows_nothing_is_explained)
{
    struct target *const shell =
        target_start("itt-top exec bash -c \"script 'begin d a; say ready; hang'; true\"");
    struct target *const plain = target_start("script 'begin d b; say ready; hang'");
    target_read_line(shell);
    target_read_line(plain);
    json_t *const document = report("-p %d,$(pgrep -P %d),%d", shell->pid, shell->pid, plain->pid);
    assert_has(string(only_warning(document, "not_collected"), "message"),
               text("process %d (script) has no collector loaded", plain->pid));
}

Test(following, a_launcher_frees_a_small_directory_before_its_next_poll_is_due)
{
    require(run("unshare -m true").status == 0, "permission to make namespaces");
    run_ok("echo '" OFFSPRING "one_by_one 12; while test $(ls $ITT_TOP_DIR | wc -l) -gt 12; do "
           "sleep 0.01; done' > job.sh");
    assert_is(
        count_of(parse(run_ok("unshare -m bash -c 'mount -t tmpfs -o size=1m x $ITT_TOP_DIR && "
                              "itt-top report -f json -d 1h -- timeout 20 bash job.sh'")),
                 "child"),
        12);
}

#define AS_NOBODY "ASAN_OPTIONS=detect_leaks=0 setpriv --reuid 65534 --regid 65534 --clear-groups "
#define CHANGE_VERSION(file) "printf '\\143' | dd of=" file " bs=1 seek=8 conv=notrunc status=none"

/* Runs a launcher whose command makes one task, but only after an unrelated process has started. */
static void assert_unrelated_process_is_ignored(const char *user, const char *change)
{
    struct target *const launcher =
        target_start("env %s ./itt-top report -f json -d 1h -o out/report -- "
                     "bash -c \"echo ready; read; ./script 'begin d a; end d'\"",
                     user);
    target_read_line(launcher);
    struct target *const unrelated = script_start("begin d unrelated");
    run_ok("%s", change);
    assert_is(target_finish(launcher, 0), 0);
    assert_is(length(parse(run_ok("cat out/report; rm out/report")), "warnings"), 0);
    target_finish(unrelated, 0);
}

Test(following, an_unrelated_process_that_cannot_be_read_is_not_the_commands)
{
    require(geteuid() == 0, "root, to become another user");
    run_ok("chmod 755 .; chmod 1777 $ITT_TOP_DIR; mkdir -m 777 out; "
           "cp $BUILD/itt-top $BUILD/libitt-top-collector.so $BUILD/tests/programs/script .");
    assert_unrelated_process_is_ignored("", CHANGE_VERSION("$(echo $ITT_TOP_DIR/*.seg)"));
    assert_unrelated_process_is_ignored(AS_NOBODY, "true");
}

Test(following, a_descendant_that_cannot_be_read_is_missed_and_an_unrelated_process_is_not)
{
    const struct result result =
        run("itt-top report -f json -d 1h -- bash -c \"script 'name x'; " CHANGE_VERSION(
            "\\$(echo $ITT_TOP_DIR/*.seg)") "\"");
    assert_is(result.status, 125);
    assert_has(string(only_warning(parse(result.out), "unreadable"), "message"), "version 99");

    const struct target *const target = script_start("begin d a");
    assert_is(length(report("-p %d", target->pid), "warnings"), 0);
}

static const char *time_from_now(int seconds)
{
    return run_ok("printf %%s $(date -u -d '%d seconds' +%%FT%%T)", seconds);
}

static void assert_follows_step(int seconds)
{
    const char *const earliest = time_from_now(seconds);
    run_ok("rm -f step; STEP_SECONDS=%d LD_PRELOAD=$BUILD/tests/cli/programs/stepped_clock.so "
           "itt-top record --force -d 50ms -o a.db -- env -u LD_PRELOAD "
           "bash -c \"script 'name x'; touch step; script 'begin d a; sleep 200; end d'\"",
           seconds);
    json_t *const document = report("a.db");
    const char *const time = string(document, "time");
    cr_assert(strcmp(time, earliest) > 0 && strcmp(time, time_from_now(seconds + 1)) < 0, "%s",
              time);
    assert_between(number(row(document, "a"), "total_ns"), 190e6, 60e9);
    assert_between(number(report("--skip 0 a.db"), "window_ns"), 190e6, 60e9);
    run_ok("itt-top report --at %s a.db", time);
}

Test(following, times_of_day_follow_a_step_of_the_clock_and_durations_do_not)
{
    skip_under_sanitizers();
    assert_follows_step(3600);
    assert_follows_step(-3600);
}
