/* The collector keeps each row's slow instances whole, with nobody watching. */
#include <signal.h>

#include "integration/both.h"
#include "segment/ticks.h"

SUITE(slow);

#define MS INT64_C(1000000)

/* More than a ring holds, of tasks as short as the others of a test. */
#define FLOOD "10000* begin d other 9#, begin d part 0 9#, end d, end d;"

/* Attaches only after the commands. Gives the process's report. */
static json_t *after(const char *commands)
{
    const struct target *const target = script_start(commands);
    return only_process(report("--slow 9 -p %d", target->pid));
}

static json_t *slowest(json_t *process, const char *path)
{
    return element(row(process, path), "slow", 0);
}

static size_t spans_named(json_t *slow, const char *name, json_t **last)
{
    size_t count = 0;
    for (size_t i = 0; i < length(slow, "spans"); i++) {
        if (strcmp(string(element(slow, "spans", i), "name"), name) == 0) {
            *last = element(slow, "spans", i);
            count++;
        }
    }
    return count;
}

/* Requires one span of the name, on the thread and beneath the span given; null is the instance. */
static json_t *span_at(json_t *slow, const char *name, const char *thread, json_t *parent)
{
    json_t *span = NULL;
    cr_assert_eq(spans_named(slow, name, &span), 1, "%s in %s", name, json_dumps(slow, 0));
    cr_assert_str_eq(string(span, "thread"), thread);
    assert_is(json_integer_value(json_object_get(span, "parent")),
              parent ? number(parent, "id") : 0);
    return span;
}

static bool claims_to_be_whole(json_t *slow)
{
    json_t *const missing = json_object_get(slow, "spans_missing");
    return json_is_integer(missing) && !json_integer_value(missing);
}

static void assert_whole(json_t *slow, size_t spans)
{
    assert_is(length(slow, "spans"), spans);
    cr_assert(claims_to_be_whole(slow));
}

BOTH(slow, one_request_outlasts_a_million)
{
    struct target *const target = target_start("itt-top exec -- %s", script);
    script_do(
        target,
        "name io; @1 name cpu; open d request 1; note d user 4084 1;"
        "@1 begin d parse 0 1; @1 end d; @1 begin d query 0 1; @1 sleep 500; @1 end d; close d 1");
    for (int i = 0; i < 4; i++)
        script_do(target, "@1 250000* open d request 7#, begin d query 0 7#, end d, close d 7#");

    json_t *const process = only_process(report("--slow 1 -p %d", target->pid));
    assert_is(count_of(process, "request"), 1000001);
    json_t *const slow = slowest(process, "request");
    cr_assert_str_eq(string(slow, "metadata"), "user=4084");
    cr_assert_str_eq(string(slow, "thread"), "io");
    cr_assert_geq(number(span_at(slow, "query", "cpu", NULL), "duration_ns"), 500 * MS);
    span_at(slow, "parse", "cpu", NULL);
    assert_whole(slow, 2);
}

static void assert_notes(json_t *process, const char *expected)
{
    const char *notes = "";
    for (size_t i = 0; i < length(row(process, "t"), "slow"); i++)
        notes = text("%s%s", notes, string(element(row(process, "t"), "slow", i), "metadata") + 2);
    cr_assert_str_eq(notes, expected);
}

Test(slow, a_row_keeps_three_of_all_time_and_the_slowest_of_recent_minutes)
{
    static const struct {
        int thread, second, ms;
    } instances[] = {{1, 0, 500},  {2, 1, 900},  {3, 2, 800},  {1, 3, 700}, {2, 4, 600},
                     {1, 500, 30}, {2, 501, 50}, {3, 502, 40}, {1, 600, 20}};
    setenv("ITT_TOP_CLOCK", "monotonic", 1);
    struct target *const target = script_start("");
    const int64_t first_ns = clock_read_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < COUNT_OF(instances); i++) {
        const int64_t begin_ns = first_ns + instances[i].second * NS_PER_SECOND;
        const int thread = instances[i].thread;
        script_do(target, "@%d begin_ex d t 0 %ld; @%d note d n %c; @%d end_ex d 0 %ld", thread,
                  begin_ns, thread, (int)('a' + i), thread, begin_ns + instances[i].ms * MS);
        if (i == 4)
            assert_notes(only_process(report("--slow 9 -p %d", target->pid)), "bcde");
    }
    assert_notes(only_process(report("--slow 9 -p %d", target->pid)), "bcdgi");
}

Test(slow, rising_durations_leave_the_last_three)
{
    json_t *const process =
        after(NS_CLOCK "5000* begin_ex d t 1 0, note d n #, end_ex d 1 #000000");
    assert_notes(process, "5000499949984997");
}

Test(slow, a_flood_inside_leaves_the_longest_and_counts_the_rest)
{
    json_t *const process = after(
        NS_CLOCK "begin_ex d job 1 0; 200* begin_ex d long 1 #0000, end_ex d 1 #0900;"
                 "30000* begin_ex d short 1 #0000000, end_ex d 1 #0000100; end_ex d 1 900000000000;"
                 "30000* begin d later, end d");
    json_t *const slow = slowest(process, "job"), *span;
    assert_is(spans_named(slow, "long", &span), 200);
    assert_is(number(slow, "spans_missing"), 30000);
}

Test(slow, the_count_is_exact_whether_or_not_the_rings_have_turned_over)
{
    struct target *const target =
        script_start("begin d job; begin d step; 9000* begin d leaf, end d;"
                     "sleep 20; end d; 700* begin d leaf, end d; end d");
    for (int round = 0; round < 2; round++) {
        json_t *const process = only_process(report("--slow 1 -p %d", target->pid));
        assert_is(length(slowest(process, "job"), "spans"), 200);
        assert_is(number(slowest(process, "job"), "spans_missing"), 9701 - 200);
        assert_is(number(slowest(process, "job/step"), "spans_missing"), 9000 - 200);
        cr_assert_geq(number(slowest(process, "job"), "blocked_ns"), 15 * MS);
        script_do(target, FLOOD);
    }
}

static void check_descendants(const char *begin, const char *end)
{
    json_t *const process = after(text(
        "name io; @1 name one; @2 name two; %s; @1 begin d child 2 1; @1 begin d inner; @1 end d;"
        "@2 open d grandchild 3 2; @2 close d 3; @1 end d; @1 " FLOOD "@2 " FLOOD "sleep 50;"
        "@2 begin d late 0 1; %s; @2 end d; @1 " FLOOD "@2 " FLOOD FLOOD,
        begin, end));
    json_t *const slow = slowest(process, "request");
    json_t *const child = span_at(slow, "child", "one", NULL);
    span_at(slow, "inner", "one", child);
    span_at(slow, "grandchild", "two", child);
    span_at(slow, "late", "two", NULL);
    assert_whole(slow, 4);
    span_at(slowest(process, "request/child"), "grandchild", "two", NULL);
}

Test(slow, an_overlapped_request_keeps_its_descendants_through_floods)
{
    check_descendants("open d request 1", "close d 1");
}

Test(slow, a_nested_request_keeps_its_descendants_through_floods)
{
    check_descendants("begin d request 1", "end d");
}

Test(slow, a_task_without_an_id_has_the_children_of_one_inside_it)
{
    json_t *const slow =
        slowest(after("name io; @1 name one; begin d frame; begin d submit 1; end d;"
                      "@1 begin d work 0 1; @1 end d; @1 " FLOOD "end d; " FLOOD),
                "frame");
    span_at(slow, "work", "one", span_at(slow, "submit", "io", NULL));
    assert_whole(slow, 2);
}

Test(slow, an_id_that_is_used_again_brings_no_children)
{
    json_t *const slow =
        slowest(after("open d request 1; begin d own 0 1; end d; sleep 300; close d 1;"
                      "9000* open d request 1, begin d others 0 1, end d, close d 1"),
                "request");
    assert_whole(slow, 1);
}

Test(slow, a_request_of_a_connection_gets_no_children_of_later_requests_with_its_id)
{
    struct target *const target =
        script_start("open d connection 1; open d request 2 1; begin d own 0 2; end d; sleep 300;"
                     "close d 2; 50* open d request 2 1, begin d others 0 2, end d, close d 2");
    for (int round = 0; round < 2; round++) {
        json_t *const slow =
            slowest(only_process(report("--slow 1 -p %d", target->pid)), "connection/request");
        json_t *span;
        assert_is(spans_named(slow, "own", &span), 1);
        assert_is(length(slow, "spans"), 1);
        cr_assert_not(claims_to_be_whole(slow));
        script_do(target, FLOOD);
    }
}

Test(slow, a_request_that_queued_until_its_id_was_forgotten_has_its_children)
{
    assert_whole(
        slowest(after("open d request 1; 50000* begin d more 5#, end d;"
                      "begin d child 0 1; begin d inner; end d; end d; " FLOOD "close d 1; " FLOOD),
                "request"),
        2);
}

Test(slow, a_linked_child_has_the_whole_chain_beneath_it)
{
    assert_whole(
        slowest(after("open d request 1; open d a 2 1; open d b 3 2; open d c 4 3;"
                      "open d e 5 4; close d 5; close d 4; close d 3; close d 2; close d 1"),
                "request/a"),
        3);
}

Test(slow, children_in_a_loop_follow_their_parent_id_to_its_new_task)
{
    json_t *const report = after("open d first 1; 70* begin d child 0 1, end d; close d 1;"
                                 "open d second 1; 50* begin d child 0 1, end d;"
                                 "30* begin d child 0 0, end d; close d 1");
    assert_whole(slowest(report, "first"), 70);
    assert_whole(slowest(report, "second"), 50);
}

Test(slow, what_is_lost_uncounted_is_not_passed_off_as_whole)
{
    /* The grandchildren name a parent that the collector has forgotten, and leave their ring. */
    json_t *const slow =
        slowest(after("open d request 1; begin d child 2 1; end d; " FLOOD FLOOD FLOOD
                      "50000* begin d more 5#, end d; 100* begin d grandchild 0 2, end d; " FLOOD
                      "close d 1"),
                "request");
    assert_between(length(slow, "spans"), 1, 100);
    cr_assert_not(claims_to_be_whole(slow));
}

Test(slow, a_watcher_gets_an_instance_again_when_a_child_ends_after_it)
{
    struct target *const target =
        script_start("name io; open d request 1; begin d late 0 1; close d 1");
    struct target *const recorder =
        target_start("itt-top record --whole-life -d 100ms -o run.itt -p %d", target->pid);
    WAIT_UNTIL(strstr(run("itt-top report --slow 1 run.itt").out, "request"));
    script_do(target, "end d");
    target_finish(target, 0);
    target_finish(recorder, 0);
    json_t *const process = only_process(report("--slow 9 run.itt"));
    assert_is(length(row(process, "request"), "slow"), 1);
    span_at(slowest(process, "request"), "late", "io", NULL);
}

Test(slow, they_outlast_their_threads_and_a_kill)
{
    struct target *const target =
        script_start("@1 name first; @2 name second; @1 begin d request 1; @1 note d user 7;"
                     "@2 begin d child 0 1; @2 end d; join 2; @1 end d; join 1");
    for (int i = 0; i < 140; i++)
        script_do(target, "@3 300* begin d other, end d; join 3");
    script_do(target, "begin d unfinished");
    const pid_t pid = target->pid;
    target_finish(target, SIGKILL);

    json_t *const slow = slowest(only_process(report("--slow 1 -p %d", pid)), "request");
    cr_assert_str_eq(string(slow, "thread"), "first");
    cr_assert_str_eq(string(slow, "metadata"), "user=7");
    span_at(slow, "child", "second", NULL);
    assert_whole(slow, 1);
}

Test(slow, a_kill_in_mid_write_leaves_whole_instances)
{
    for (int round = 0; round < 5; round++) {
        struct target *const target = script_start(NS_CLOCK "begin d unfinished");
        fputs("100000000* begin_ex d t 1 0, note d n #, end_ex d 1 #000000\n", target->in);
        fflush(target->in);
        const pid_t pid = target->pid;
        WAIT_UNTIL(sum_of(only_process(report("-p %d", pid)), "t", "count") > 3);
        target_finish(target, SIGKILL);

        json_t *const found = row(only_process(report("--slow 9 -p %d", pid)), "t");
        cr_assert_geq(length(found, "slow"), 3);
        for (size_t i = 0; i < length(found, "slow"); i++) {
            json_t *const slow = element(found, "slow", i);
            cr_assert_str_eq(string(slow, "metadata"),
                             text("n=%ld", number(slow, "duration_ns") / MS));
            assert_between(number(slow, "duration_ns") / MS - number(found, "count"), -3, 1);
        }
    }
}

Test(slow, memory_goes_first_to_the_slowest_rows)
{
    json_t *const process = after(NS_CLOCK "begin_ex d early 1 0; end_ex d 1 9000000000;"
                                           "2000* begin_ex d r# 1 0, end_ex d 1 #000000");
    assert_is(length(row(process, "early"), "slow"), 1);
    assert_is(length(row(process, "r2000"), "slow"), 1);
    assert_is(length(row(process, "r1000"), "slow"), 1);
    assert_is(length(row(process, "r900"), "slow"), 0);
}

Test(slow, a_trace_joins_a_child_on_another_thread_to_its_parent)
{
    json_t *const trace = parse(
        run_ok("itt-top report -f trace -- script 'begin d request 1; @1 begin d child 0 1;"
               "@1 end d; @2 begin d stranger 0 2; @2 end d; @3 begin d unfinished 0 1; end d'"));
    size_t starts = 0, finishes = 0;
    for (size_t i = 0; i < length(trace, "traceEvents"); i++) {
        json_t *const event = element(trace, "traceEvents", i);
        const char *const phase = string(event, "ph");
        if (strcmp(phase, "s") == 0 || strcmp(phase, "f") == 0)
            cr_assert_eq(number(event, "tid") == number(event, "pid"), phase[0] == 's');
        starts += strcmp(phase, "s") == 0;
        finishes += strcmp(phase, "f") == 0;
    }
    assert_is(starts, 2);
    assert_is(finishes, 2);
}
