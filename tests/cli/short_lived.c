/* Processes that start and end between two polls are counted, or else counted as lost. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/report.h"

SUITE(short_lived);

#define ONE_TASK "script 'begin d job; end d'"

/* Returns once the recorder has polled for the first time. Its only other poll is at its end. */
static struct target *recorder_start(const char *file, const char *options)
{
    struct target *const recorder =
        target_start("itt-top record --whole-life -d 1h -o %s %s", file, options);
    WAIT_UNTIL(access(file, F_OK) == 0);
    return recorder;
}

static json_t *recorder_finish(struct target *recorder, const char *file, int status)
{
    assert_is(target_finish(recorder, SIGTERM), status);
    return parse(run("itt-top report -f json %s", file).out);
}

static void assert_complete(json_t *document, int jobs)
{
    assert_is(sum_of(document, "job", "count"), jobs);
    assert_is(length(document, "warnings"), 0);
}

static void fork_jobs(struct target *server, int count, const char *ending)
{
    for (int i = 0; i < count; i++)
        script_do(server, "fork; begin d job; end d; %s", ending);
}

Test(short_lived, forked_children_reach_every_viewer_and_leave_nothing)
{
    struct target *const server = script_start("begin d listen");
    fork_jobs(server, 3, "exit");
    struct target *const first = recorder_start("a.db", text("-p %d", server->pid));
    struct target *const second = recorder_start("b.db", "");
    fork_jobs(server, 40, "exit");
    assert_complete(recorder_finish(first, "a.db", 0), 40);
    assert_complete(recorder_finish(second, "b.db", 0), 40);
    cr_assert_str_eq(run_ok("ls $ITT_TOP_DIR | wc -l"), "1\n");
}

Test(short_lived, killed_children_outlast_the_bound_on_leftovers)
{
    struct target *const server = script_start("begin d listen");
    struct target *const recorder = recorder_start("a.db", text("-p %d", server->pid));
    fork_jobs(server, 40, "kill");
    assert_complete(recorder_finish(recorder, "a.db", 0), 40);
    cr_assert_str_eq(run_ok("ls $ITT_TOP_DIR | wc -l"), "17\n");
}

Test(short_lived, a_descendant_is_known_after_its_parents_have_gone)
{
    struct target *const shell = target_start(
        "itt-top exec bash -c \"read; for i in 1 2 3; do (timeout 60 " ONE_TASK "; true); done; "
        "echo done; read\"");
    struct target *const anchor = script_start("name anchor");
    struct target *const recorder =
        recorder_start("a.db", text("-p %d,%d 2>/dev/null", shell->pid, anchor->pid));
    run_ok("itt-top exec " ONE_TASK);
    fputs("\n", shell->in);
    fflush(shell->in);
    target_read_line(shell);
    assert_complete(recorder_finish(recorder, "a.db", 0), 3);
}

Test(short_lived, a_launcher_leaves_segments_for_another_viewer)
{
    struct target *const recorder = recorder_start("a.db", "");
    assert_complete(report("-- " ONE_TASK), 1);
    assert_complete(recorder_finish(recorder, "a.db", 0), 1);
    cr_assert_str_eq(run_ok("ls $ITT_TOP_DIR"), "");
}

Test(short_lived, what_waited_for_a_killed_viewer_goes_with_the_next_process)
{
    struct target *const recorder = recorder_start("a.db", "");
    run_ok("itt-top exec " ONE_TASK);
    target_finish(recorder, SIGKILL);
    cr_assert_str_eq(run_ok("itt-top exec " ONE_TASK "; ls $ITT_TOP_DIR"), "");
}

static int64_t lost_count(json_t *document)
{
    assert_is(length(document, "warnings"), 1);
    return warning_count(document, "lost_processes");
}

Test(short_lived, removed_segments_are_counted_as_lost)
{
    const struct result result =
        run("itt-top report -f json -d 1h -- bash -c \"for i in 1 2 3; do " ONE_TASK "; done; "
            "rm $ITT_TOP_DIR/*.seg; " ONE_TASK "\"");
    assert_is(result.status, 125);
    assert_is(lost_count(parse(result.out)), 3);

    struct target *const server = script_start("begin d listen");
    struct target *const recorder = recorder_start("a.db", text("-p %d", server->pid));
    fork_jobs(server, 5, "kill");
    run_ok("rm $ITT_TOP_DIR/*.seg");
    fork_jobs(server, 2, "exit");
    json_t *const document = recorder_finish(recorder, "a.db", 1);
    assert_is(lost_count(document), 5);
    assert_is(sum_of(document, "job", "count"), 2);
}

Test(short_lived, a_stopped_viewer_does_not_fill_the_directory)
{
    require(run("unshare -m true").status == 0, "permission to make namespaces");
    run_ok("cat > test.sh <<'END'\n"
           "mount -t tmpfs -o size=1m x $ITT_TOP_DIR\n"
           "itt-top record -d 1h -o a.db & until test -e a.db; do sleep 0.01; done; kill -STOP $!\n"
           "for i in $(seq 40); do itt-top exec " ONE_TASK "; done\n"
           "df --output=pcent $ITT_TOP_DIR | tr -dc 0-9; kill -TERM $!; kill -CONT $!; wait\n"
           "END");
    assert_between(strtol(run_ok("unshare -m bash test.sh"), NULL, 10), 25, 50);
    assert_is(lost_count(parse(run("itt-top report -f json a.db").out)), 1);
}
