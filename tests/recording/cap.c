/* record --max-size. Long runs are made up, and then played into a real recorder. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recording/programs.h"

SUITE(cap);

static int64_t size_with_side_files(void)
{
    static const char *const names[] = {"r.db", "r.db-wal", "r.db-shm", "r.db-journal",
                                        ".r.db.new"};
    int64_t size = 0;
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        size += stat(names[i], &status) == 0 ? status.st_size : 0;
    return size;
}

/* Watches the size for as long as the recorder runs. */
static void record_capped(int64_t cap, const char *arguments)
{
    struct target *const recorder =
        target_start("itt-top record -o r.db --max-size %ld %s", (long)cap, arguments);
    for (siginfo_t ended = {0}; !ended.si_pid; usleep(500)) {
        assert_between(size_with_side_files(), 0, cap);
        waitid(P_PID, (id_t)recorder->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    assert_is(target_finish(recorder, 0), 0);
    assert_between(size_with_side_files(), cap / 4, cap);
}

static void assert_same_in_both(const char *sql)
{
    cr_assert_str_eq(query("r.db", sql), query("whole.db", sql), "%s", sql);
}

static void assert_is_sound(void)
{
    cr_assert_str_eq(query("r.db", "PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok");
    cr_assert_str_eq(query("r.db", "SELECT id FROM stored_thread EXCEPT SELECT stored.id FROM "
                                   "sample JOIN list_part ON list = thread_list "
                                   "JOIN stored_thread stored ON stored.id BETWEEN first_row AND "
                                   "first_row + row_count - 1;"
                                   "SELECT id FROM stored_open_task EXCEPT SELECT stored.id FROM "
                                   "sample JOIN list_part ON list = open_task_list "
                                   "JOIN stored_open_task stored ON stored.id BETWEEN first_row "
                                   "AND first_row + row_count - 1; SELECT 'no more'"),
                     "no more");
}

static void assert_has_the_spike(void)
{
    json_t *const slow = element(row(report("--slow 1 r.db"), "request"), "slow", 0);
    assert_is(number(slow, "duration_ns"), 1500000000);
    cr_assert_str_eq(string(slow, "metadata"), "tenant=acme");
    assert_is(length(slow, "spans"), 2);
    cr_assert_str_eq(query("r.db", "SELECT max(max_ns) FROM latency"), "1500000000");
}

Test(cap, a_long_run_keeps_every_count_and_the_spike)
{
    run_ok(LONG_RUN "whole.db 500 2 20 0");
    record_capped(500000, "whole.db");
    assert_is_sound();
    assert_same_in_both("SELECT * FROM task_total ORDER BY name");
    assert_same_in_both("SELECT key, sum(value) FROM change, json_each(histogram) GROUP BY 1");
    assert_same_in_both("SELECT (SELECT count(*) FROM timeline) + spans FROM missing");
    assert_same_in_both("SELECT min(time_ns), max(time_ns) FROM moment");
    assert_same_in_both(
        "SELECT seq, name, begin_ns, age_ns FROM open_task JOIN path ON path.id = path "
        "WHERE sample = (SELECT max(id) FROM sample)");
    assert_same_in_both("SELECT max(begin_ns) FROM timeline");
    assert_has_the_spike();
    cr_assert(json_equal(json_object_get(report("r.db"), "tasks"),
                         json_object_get(report("whole.db"), "tasks")));
    assert_between(strtol(query("r.db", "SELECT count(*) FROM moment"), NULL, 10), 20, 300);
}

Test(cap, the_oldest_spans_go_before_any_update_merges)
{
    run_ok(LONG_RUN "whole.db 60 1 2000 0");
    record_capped(1000000, "whole.db");
    assert_same_in_both("SELECT id, time_ns FROM moment");
    assert_same_in_both("SELECT count(*) FROM timeline WHERE begin_ns >= 1800000055e9");
    assert_same_in_both("SELECT (SELECT count(*) FROM timeline) + spans FROM missing");
    cr_assert_str_eq(query("r.db", "SELECT count(*) FROM timeline WHERE begin_ns < 1800000030e9"),
                     "0");
}

static void assert_churn_is_counted(int churn)
{
    run_ok(LONG_RUN "whole.db 500 2 0 %d", churn);
    record_capped(350000, "whole.db");
    assert_is_sound();
    assert_has_the_spike();
    assert_same_in_both("SELECT sum(count), sum(sum_ns) FROM task_total");
    assert_same_in_both("SELECT count FROM task_total WHERE name = 'request'");
    assert_same_in_both("SELECT sum(count) FROM facet_change");
    assert_same_in_both("SELECT sum(max(folded_count, 1)) FROM process");
    assert_same_in_both("SELECT tasks FROM missing");
    assert_same_in_both("SELECT sum(count) FROM warning");
    assert_same_in_both("SELECT sum(count), sum(age_ns) FROM open_task WHERE stopped");
    assert_is(sum_of(report("r.db"), NULL, "count"), sum_of(report("whole.db"), NULL, "count"));
}

Test(cap, ended_processes_and_threads_do_not_pile_up)
{
    assert_churn_is_counted(1);
    assert_is(count_of(report("r.db"), "job"), 3 * 500);
}

Test(cap, names_that_never_repeat_do_not_pile_up)
{
    assert_churn_is_counted(2);
    assert_between(strtol(query("r.db", "SELECT count(*) FROM path"), NULL, 10), 10, 400);
    assert_is(warning_count(report("r.db"), "names_merged"), 1);
}

Test(cap, a_kill_at_any_moment_leaves_a_file_with_every_count_so_far)
{
    enum { CAP = 400000, KILLS = 6 };
    uint64_t seed = 1;
    struct target *const shop = target_start("itt-top exec -- " SHOP "2 4000");
    target_read_line(shop);
    WAIT_UNTIL(find_row(report("-p %d", shop->pid), "request"));
    fputs("200\n", shop->in);
    fflush(shop->in);
    WAIT_UNTIL(number(row(report("-p %d", shop->pid), "request"), "max_ns") >= 200000000);

    for (int round = 0; round < KILLS; round++) {
        run_ok("rm -f r.db* .r.db.new");
        struct target *const recorder =
            target_start("itt-top record -o r.db -d 10ms --max-size %d %s", CAP,
                         round % 2 ? "--when 'query>1ns' 2>/dev/null" : "");
        WAIT_UNTIL(size_with_side_files() > CAP / 2);
        const int64_t before = count_of(report("-p %d", shop->pid), "request");
        await_fresh_moment("r.db");
        for (uint64_t checks = 200 + random_below(&seed, 600); checks > 0; checks--, usleep(500))
            assert_between(size_with_side_files(), 0, CAP);
        assert_is(target_finish(recorder, SIGKILL), 128 + SIGKILL);
        assert_between(size_with_side_files(), 0, CAP);

        json_t *const request = row(report("--whole-life r.db"), "request");
        assert_between(number(request, "count"), before,
                       count_of(report("-p %d", shop->pid), "request"));
        assert_between(number(request, "max_ns"), 200000000, INT64_MAX);
        assert_is_sound();
    }
}

Test(cap, a_reader_that_holds_a_transaction_costs_no_count_and_no_room)
{
    enum { CAP = 400000 };
    require_program("sqlite3");
    struct target *const shop = target_start("itt-top exec -- " SHOP "2 4000");
    target_read_line(shop);
    struct target *const recorder =
        target_start("itt-top record -o r.db -d 10ms --max-size %d -p %d", CAP, shop->pid);
    await_fresh_moment("r.db");
    struct target *const reader = target_start("sqlite3 r.db");
    fputs("BEGIN; SELECT count(*) FROM moment;\n", reader->in);
    fflush(reader->in);
    target_read_line(reader);

    const int64_t before = count_of(report("-p %d", shop->pid), "request");
    WAIT_UNTIL(size_with_side_files() > CAP ||
               count_of(report("-p %d", shop->pid), "request") > before + 6000);
    assert_between(size_with_side_files(), 0, CAP);
    target_finish(reader, 0);
    fputs("\n", shop->in);
    fflush(shop->in);
    const int64_t served = strtol(target_read_line(shop), NULL, 10);
    assert_is(target_finish(recorder, 0), 0);
    assert_is(count_of(report("--whole-life r.db"), "request"), served);
}

Test(cap, one_that_is_too_small_for_the_counts_says_so)
{
    run_ok(LONG_RUN "whole.db 5 600 0 0");
    assert_fails(run("itt-top record -o r.db --max-size 300k whole.db"), 1,
                 "--max-size 300 kB is too small for the counts; give at least");
    assert_between(size_with_side_files(), 0, 300000);
    assert_fails(run("itt-top record -o r.db --max-size 10k whole.db"), 2,
                 "too small for the counts");
}

Test(cap, the_size_that_it_advises_is_enough_for_a_longer_run_too)
{
    run_ok(LONG_RUN "short.db 2 300 0 0; " LONG_RUN "whole.db 40 300 0 0");
    const struct result result = run("itt-top record -o refused.db --max-size 300k short.db");
    assert_fails(result, 1, "give at least ");
    const long megabytes = strtol(strstr(result.err, "least ") + strlen("least "), NULL, 10);
    assert_between(megabytes, 1, 8);
    run_ok("itt-top record -o r.db --max-size %ldM whole.db", megabytes);
    assert_same_in_both("SELECT * FROM task_total ORDER BY name");
    assert_between(strtol(query("r.db", "SELECT count(*) FROM moment"), NULL, 10), 2, 39);
}

Test(cap, a_bad_size_is_a_usage_error_with_an_example)
{
    static const char *const sizes[] = {"", "big", "-5M", "5X", "5MM", "1e9", "0x10M", "0"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_fails(run("itt-top record -o r.db --max-size '%s' --demo", sizes[i]), 2, "500M");
    run_ok("for size in 1M 1mb 1.5MiB 2G 1000000; do itt-top record --force -o r.db --max-size "
           "$size " FIXTURE " || exit; done");
}

Test(cap, a_recording_can_be_read_while_its_recorder_makes_room)
{
    struct target *const shop = target_start("itt-top exec -- " SHOP "2 4000");
    target_read_line(shop);
    struct target *const recorder = target_start("itt-top record -o r.db -d 20ms --max-size 400k");
    await_fresh_moment("r.db");

    /* Each compaction gives the name to another file. */
    const char *file = run_ok("stat -c %%i r.db");
    for (int64_t last = 0, compactions = 0; compactions < 5;) {
        const int64_t count = count_of(report("--whole-life r.db"), "request");
        assert_between(count, last, count_of(report("-p %d", shop->pid), "request"));
        last = count;
        const char *const now = run_ok("stat -c %%i r.db");
        compactions += strcmp(now, file) != 0;
        file = now;
    }
    assert_is(target_finish(recorder, SIGINT), 0);
}
