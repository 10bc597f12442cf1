/* A recording gives the reports that the live process would have. */
#include <signal.h>

#include "export/format.h"
#include "reader/watcher.h"
#include "store/write/recorder.h"
#include "support/outputs.h"

SUITE(replay);

/* One watcher that feeds both a session and the recording "both.db". */
struct tee {
    struct watcher watcher;
    struct session session;
    struct window window;
    struct recorder *recorder;
};

static void tee_update(void *context, const struct update *update)
{
    struct tee *const tee = context;
    session_sink(&tee->session).update(&tee->session, update);
    recorder_sink(tee->recorder).update(tee->recorder, update);
}

static void tee_moment(void *context, int64_t time_ns)
{
    struct tee *const tee = context;
    session_sink(&tee->session).moment(&tee->session, time_ns);
    window_move(&tee->window, tee->window.period.from_ns, time_ns);
    recorder_sink(tee->recorder).moment(tee->recorder, time_ns);
}

static void tee_open(struct tee *tee)
{
    char *problem;
    tee->recorder = recorder_prepare("both.db", false, &problem);
    cr_assert(tee->recorder != NULL, "%s", problem);
    recorder_publish(tee->recorder);
    session_init(&tee->session);
    window_open(&tee->window, &tee->session);
    watcher_open(&tee->watcher, &(struct watch_options){.dir = getenv("ITT_TOP_DIR"),
                                                        .span_budget = 1 << 14,
                                                        .catalog = &tee->session.catalog});
}

static void tee_poll(struct tee *tee)
{
    watcher_poll(&tee->watcher, &(struct sink){tee_update, tee_moment, .context = tee});
}

static void tee_close(struct tee *tee)
{
    cr_assert(recorder_close(tee->recorder) == NULL);
    watcher_close(&tee->watcher);
    window_close(&tee->window);
    session_free(&tee->session);
}

static void assert_same_reports(const struct tee *tee)
{
    for (const struct format *format = formats; format < formats + formats_count; format++) {
        if (format->stream || (format->cumulative && tee->window.period.from_ns != WHOLE_LIFE))
            continue;
        struct report live = {.out = fopen("live", "we"), .window = &tee->window};
        format_write(format, &live, NULL);
        fclose(live.out);
        map_free(&live.memo);
        run_ok("itt-top report -f %s both.db | diff live -", format->name);
    }
}

Test(replay, equals_the_live_report_at_every_moment)
{
    struct tee tee;
    tee_open(&tee);
    struct target *const script = script_start(every_kind);
    tee_poll(&tee);
    assert_same_reports(&tee);

    /* More threads come and go than keep a row. */
    for (int round = 0; round < 70; round++) {
        script_do(script, "@2 begin d brief; @2 end d; @2 begin d abandoned; join 2");
        if (round % 30 == 0)
            tee_poll(&tee);
    }
    script_do(script, "set app huge 1 -1; set app odd 8 nan; set app far 8 inf; pause");
    tee_poll(&tee);
    assert_same_reports(&tee);

    target_finish(script, SIGKILL);
    tee_poll(&tee);
    assert_same_reports(&tee);
    tee_close(&tee);

    json_t *const process = only_process(report("both.db"));
    static const char *const kinds[] = {"task", "overlapped", "frame", "region", "event", "marker"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        cr_assert(count_matching(process, "tasks", "kind", kinds[i]) > 0, "no %s", kinds[i]);
    cr_assert_str_eq(string(process, "state"), "terminated");
    assert_is(count_of(process, "brief"), 70);
    assert_is(warning_count(process, "unmatched_end"), 1);
    assert_is(length(process, "counters"), 6);
    assert_has(string(json_object_get(row(process, "request"), "slowest"), "metadata"), "/cart");
    cr_assert(count_of(thread_named(process, "exited threads"), "brief") > 0);
}

static int64_t demo_requests(void)
{
    return sum_of(report("both.db"), "request", "count");
}

Test(replay, equals_the_live_report_of_a_window_of_a_busy_process)
{
    struct tee tee;
    tee_open(&tee);
    target_start("itt-top exec itt-top-demo");
    WAIT_UNTIL((tee_poll(&tee), demo_requests() >= 10));
    assert_same_reports(&tee);

    recorder_set_baseline(tee.recorder);
    window_move(&tee.window, session_newest(&tee.session), session_newest(&tee.session));
    WAIT_UNTIL((tee_poll(&tee), demo_requests() >= 10));
    assert_same_reports(&tee);
    cr_assert(number(report("both.db"), "window_ns") > 0);
    tee_close(&tee);
}

Test(replay, needs_no_binary)
{
    run_ok("cp \"$BUILD/tests/programs/script\" gone && "
           "itt-top record -o r.db -- ./gone 'begin_fn d own; end d' && rm gone");
    assert_is(count_of(report("r.db"), "a_static_function"), 1);
}

Test(replay, a_copy_made_by_record_reads_the_same)
{
    run_ok("itt-top record -o copy.db " FIXTURE "&& for f in json trace; do "
           "cmp <(itt-top report -f $f copy.db) <(itt-top report -f $f " FIXTURE ") || exit; done");
}

static void record_ranks(void)
{
    for (int rank = 0; rank < 3; rank++)
        run_ok("OMPI_COMM_WORLD_RANK=%d itt-top record -o 'rank-%%q{OMPI_COMM_WORLD_RANK}.db' -- "
               "script '%s'",
               rank, exactly("solve", 5, rank == 1 ? 9000000 : 1000000));
}

Test(replay, ranks_open_together_and_the_straggler_is_named)
{
    record_ranks();
    json_t *const all = report("rank-*.db");
    assert_is(length(all, "processes"), 3);
    assert_is(count_of(all, "solve"), 15);
    assert_is(number(row(all, "solve"), "total_ns"), 55000000);
    cr_assert_str_eq(string(row(all, "solve"), "slowest_process"),
                     string(the_one(all, "processes", "label", "1"), "id"));
    assert_has(run_ok("itt-top report rank-*.db"), "slowest: 9.00ms in script[1]");
}

Test(replay, one_process_in_two_files_is_refused)
{
    assert_fails(run("cp " FIXTURE " twin.db; itt-top report twin.db " FIXTURE), 1, "count twice");
}
