/* itt-top record: the file that it makes, and what is left when things go wrong. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "recording/programs.h"

SUITE(record);

Test(record, is_one_sqlite_file_that_people_can_query)
{
    run_ok("itt-top record -o r.db -- script '%s; %s'", every_kind, exactly("step", 4, 5000));
    cr_assert_str_eq(run_ok("ls"), "r.db\n");
    cr_assert_str_eq(query("r.db", "PRAGMA application_id; PRAGMA user_version"), "1230263412\n3");
    cr_assert_str_eq(query("r.db", "PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok");
    cr_assert_str_eq(query("r.db", "SELECT count, mean_ns FROM task_total WHERE name = 'step'"),
                     "4|5000.0");
    cr_assert_str_eq(query("r.db", "SELECT duration_ns FROM timeline WHERE name = 'kernel'"),
                     "250000");
    cr_assert_str_eq(query("r.db", "SELECT count(*) FROM timeline WHERE name = 'query'"), "3");
    assert_has(query("r.db", "SELECT metadata FROM timeline WHERE name = 'request'"), "/cart");
    cr_assert_str_eq(query("r.db", "SELECT max(value) FROM counter WHERE name = 'level'"), "-7");
    cr_assert_str_eq(query("r.db", "SELECT DISTINCT code FROM warning"), "unmatched_end");
    cr_assert_str_eq(query("r.db", "SELECT sum(value) FROM change, json_each(histogram)"),
                     query("r.db", "SELECT sum(count) FROM task_total"));
}

Test(record, metadata_is_either_there_or_counted_as_missing)
{
    run_ok("itt-top record -o r.db -- script '1000* begin d work, note d key %0400d, end d'", 0);
    cr_assert_str_eq(query("r.db",
                           "SELECT (SELECT count(metadata) FROM timeline) + metadata + spans "
                           "FROM missing"),
                     "1000");
}

Test(record, overwrites_only_by_force)
{
    run_ok("echo precious > r.db");
    assert_fails(run("itt-top record -o r.db -- touch ran"), 125, "--force");
    cr_assert_str_eq(run_ok("ls; cat r.db"), "r.db\nprecious\n");

    run_ok("itt-top record --force -o r.db -- script 'marker d m'");
    assert_fails(run("itt-top record --force -o ./r.db r.db"), 2, "a file of its own");
    assert_is(count_of(report("r.db"), "m"), 1);
}

Test(record, a_command_that_cannot_start_leaves_no_file)
{
    assert_fails(run("itt-top record -o r.db -- ./absent"), 127, "./absent");
    cr_assert_str_eq(run_ok("ls"), "");
}

Test(record, a_killed_recorder_keeps_every_whole_interval)
{
    struct target *const script = script_start("5* begin d work, end d");
    struct target *const recorder = target_start("itt-top record -d 10ms -o r.db");
    await_fresh_moment("r.db");
    script_do(script, "7* begin d work, end d; begin d waiting");
    await_fresh_moment("r.db");
    assert_is(target_finish(recorder, SIGKILL), 128 + SIGKILL);

    json_t *const kept = report("--whole-life r.db");
    assert_is(warning_count(kept, "unfinished"), 1);
    assert_is(count_of(kept, "work"), 12);
    assert_is(number(row(kept, "waiting"), "open_count"), 1);
    cr_assert_str_eq(query("r.db", "PRAGMA integrity_check"), "ok");
}

Test(record, covers_the_recorded_time_unless_the_whole_life_is_asked_for)
{
    struct target *const script = script_start(exactly("work", 500, 1000000));
    for (int64_t round = 1; round <= 3; round += 2) {
        const char *const file = text("%d.db", (int)round);
        struct target *const recorder =
            target_start("itt-top record -d 10ms -o %s -p %d", file, script->pid);
        await_fresh_moment(file);
        script_do(script, "%s", exactly("work", 20, round * 1000000));
        assert_is(target_finish(recorder, SIGINT), 0);
        assert_is(count_of(report("%s", file), "work"), 20);
    }
    const struct result result = run("itt-top diff --fail-above 20 1.db 3.db");
    assert_is(result.status, 3);
    assert_has(result.out, "+200");
    assert_is(count_of(report("--whole-life 3.db"), "work"), 540);
    run_ok("itt-top diff --whole-life --fail-above 20 1.db 3.db");

    /* Of a process that is dead, the whole life is all there is. */
    target_finish(script, SIGKILL);
    run_ok("itt-top record -o dead.db -p %d", script->pid);
    assert_is(count_of(report("dead.db"), "work"), 540);
}

Test(record, a_signal_takes_a_last_sample)
{
    struct target *const script = script_start("begin d work");
    struct target *const recorder = target_start("itt-top record -d 1h -o r.db");
    WAIT_UNTIL(run("itt-top report r.db").status == 0);
    script_do(script, "end d");
    assert_is(target_finish(recorder, SIGINT), 0);
    assert_is(count_of(report("r.db"), "work"), 1);
}

static void assert_kept_until_full(struct result result, const char *cause)
{
    assert_fails(result, 1, cause);
    assert_has(result.err, "what came before is kept");
    cr_assert(length(report("r.db"), "tasks") > 0);
    cr_assert_str_eq(query("r.db", "PRAGMA integrity_check; PRAGMA journal_mode"), "ok\ndelete");
    assert_is(warning_count(report("r.db"), "unfinished"), 1);
    /* The log and its index take some of the room. */
    assert_between(strtol(run_ok("stat -c %%s r.db"), NULL, 10), 100 << 10, 192 << 10);
}

static void start_steady_work(void)
{
    target_start("itt-top exec script '9999999* begin d work, end d, sleep 0'");
}

Test(record, a_size_limit_keeps_what_came_before)
{
    start_steady_work();
    assert_kept_until_full(run("ulimit -f 192; itt-top record -d 10ms -o r.db"), "File too large");
}

Test(record, a_full_disk_keeps_what_came_before)
{
    require(run("unshare -rm mount -t tmpfs none .").status == 0, "a mount namespace");
    run_ok(LONG_RUN "long.db 200 1 100 0");
    assert_kept_until_full(
        run("mkdir small; unshare -rm sh -c 'mount -t tmpfs -o size=192k none small && "
            "itt-top record -o small/r.db long.db; status=$?; cp small/* .; exit $status'"),
        "full");
}

Test(record, shows_progress_only_on_a_terminal)
{
    require_program("/usr/bin/script");
    script_start("marker d m");
    const char *const shown =
        run_ok("/usr/bin/script -qec 'itt-top record --duration 20ms -o r.db' /dev/null");
    assert_has(shown, "recording 00:00:00, 1 process, ");
    assert_has(shown, "to r.db (");
    cr_assert_str_eq(run_ok("itt-top record --duration 20ms -o quiet.db 2>&1"), "");
}

/* The peak memory of any command so far. ASan must not hold on to what is freed. */
static long peak_kb_after(int ended_processes)
{
    struct rusage usage;
    run_ok("ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0 " LONG_RUN "r.db %d 1 0 1",
           ended_processes);
    cr_assert(getrusage(RUSAGE_CHILDREN, &usage) == 0);
    return usage.ru_maxrss;
}

Test(record, ended_processes_and_threads_take_none_of_the_recorders_memory)
{
    const long few_kb = peak_kb_after(1000), many_kb = peak_kb_after(8000);
    assert_between(many_kb - few_kb, 0, 4000);
    cr_assert_str_eq(query("r.db", "SELECT count(DISTINCT process) > 5000 FROM checkpoint"), "1");
}
