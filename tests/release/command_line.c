/* The commands, options, variables and exit statuses of release 0.1.0. More may be added. */
#include <signal.h>

#include "model/data/warning.h"
#include "support/outputs.h"

SUITE(command_line);

#define SOURCES "watch report record"
#define EVERY_COMMAND "watch report record diff exec env list clean doctor"

/* Options are taken in order, so --version is reached only if all before it are accepted. */
static void assert_accepted(const char *commands, const char *option)
{
    run_ok("for command in %s; do itt-top ${command#watch} %s --version | grep -q '^itt-top [0-9]' "
           "|| { echo $command >&2; exit 1; }; done",
           commands, option);
}

Test(command_line, every_option_goes_with_the_same_commands)
{
    static const char *const options[][2] = {
        {SOURCES, "-p 1 --pid 1,2 --pid '1 2'"},
        {SOURCES, "--demo"},
        {SOURCES, "--all"},
        {SOURCES, "-d 10ms --delay 5s --duration 2m --skip 1h"},
        {"watch report", "-n 1 --count 2 --follow"},
        {"report diff", "-f text --format json"},
        {"report", "-f csv -f folded -f trace -f prometheus"},
        {"report record diff", "-o file --output file"},
        {"record", "--force"},
        {"watch report diff", "--domain 'a*' --task '!b'"},
        {"watch report", "--thread main"},
        {"watch report",
         "--sort={name,total%,self%,total,self,count,rate,mean,min,p50,p90,p99,p999,max,open}"},
        {"diff", "--metric={total,self,count,mean,min,p50,p90,p99,p999,max,open}"},
        {"diff", "--fail-above 2.5 --fail-above 10% --min-count 3"},
        {"env", "--plain"},
        {"clean", "--dry-run"},
        {EVERY_COMMAND, "--dir . --ascii --color auto --color always --color never"},
        {EVERY_COMMAND, "-V"},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        assert_accepted(options[i][0], options[i][1]);
    assert_fails(run("itt-top report --no-such-option --version"), 2, "--no-such-option");
    assert_has(run_ok("itt-top -h"), "Usage:");
    assert_has(run_ok("itt-top report --help"), "Usage:");
}

Test(command_line, every_command_does_its_job)
{
    struct target *const script = script_start("marker d m");
    const char *const pid = text("%d", script->pid);
    assert_has(run_ok("itt-top"), pid);
    assert_has(run_ok("itt-top list"), pid);
    run_ok("itt-top doctor %s", pid);
    run_ok("itt-top record --whole-life --duration 10ms -o '%%q{LC_ALL}%%%%.db'");
    assert_is(count_of(report("C.UTF-8%%.db"), "m"), 1);
    assert_has(run_ok("itt-top diff --min-count 1 " FIXTURE " " FIXTURE), "query");
    assert_has(run_ok("itt-top env"), "export INTEL_LIBITTNOTIFY64=");
    assert_has(run_ok("itt-top exec printenv INTEL_LIBITTNOTIFY64"), "libitt-top-collector.so");

    target_finish(script, SIGKILL);
    assert_is(length(report("--all"), "processes"), 1);
    run_ok("itt-top clean");
    assert_is(length(report("--all"), "processes"), 0);
}

Test(command_line, exit_statuses_keep_their_meaning)
{
    run_ok("itt-top report -f json -o fast.json -- script '%s'", exactly("step", 10, 1000));
    run_ok("itt-top report -f json -o slow.json -- script '%s'", exactly("step", 10, 9000));
    static const struct {
        int status;
        const char *arguments;
    } cases[] = {
        {0, "diff fast.json slow.json"},
        {1, "report ./absent.db"},
        {2, "record"},
        {3, "diff --fail-above 10 fast.json slow.json"},
        {7, "report -- script 'marker d m; exit 7'"},
        {125, "report -- true"},
        {126, "report -- ./fast.json"},
        {127, "report -- ./absent"},
        {128 + SIGKILL, "report -- script 'marker d m; kill'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_is(run("itt-top %s", cases[i].arguments).status, cases[i].status);
}

static json_t *process_with(const char *variable)
{
    return only_process(report("-- env %s script 'marker d m; marker other n'", variable));
}

Test(command_line, every_variable_is_read)
{
    static const char *const labels[] = {"ITT_TOP_LABEL", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                         "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        cr_assert_str_eq(string(process_with(text("%s=7", labels[i])), "label"), "7");
    assert_is(length(process_with("ITT_TOP_DOMAINS='!oth*'"), "tasks"), 1);
    cr_assert_str_eq(string(process_with("ITT_TOP_PAUSED=1"), "collection"), "paused");

    static const char *const settings[][2] = {
        {"ITT_TOP_MEMORY", "64M"}, {"ITT_TOP_CLOCK", "monotonic"}, {"ITT_TOP_DEBUG", "1"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *const name = settings[i][0];
        assert_is(warning_count(process_with(text("%s=%s", name, settings[i][1])), "bad_setting"),
                  0);
        assert_is(warning_count(process_with(text("%s=nonsense", name)), "bad_setting"), 1);
    }
    run_ok("itt-top report -- sh -c 'test -n \"$ITT_TOP_LAUNCHER\" && script \"marker d m\"'");
    run_ok("mkdir own; export ITT_TOP_DIR=$PWD/own; env $(itt-top env --plain) script "
           "'marker d m; exit 256'; test -n \"$(ls own)\" && itt-top report --all | grep script");
}

Test(command_line, a_program_that_uses_every_name_of_the_header_is_seen)
{
    json_t *const process = only_process(report("-- \"$BUILD/tests/release/every_name\""));
    cr_assert(count_matching(process, "tasks", "name", "text") > 0);
}

Test(command_line, every_warning_keeps_its_code)
{
    static const char *const codes[] = {
        "unmatched_end", "out_of_order_end", "domain_mismatch", "duplicate_id", "missing_id",
        "bad_clock",     "bad_setting",      "interrupted",     "memory_limit", "name_limit",
        "domain_limit",  "name_length",      "depth_limit",     "thread_limit", "overlapped_limit",
        "counter_limit", "damaged",          "stuck",           "too_short"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        cr_assert(warning_with_code(codes[i]) < WARNINGS, "%s is gone", codes[i]);
}
