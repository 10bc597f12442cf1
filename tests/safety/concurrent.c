/* Readers against a writer at full speed, and writers that die in mid-update. */
#include <signal.h>
#include <time.h>

#include "model/query/table.h"
#include "reader/watcher.h"
#include "safety/hostile.h"

SUITE(concurrent);

struct checked {
    struct session session;
    size_t plain, patterned, slowest, lost;
};

static void check_run(struct checked *checked, const struct span *spans, size_t count)
{
    for (const struct span *span = spans; span < spans + count; span++) {
        const char *const name = span->path->key.name;
        if (span->path->key.clock) {
            checked->patterned++;
            checked->slowest += span->metadata != NULL;
            if (span->end_ns - span->begin_ns != strtol(name, NULL, 10) ||
                (span->metadata && (strncmp(metadata_text(span->metadata), name, 5) != 0 ||
                                    strncmp(metadata_text(span->metadata) + 10, name, 5) != 0)))
                cr_assert_fail("torn span: %s, %s", name, metadata_text(span->metadata));
        } else if (span > spans && !name[1]) {
            checked->plain++;
            if (span->begin_ns < span[-1].end_ns)
                cr_assert_fail("a span of %s begins before the last one ended", name);
        }
    }
}

static void check_update(void *context, const struct update *update)
{
    struct checked *const checked = context;
    VEC_EACH (each, &update->batches) {
        checked->lost += each->lost.count;
        if (each->span_count)
            check_run(checked, update->spans.items + each->first_span, each->span_count);
    }
    assert_is(update->snapshot.warnings[WARNING_DAMAGED], 0);
    session_sink(&checked->session).update(&checked->session, update);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct session *const session = &((struct checked *)context)->session;
    session_sink(session).moment(session, time_ns);
}

static uint64_t ended_so_far(struct session *session)
{
    struct window window;
    struct table table;
    uint64_t count = 0;
    window_open(&window, session);
    table_build(&table, &window, &(struct scope){0}, &(struct table_options){0});
    VEC_EACH (each, &table.rows) {
        count += (*each)->ended.totals.count;
        cr_assert_leq((*each)->self_ns, (*each)->total_ns);
    }
    table_free(&table);
    window_close(&window);
    return count;
}

Test(concurrent, no_read_is_torn_and_none_is_lost)
{
    struct target *const target = target_start("itt-top exec hostile full_speed");
    target_read_line(target);

    struct checked checked = {0};
    struct watcher watcher;
    const struct sink sink = {check_update, take_moment, .context = &checked};
    session_init(&checked.session);
    watcher_open(&watcher, &(struct watch_options){.dir = getenv("ITT_TOP_DIR"),
                                                   .span_budget = 1 << 20,
                                                   .catalog = &checked.session.catalog});

    /* Until the writer has lapped the reader many times over. */
    uint64_t before = 0;
    while (checked.plain < 2000000 || checked.patterned < 50000 || checked.slowest < 2000 ||
           checked.lost < 1000000) {
        watcher_poll(&watcher, &sink);
        const uint64_t now = ended_so_far(&checked.session);
        cr_assert_geq(now, before);
        before = now;
    }
    target_finish(target, SIGKILL);
    watcher_poll(&watcher, &sink);

    /* What was gathered over thousands of racing polls equals one read of the dead process. */
    assert_is(ended_so_far(&checked.session), sum_of(report("--all"), NULL, "count"));
    watcher_close(&watcher);
    session_free(&checked.session);
}

Test(concurrent, a_kill_at_any_moment_costs_at_most_one_instance)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        struct target *const target = target_start("itt-top exec hostile full_speed");
        target_read_line(target);
        nanosleep(&(struct timespec){.tv_nsec = (long)random_below(&seed, 3000000)}, NULL);
        target_finish(target, SIGKILL);

        json_t *const process = only_process(report("-p %d && rm $ITT_TOP_DIR/*", target->pid));
        json_t *const main_thread = thread_named(process, "main");
        cr_assert_str_eq(string(process, "state"), "terminated");
        cr_assert_str_eq(string(element(main_thread, "open", 0), "name"), "forever");
        assert_between(length(main_thread, "open"), 1, 2);
        assert_between(sum_of(process, "a", "count") - sum_of(process, "c", "count"), 0, 1);
        assert_between(sum_of(process, "20000", "count") - sum_of(process, "40000", "count"), 0, 1);
        assert_is(warning_count(process, "damaged"), 0);
    }
}

Test(concurrent, viewers_can_be_stopped_or_killed)
{
    enum { VIEWERS = 12 };
    struct target *const target = target_start("itt-top exec hostile churn 500 wait");
    struct target *viewers[VIEWERS];
    target_read_line(target);
    for (int i = 0; i < VIEWERS; i++) {
        viewers[i] =
            target_start("itt-top report -f json --follow -d 10ms --task none --thread none");
        target_read_line(viewers[i]);
    }
    long begun = 0;
    for (int i = 0; i < VIEWERS; i++) {
        fputs("\n", target->in);
        fflush(target->in);
        kill(viewers[i]->pid, i % 2 ? SIGSTOP : SIGKILL);
        begun = strtol(target_read_line(target), NULL, 10);
    }
    assert_is(accounted_for(only_process(report(" "))), begun);
    assert_is(target_finish(target, 0), 0);
}

Test(concurrent, a_stopped_target_can_be_read)
{
    struct target *const target = target_start("itt-top exec hostile full_speed");
    target_read_line(target);
    kill(target->pid, SIGSTOP);
    WAIT_UNTIL(run("grep -L '^State:.T' /proc/%d/task/*/status | grep .", target->pid).out[0] ==
               '\0');
    json_t *const process = only_process(report("-p %d", target->pid));
    cr_assert_str_eq(string(process, "state"), "alive");
    assert_is(sum_of(process, NULL, "count"), sum_of(report("-p %d", target->pid), NULL, "count"));
}

Test(concurrent, thread_sanitizer_finds_no_race)
{
    skip_under_sanitizers();
    static const char *const scenarios[] = {"churn 600", "live_threads 100", "shared 8"};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        /* ThreadSanitizer cannot cope with every randomized layout. */
        const struct result result =
            run("itt-top report -f json -o report -- env "
                "INTEL_LIBITTNOTIFY64=$BUILD/tests/programs/collector-tsan.so "
                "setarch -R hostile-tsan %s",
                scenarios[i]);
        cr_assert(result.status == 0 && !*result.err, "%.4000s", result.err);
        cr_assert_geq(accounted_for(only_process(parse(run_ok("cat report")))),
                      strtol(result.out, NULL, 10));
    }
}
