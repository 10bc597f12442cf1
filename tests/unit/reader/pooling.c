/* A real process, read twice over: once with its histograms pooled, and once without. */
#include <signal.h>

#include "model/history/replay.h"
#include "reader/watcher.h"
#include "unit/model/fixture.h"

SUITE(pooling);

enum { THREADS = 24, PATHS = 200 };

struct viewer {
    struct session session;
    struct window window;
    struct watcher watcher;
};

static struct viewer light, full;
static struct target *target;

static void open_viewer(struct viewer *viewer)
{
    session_init(&viewer->session);
    window_open(&viewer->window, &viewer->session);
    watcher_open(&viewer->watcher, &(struct watch){.dir = getenv("ITT_TOP_DIR"),
                                                   .catalog = &viewer->session.catalog});
}

static void close_viewer(void *context)
{
    struct viewer *const viewer = context;
    watcher_close(&viewer->watcher);
    window_close(&viewer->window);
    session_free(&viewer->session);
}

static void poll_both(void)
{
    for (struct viewer *viewer = &light; viewer; viewer = viewer == &light ? &full : NULL) {
        const struct sink sink = session_sink(&viewer->session);
        watcher_poll(&viewer->watcher, &sink);
    }
}

/* The program gives the times, so that each thread and round has durations of its own. */
static void work(int first_thread, int last_thread, int round)
{
    for (int thread = first_thread; thread <= last_thread; thread++)
        script_do(target, "@%d %d* begin_ex d t# 1 0, end_ex d 1 %d", thread, PATHS,
                  1000 * thread * round * round);
    poll_both();
}

static void start(void)
{
    target = script_start("clock 1 1000000000 0");
    open_viewer(&light);
    open_viewer(&full);
    keep_until_teardown(&light, close_viewer);
    keep_until_teardown(&full, close_viewer);
    session_make_light(&light.session);
    work(1, THREADS, 1);
}

/* Of one row, over the last polls or for zero the whole life. A thread of zero is all. */
static const char *histogram_of(struct viewer *viewer, size_t polls, uint32_t thread)
{
    const int64_t *const newest = vec_last(&viewer->session.moments);
    struct table table;
    window_move(&viewer->window, polls ? *(newest - polls) : WHOLE_LIFE, *newest);
    table_build(&table, &viewer->window,
                &(struct scope){.one_thread = thread, .thread = thread, .text = "t77"},
                &(struct table_options){0});
    assert_is(table.rows.count, 1);
    const struct stats *const ended = &table.rows.items[0]->ended;
    const char *all = text("%d in %d ns:", (int)ended->totals.count, (int)ended->totals.sum_ns);
    VEC_EACH (bucket, &ended->histogram)
        all = text("%s %dx%d", all, (int)bucket->count, (int)bucket->index);
    all = ended->lacks_buckets ? "unknown" : all;
    table_free(&table);
    return all;
}

static void assert_same(size_t polls, uint32_t thread)
{
    cr_assert_str_eq(histogram_of(&light, polls, thread), histogram_of(&full, polls, thread));
}

Test(pooling, all_threads_stay_exact_as_nodes_idle_and_slots_change_hands)
{
    start();
    for (int round = 2; round <= 24; round++) {
        if (round % 5 == 0)
            script_do(target, "join 3");
        /* Half of the threads rest for long enough to leave their pools, and come back. */
        work(1, round < 15 ? THREADS / 2 : THREADS, round);
        assert_same(1, 0);
        assert_same(0, 0);
    }
    cr_assert(vec_last(&light.session.processes.items[0]->history)->needs_pooled);
    cr_assert_not(vec_last(&full.session.processes.items[0]->history)->needs_pooled);
}

Test(pooling, one_thread_is_unknown_until_it_is_looked_at_and_then_exact)
{
    start();
    work(1, THREADS, 2);
    cr_assert_str_eq(histogram_of(&light, 0, 5), "unknown");

    work(1, THREADS, 3);
    assert_same(0, 5);
    work(1, THREADS, 4);
    assert_same(0, 5);
    assert_same(1, 5);
    cr_assert_str_eq(histogram_of(&light, 3, 5), "unknown");
    assert_same(3, 0);
}

Test(pooling, every_thread_of_a_process_that_has_ended_is_exact)
{
    start();
    script_do(target, "join 3");
    work(1, THREADS, 2);
    target_finish(target, SIGKILL);
    poll_both();
    VEC_EACH (thread, &process_now(light.session.processes.items[0])->threads)
        if (thread->tid != target->pid)
            assert_same(0, thread->id);
    assert_same(0, 0);
}

Test(pooling, a_saved_session_knows_what_the_live_one_knew)
{
    start();
    histogram_of(&light, 0, 5);
    for (int round = 2; round <= 4; round++)
        work(1, THREADS, round);

    static struct viewer saved;
    open_viewer(&saved);
    keep_until_teardown(&saved, close_viewer);
    saved.session.catalog = light.session.catalog;
    const struct sink sink = session_sink(&saved.session);
    session_replay(&light.session, (struct period){WHOLE_LIFE, TIME_MAX}, &sink);

    cr_assert_str_eq(histogram_of(&saved, 0, 0), histogram_of(&full, 0, 0));
    cr_assert_str_eq(histogram_of(&saved, 2, 5), histogram_of(&full, 2, 5));
    cr_assert_str_eq(histogram_of(&saved, 2, 6), "unknown");
    saved.session.catalog = (struct catalog){0};
}
