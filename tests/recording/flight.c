/* record --when, on real processes. tests/unit/store has the tests that need exact times. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recording/programs.h"
#include "support/outputs.h"

SUITE(flight);

#define SECOND INT64_C(1000000000)

static int64_t ask(const char *sql)
{
    return strtoll(query("r.db", sql), NULL, 10);
}

static void wait_for_requests(const struct target *shop, int64_t count)
{
    const int64_t before = count_of(report("-p %d", shop->pid), "request");
    for (int64_t step = 100; step <= count; step += 100)
        WAIT_UNTIL(usleep(100000) == 0 &&
                   count_of(report("-p %d", shop->pid), "request") >= before + step);
}

/* At this rate a ring lasts eight seconds, so a recorder that is kept waiting loses nothing. */
Test(flight, a_spike_in_a_real_server_has_every_span_around_it_and_no_others)
{
    struct target *const shop = target_start("itt-top exec -- " SHOP "4 400");
    target_read_line(shop);
    struct target *const recorder =
        target_start("itt-top record -o r.db --when 'req*>700ms' -d 3s -p %d 2>err", shop->pid);
    WAIT_UNTIL(access("r.db", F_OK) == 0);
    wait_for_requests(shop, 2200);
    fputs("900\n", shop->in);
    fflush(shop->in);
    WAIT_UNTIL(usleep(100000) == 0 && *run_ok("cat err"));
    wait_for_requests(shop, 300);
    fputs("\n", shop->in);
    fflush(shop->in);
    const int64_t served = strtol(target_read_line(shop), NULL, 10);
    assert_is(target_finish(recorder, 0), 0);

    cr_assert_str_eq(
        run_ok("grep -c 'trigger at .*req\\*>700ms: request took .* on worker (tenant=slow)' err"),
        "1\n");
    json_t *const document = report("--whole-life r.db");
    assert_is(count_of(document, "request"), served);
    assert_is(length(document, "triggers"), 1);
    cr_assert_str_eq(query("r.db", "SELECT count, task, duration_ns >= 9e8 FROM trigger"),
                     "1|request|1");
    assert_is(ask("SELECT (SELECT count(*) FROM timeline) + spans FROM missing"), 5 * served);
    const char *const gaps = query(
        "r.db",
        "SELECT count(*), group_concat(lost_begin_ns - time_ns) FROM run, trigger WHERE lost_count "
        "AND lost_end_ns > time_ns - 5000000000 AND lost_begin_ns < last_ns + 1.9e9");
    cr_assert_str_eq(gaps, "0|");
    assert_is(ask("SELECT count(*) FROM timeline, trigger WHERE begin_ns + timeline.duration_ns < "
                  "time_ns - 5000000000"),
              0);
    assert_between(ask("SELECT max(begin_ns) - last_ns FROM timeline, trigger"), 19 * SECOND / 10,
                   26 * SECOND / 10);
    assert_is(ask("SELECT count(*) FROM timeline WHERE duration_ns >= 9e8"), 2);
}

Test(flight, a_slow_request_is_announced_once_and_recorded_with_its_spans)
{
    struct target *const script = script_start("20* begin d work, end d");
    struct target *const recorder =
        target_start("itt-top record -o r.db --when 'req*>50ms' -d 100ms -p %d 2>err", script->pid);
    await_fresh_moment("r.db");
    /* The recorder is stopped meanwhile, so that it never sees the request while it is open. */
    kill(recorder->pid, SIGSTOP);
    cr_assert(waitpid(recorder->pid, NULL, WUNTRACED) == recorder->pid);
    script_do(script, "begin d request; note d tenant slow; begin d query; sleep 60; end d; end d");
    kill(recorder->pid, SIGCONT);
    WAIT_UNTIL(*run_ok("cat err"));
    assert_is(target_finish(recorder, SIGINT), 0);

    cr_assert_str_eq(
        run_ok("grep -c 'trigger at .*req\\*>50ms: request took .* (tenant=slow)' err"), "1\n");
    json_t *const document = report("--whole-life r.db");
    assert_is(count_of(document, "work"), 20);
    assert_is(length(document, "triggers"), 1);
    cr_assert_str_eq(query("r.db", "SELECT count, task, duration_ns > 5e7 FROM trigger;"
                                   "SELECT (SELECT count(*) FROM timeline) + spans FROM missing;"
                                   "SELECT name FROM timeline WHERE name != 'work' ORDER BY 1"),
                     "1|request|1\n22\nquery\nrequest");
}

Test(flight, a_stuck_task_fires_once)
{
    struct target *const script = script_start("20* begin d work, end d");
    struct target *const recorder = target_start(
        "itt-top record -o r.db --when stuck --when unmatched_end --when 'work>1h' 2>err");
    await_fresh_moment("r.db");
    script_do(script, "end d; begin d work");
    WAIT_UNTIL(strstr(run_ok("cat err"), "stuck: work has been stuck for"));
    assert_is(target_finish(recorder, SIGINT), 0);
    cr_assert_str_eq(query("r.db", "SELECT condition, count FROM trigger ORDER BY 1"),
                     "stuck|1\nunmatched_end|1");
    assert_has(run_ok("itt-top report r.db"), "stuck: work has been stuck for");
}

Test(flight, a_bad_condition_is_a_usage_error_with_an_example)
{
    static const char *const conditions[] = {
        "", "request", ">5ms", "request>", "request>fast", "request<5ms", "a>-1s"};
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        assert_fails(run("itt-top record -o r.db --when '%s' --demo", conditions[i]), 2,
                     "'request>100ms'");
    run_ok("itt-top record -o r.db --when 'f<int> > 250us' --when deadlock " FIXTURE);
}

Test(flight, a_condition_that_names_no_task_is_warned_of)
{
    const struct result result = run("itt-top record -o r.db --when 'wrok>1h' --when 'work>1h' "
                                     "--when stuck -- script 'begin d work; end d'");
    assert_is(result.status, 0);
    assert_has(result.err, "no task has matched 'wrok'");
    assert_is(length(report("r.db"), "warnings"), 1);
    assert_is(warning_count(report("r.db"), "never_matched"), 1);
}
