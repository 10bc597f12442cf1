/* No reader, second recorder, failed start or kill costs data, or locks others out. */
#include <signal.h>
#include <sys/stat.h>

#include "support/outputs.h"

SUITE(sharing);

#define SQLITE "sqlite3 -bail -init /dev/null"

/* Runs a shell line where the scratch directory is read-only, for root too. */
static const char *run_read_only(const char *line)
{
    require(run("unshare -rm mount -t tmpfs none .").status == 0, "a mount namespace");
    return run_ok("unshare -rm sh -c 'mount --bind -o ro \"$PWD\" \"$PWD\" && cd \"$PWD\" && "
                  "! touch probe 2>/dev/null && TMPDIR=$ITT_TOP_DIR %s'",
                  line);
}

static json_t *report_read_only(void)
{
    return parse(run_read_only("itt-top report -f json r.db"));
}

static struct target *start_recorder(void)
{
    struct target *const recorder = target_start("itt-top record --whole-life -d 10ms -o r.db");
    await_fresh_moment("r.db");
    return recorder;
}

static struct target *start_sql(const char *sql)
{
    struct target *const shell = target_start(SQLITE " r.db");
    fprintf(shell->in, "%s; SELECT 'done';\n", sql);
    fflush(shell->in);
    while (strncmp(target_read_line(shell), "done", 4) != 0)
        continue;
    return shell;
}

static void assert_is_one_finished_file(void)
{
    cr_assert_str_eq(run_ok("ls -A | grep r.db"), "r.db\n");
    cr_assert_str_eq(run_read_only(SQLITE " r.db \"PRAGMA integrity_check\""), "ok\n");
    assert_is(length(report_read_only(), "warnings"), 0);
}

Test(sharing, an_open_transaction_holds_up_neither_the_recorder_nor_other_readers)
{
    struct target *const script = script_start("marker d m");
    struct target *const recorder = start_recorder();
    struct target *const reader = start_sql("BEGIN; SELECT count(*) FROM moment");

    script_do(script, "3* begin d later, end d");
    await_fresh_moment("r.db");
    assert_is(count_of(report("r.db"), "later"), 3);
    assert_is(length(report("r.db"), "warnings"), 0);

    /* The reader outlasts the recorder, and goes on seeing what it saw. */
    script_do(script, "4* begin d later, end d");
    assert_is(target_finish(recorder, SIGTERM), 0);
    assert_is_one_finished_file();
    fputs("SELECT count(*) FROM task_total; COMMIT;\n", reader->in);
    fflush(reader->in);
    assert_has(target_read_line(reader), "1");
    assert_is(target_finish(reader, 0), 0);
    assert_is_one_finished_file();
    assert_is(count_of(report("r.db"), "later"), 7);
}

Test(sharing, a_report_that_waits_on_its_pipe_holds_no_lock)
{
    struct target *const script = script_start("4000* marker d m");
    struct target *const recorder = start_recorder();
    struct target *const stalled = target_start("itt-top report -f trace r.db");
    target_read_line(stalled);

    /* The file alone is up to date only if no read is under way. */
    script_do(script, "3* begin d later, end d");
    await_fresh_moment("r.db");
    WAIT_UNTIL(strstr(run("cp r.db alone.db; itt-top report alone.db").out, "later"));
    assert_is(target_finish(recorder, SIGTERM), 0);
    assert_is_one_finished_file();
    assert_is(count_of(report("r.db"), "later"), 3);
}

Test(sharing, a_second_recorder_is_refused)
{
    struct target *const script = script_start("marker d m");
    struct target *const recorder = start_recorder();
    run_ok("ln -s r.db link; ln r.db twin");
    assert_fails(run("itt-top record --force -o r.db -- touch ran"), 125, "another itt-top");
    assert_fails(run("itt-top record --force --duration 10ms -o link"), 1, "another itt-top");
    assert_fails(run("itt-top record --force --duration 10ms -o twin"), 1, "another itt-top");
    run_ok("test ! -e ran");

    script_do(script, "marker d m");
    assert_is(target_finish(recorder, SIGTERM), 0);
    assert_is_one_finished_file();
    assert_is(count_of(report("r.db"), "m"), 2);
}

Test(sharing, of_recorders_that_start_together_one_gets_the_file)
{
    script_start("marker d m");
    run_ok("for i in 1 2 3 4 5 6; do { itt-top record --force -d 10ms -o r.db & echo $! >> pids; "
           "wait $!; echo $? >> statuses; } 2>/dev/null & done; "
           "until [ \"$(cat statuses | wc -l)\" = 5 ] || (( ++tries > 2000 )); do sleep .01; done; "
           "until itt-top report r.db || (( ++tries > 2000 )); do sleep .01; done; "
           "kill $(cat pids); wait");
    cr_assert_str_eq(run_ok("sort statuses | xargs"), "0 1 1 1 1 1\n");
    assert_is_one_finished_file();
}

Test(sharing, a_failed_start_leaves_the_old_file_untouched)
{
    static const char *const sources[] = {"-- ./absent", "-- ./r.db", "-p 2147483647",
                                          "./absent.db"};
    run_ok("cat " FIXTURE " > r.db");
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        cr_assert(run("itt-top record --force -o r.db %s", sources[i]).status != 0);
        cr_assert_str_eq(run_ok("cmp r.db " FIXTURE " && ls -A | grep r.db"), "r.db\n");
    }
}

Test(sharing, replacing_keeps_the_mode_and_the_link_and_drops_an_old_log)
{
    script_start("marker d old");
    assert_is(target_finish(start_recorder(), SIGKILL), 128 + SIGKILL);
    run_ok("test -s r.db-wal && chmod 640 r.db && ln -s r.db link && "
           "itt-top record --force -o link -- script 'marker d new' && test -L link");
    cr_assert_str_eq(run_ok("stat -c %%a r.db"), "640\n");
    assert_is_one_finished_file();
    assert_is(count_of(report("r.db"), "new"), 1);
    cr_assert_null(find_row(report("r.db"), "old"));
}

Test(sharing, a_recording_and_its_side_files_are_private)
{
    script_start("marker d m");
    umask(0);
    run_ok("touch .r.db.new");
    struct target *const recorder = start_recorder();
    cr_assert_str_eq(run_ok("stat -c %%a r.db r.db-wal r.db-shm | xargs"), "600 600 600\n");
    assert_is(target_finish(recorder, SIGTERM), 0);
    cr_assert_str_eq(run_ok("chmod 644 r.db; itt-top record --force -o r.db " FIXTURE
                            " && itt-top report -o report r.db && stat -c %%a r.db report | xargs"),
                     "600 666\n");
}

/* To a reader on another host, whose locks are its own, a live recorder looks like a stopped one.
 */
Test(sharing, a_reader_that_sees_no_recorder_changes_no_byte)
{
    script_start("5* begin d work, end d");
    assert_is(target_finish(start_recorder(), SIGKILL), 128 + SIGKILL);
    const char *const before = run_ok("test -s r.db-wal && cksum r.db*");
    assert_is(count_of(report("r.db"), "work"), 5);
    run_ok("itt-top diff r.db r.db; itt-top record -o copy.db r.db");
    cr_assert_str_eq(run_ok("cksum r.db*"), before);

    const char *const without_index = run_ok("rm r.db-shm && cksum r.db*");
    assert_is(count_of(report("r.db"), "work"), 5);
    cr_assert_str_eq(run_ok("cksum r.db*"), without_index);
}

Test(sharing, a_killed_recorders_file_opens_where_nothing_can_be_written)
{
    script_start("5* begin d work, end d");
    assert_is(target_finish(start_recorder(), SIGKILL), 128 + SIGKILL);
    /* A commit that was cut off is half a page at the end of the log. */
    run_ok("head -c 1000 r.db-wal >> torn && cat torn >> r.db-wal");

    assert_is(count_of(report_read_only(), "work"), 5);
    run_ok("rm r.db-shm");
    assert_is(count_of(report_read_only(), "work"), 5);
    query("r.db", "SELECT 1 FROM moment");
    run_ok("test ! -e r.db-wal");
    assert_is(count_of(report_read_only(), "work"), 5);
    assert_is(warning_count(report_read_only(), "unfinished"), 1);
}

Test(sharing, format_1_killed_in_mid_commit_opens_where_nothing_can_be_written)
{
    run_ok("cat " FIXTURE " > r.db");
    /* With so small a cache, the change reaches the file before its commit. */
    struct target *const writer = start_sql("PRAGMA cache_size = 1; BEGIN; DELETE FROM change; "
                                            "UPDATE span SET metadata = hex(zeroblob(100000))");
    target_finish(writer, SIGKILL);
    run_ok("test -s r.db-journal && ! cmp -s r.db " FIXTURE);

    cr_assert(json_equal(report_read_only(), report(FIXTURE)));
    cr_assert_str_empty(run_ok("ls -A \"$ITT_TOP_DIR\""));
}
