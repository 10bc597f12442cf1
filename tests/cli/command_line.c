/* Arguments, exit statuses, signals, filters and windows. */
#include <signal.h>

#include "integration/both.h"

SUITE(command_line);

static void assert_fails(int status, const char *message, const char *line)
{
    const struct result result = run("%s", line);
    cr_assert(result.status == status, "status %d from %s: %s", result.status, line, result.err);
    assert_has(result.err, message);
}

Test(command_line, usage_errors_name_their_cause)
{
    static const char *const cases[][2] = {
        {"--frobnicate", "unknown option '--frobnicate'"},
        {"report -f yaml", "not 'yaml'"},
        {"-d soon", "a time such as"},
        {"-d 0", "at least 10ms"},
        {"-p 12x", "process ids"},
        {"--sort speed", "one of name"},
        {"-p 1 --demo", "give one source"},
        {"record", "needs -o"},
        {"report --", "no command"},
        {"exec", "no command"},
        {"--stacks=0", "1 to 1000 samples a second"},
        {"report --locks", "when a program starts"},
        {"report --wait", "--wait goes with"},
        {"list --force", "does not go with list"},
        {"report -n", "needs a value"},
        {"diff a", "OLD and NEW"},
        {"--color maybe", "auto, always or never"},
        {"$BUILD/itt-top-demo", "did you mean `itt-top -- "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(2, cases[i][1], text("itt-top %s", cases[i][0]));
    assert_has(run_ok("itt-top -h"), "Usage:");
    assert_has(run_ok("itt-top -V"), "itt-top " PACKAGE_VERSION);
}

Test(command_line, the_exit_status_is_the_commands)
{
    assert_is(run("itt-top report -- script 'name x; exit 7'").status, 7);
    assert_is(run("itt-top report -- script 'name x; kill'").status, 128 + SIGKILL);
    assert_is(run("itt-top report -- false").status, 1);
    assert_fails(125, "there is no ITT in the program", "itt-top report -- true");
    assert_fails(125, "has ITT", "itt-top report -- script 'sleep 0'");
    assert_fails(126, "Permission denied", "touch plain; itt-top report -- ./plain");
    assert_fails(127, "No such file", "itt-top report -- ./missing");
    assert_fails(127, "No such file", "itt-top exec ./missing");
    assert_fails(125, "cannot keep segments in /no/such", "itt-top report --dir /no/such -- true");
    assert_fails(1, "cannot look for processes in /no/such", "itt-top list --dir /no/such");
    assert_fails(1, "is not running", "itt-top report -p 2147483647");
    cr_assert_str_eq(run_ok("ls $ITT_TOP_DIR"), "");
}

Test(command_line, a_commands_output_stays_out_of_the_report)
{
    struct result result = run("itt-top report -f json -- script 'name x; say hello'");
    only_process(parse(result.out));
    cr_assert_str_eq(result.err, "hello\n");
    result = run("itt-top report -o file -- script 'name x; say hello'");
    cr_assert_str_eq(result.out, "hello\n");
}

Test(command_line, a_signal_reaches_the_command_and_the_report_is_written)
{
    static const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct target *const launcher =
            target_start("itt-top report -f json -o out -- script 'begin d a; say ready; hang'");
        target_read_line(launcher);
        assert_is(target_finish(launcher, signals[i]), 128 + signals[i]);
        assert_is(number(row(parse(run_ok("cat out")), "a"), "open_count"), 1);
    }
}

Test(command_line, the_command_inherits_nothing_of_the_viewers_own)
{
    const char *const probe =
        "bash -c 'grep Sig[BI] /proc/self/status; ulimit -n; ls /proc/self/fd; exit 3'";
    cr_assert_str_eq(run("ulimit -Sn 100; itt-top report -o out -- %s", probe).out,
                     run("ulimit -Sn 100; %s", probe).out);
}

Test(command_line, env_suits_a_shell_and_a_service_file)
{
    run_ok("mkdir \"it's a \\$dir\"");
    run("eval \"$(itt-top env --dir it*)\"; script 'begin d a; kill'");
    assert_is(number(row(report("--all --dir it*"), "a"), "open_count"), 1);
    assert_has(run_ok("itt-top env --plain | head -1"),
               "INTEL_LIBITTNOTIFY64=" BUILD_DIR "/libitt-top-collector.so\n");
}

Test(command_line, filters_keep_ancestors_and_self_time)
{
    struct target *const target = script_start(
        NS_CLOCK "name main; begin_ex d a 1 0; begin_ex e b 1 10; end_ex e 1 30; begin_ex d c 1 "
                 "30; end_ex d 1 70;"
                 "end_ex d 1 100; @1 name other; @1 begin_ex d z 1 0; @1 end_ex d 1 500");
    json_t *document = report("--domain e");
    assert_is(length(document, "tasks"), 2);
    assert_is(number(row(document, "a"), "self_ns"), 40);
    assert_is(length(report("--task '!b' --task '!z'"), "tasks"), 2);
    assert_is(length(report("--thread 'oth*'"), "tasks"), 1);
    assert_is(length(only_process(report("--thread %d", target->pid)), "threads"), 1);

    cr_assert_str_eq(string(element(report(" "), "tasks", 0), "name"), "z");
    document = report("--sort name");
    cr_assert_str_eq(string(element(document, "tasks", 1), "name"), "b");
}

Test(command_line, windows_add_up_to_the_whole)
{
    struct target *const target = script_start("5* begin d a, end d");
    struct target *const viewer =
        target_start("itt-top report -f json --follow -d 20ms -p %d", target->pid);
    json_t *window = parse(target_read_line(viewer));
    assert_is(length(window, "tasks"), 0);
    cr_assert_gt(number(window, "window_ns"), 0);

    script_do(target, "40* begin d a, sleep 2, end d");
    target_finish(target, 0);
    int64_t count = 0;
    do {
        window = parse(target_read_line(viewer));
        count += sum_of(window, "a", "count");
    } while (strcmp(string(only_process(window), "state"), "alive") == 0);
    assert_is(count, 40);
    assert_is(target_finish(viewer, 0), 0);
}

Test(command_line, the_demo_has_every_kind_of_work)
{
    struct target *const recorder = target_start("itt-top record --demo -d 100ms -o a.db");
    WAIT_UNTIL(run("itt-top report -f prometheus a.db | grep -cE '_count.*task=.(fetch "
                   "rows|upload|thumbnail).} [1-9]' | grep 3")
                   .status == 0);
    assert_is(target_finish(recorder, SIGTERM), 0);
    json_t *const process = only_process(report("a.db"));
    cr_assert_gt(count_of(process, "request/query/fetch rows"), 0);
    cr_assert_gt(count_of(thread_named(process, "io"), "upload"), 0);
    assert_is(number(row(process, "thumbnail"), "clock"), 1);
    assert_is(number(process, "dropped"), 0);
    cr_assert_str_eq(run_ok("ls $ITT_TOP_DIR"), "");
}

Test(command_line, reports_warn_of_stuck_and_tiny_tasks_but_not_of_a_main_loop)
{
    script_start("name main; begin d main%20loop; 20* begin d step, end d; begin d step;"
                 "@1 " NS_CLOCK "@1 begin d patient");
    struct target *const busy = target_start("itt-top exec hostile spin 100000 wait");
    target_read_line(busy);
    WAIT_UNTIL(strstr(run_ok("itt-top report"), "stuck (1): step has been stuck for"));

    const char *const out = run_ok("itt-top report | sed -n '/^Warnings/,/^$/p'");
    assert_lacks(out, "patient");
    assert_lacks(out, "main loop");
    assert_has(out, "too_short");
}

Test(command_line, text_reports_hold_no_control_characters)
{
    const char *const out =
        run_ok("itt-top report -- script 'name %%1B[2J; begin d%%07 a%%0Ab%%1B]0%%C2%%9B%%FF'");
    assert_has(out, "a\\nb\\x1b]0\\x9b\\xff  [d\\x07]");
    assert_lacks(out, "\033");
}

Test(command_line, plain_env_refuses_what_a_service_file_would_change)
{
    static const char *const cases[][2] = {
        {"'a\\b'", "a backslash"}, {"$'a\\nb'", "a control character"}, {"'a '", "a space at"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result = run("itt-top env --plain --dir %s", cases[i][0]);
        assert_is(result.status, 1);
        assert_has(result.err, cases[i][1]);
        cr_assert_str_eq(result.out, "");
    }
    assert_has(run_ok("itt-top env --plain --dir 'not yet'"), "ITT_TOP_DIR=/");
}

Test(command_line, a_background_recorder_ends_on_sigint_and_keeps_its_file)
{
    struct target *const target = script_start("3* begin d a, end d");
    assert_is(run("itt-top record --whole-life -d 20ms -o a.db -p %d & "
                  "until itt-top report a.db 2>&1 | grep -q 'a  .d.'; do sleep 0.02; done;"
                  "kill -INT $!; timeout 30 tail -s 0.02 --pid $! -f /dev/null && wait $!",
                  target->pid)
                  .status,
              0);
    assert_is(count_of(report("a.db"), "a"), 3);
}

Test(command_line, redirected_input_reaches_a_command_in_the_live_view)
{
    /* script(1) gives the viewer a terminal. The command ends the viewer when it has read all. */
    run_ok("echo 'wc -l >lines; kill $PPID' >command");
    target_start("env TERM=xterm TMPDIR=. /usr/bin/script -qc 'seq 500 | itt-top -- sh command' "
                 "/dev/null >/dev/null");
    WAIT_UNTIL(run("test -s lines").status == 0);
    cr_assert_str_eq(run_ok("cat lines"), "500\n");
}

Test(command_line, options_for_the_collector_become_its_variables)
{
    const char *const out = run_ok("itt-top exec --locks --standby env");
    assert_has(out, "ITT_TOP_LOCKS=1\n");
    assert_has(out, "ITT_TOP_STANDBY=1\n");
    assert_has(out, "INTEL_JIT_PROFILER64=" BUILD_DIR "/libitt-top-collector.so\n");
    assert_has(run("itt-top report --locks -- env").err, "ITT_TOP_LOCKS=1\n");
    assert_has(run_ok("INTEL_JIT_PROFILER64=mine itt-top exec env"), "INTEL_JIT_PROFILER64=mine\n");
    assert_lacks(run_ok("itt-top env"), "ITT_TOP_LOCKS");
    assert_has(out, "NVTX_INJECTION64_PATH=" BUILD_DIR "/libitt-top-collector.so\n");
    assert_has(run_ok("NVTX_INJECTION64_PATH=mine itt-top exec env"),
               "NVTX_INJECTION64_PATH=mine\n");
}

/* How many processes let others inspect them. Without Yama the call fails, but strace shows it. */
static long ptrace_permits(const char *command)
{
    run_ok("strace -f -o calls -e trace=prctl %s", command);
    return strtol(run_ok("awk '/PR_SET_PTRACER, PR_SET_PTRACER_ANY/ && !seen[$1]++' calls | wc -l"),
                  NULL, 10);
}

Test(command_line, ptrace_is_allowed_only_on_request)
{
    skip_under_sanitizers();
    require_program("strace");
    assert_is(ptrace_permits("itt-top exec hostile forks 2"), 0);
    assert_is(ptrace_permits("itt-top exec --allow-ptrace true"), 1);
    assert_is(ptrace_permits("env $(itt-top env --plain --allow-ptrace) hostile forks 2"), 3);
}

static long sleeps_of(const struct target *target)
{
    return strtol(run_ok("awk '/^voluntary_ctxt/ { print $2 }' /proc/%d/status", target->pid), NULL,
                  10);
}

Test(command_line, stacks_are_sampled_before_the_first_poll_sees_a_command)
{
    struct target *const launcher =
        target_start("itt-top report --stacks -d 1h -f folded -o out -- script");
    script_do(launcher, "begin d reading");
    /* itt-top sleeps between two samples, so its sleeps count the chances that it has had. */
    const long sleeps = sleeps_of(launcher);
    WAIT_UNTIL(sleeps_of(launcher) > sleeps + 50);
    script_do(launcher, "end d");
    assert_is(target_finish(launcher, 0), 0);
    run_ok("cat out >&2; grep '^reading;.*;main;.*read' out");
}

Test(command_line, a_report_of_stacks_watches_a_live_process_for_one_interval)
{
    script_start("begin d reading");
    assert_has(run_ok("itt-top report --stacks -d 300ms -f folded"), "reading;");
}
