/* Why for one instance or one group, hot lines, and the states of threads on the timeline. */
#include <sys/stat.h>

#include "unit/tui/display.h"

DISPLAY_SUITE(tui_instances);

static const struct path *at_line(const struct path *task, const char *name, int line)
{
    const struct path *const path = path_of(task, KIND_FUNCTION, text("index.c:%d", line), name);
    return catalog_set_source(&session.catalog, path, "index.c");
}

static void add_group(struct update *update, struct span *span, const char *tenant)
{
    span->metadata = METADATA({"tenant", tenant, false});
    add_instances(update,
                  catalog_group(&session.catalog, span->path,
                                catalog_name(&session.catalog, "tenant", SIZE_MAX), GROUP_OF_VALUE,
                                catalog_name(&session.catalog, tenant, SIZE_MAX)),
                  1, (uint64_t)(span->end_ns - span->begin_ns));
}

/* Ninety requests of 20 ms parse. The last one takes 120 ms, and also grows an index. */
static struct update *stall_update(void)
{
    const struct path *const request = path_named(NULL, "request");
    struct update *const update = update_at(1, 1920);
    add_thread(update, 1, "main");
    struct span span = {0};
    for (int64_t i = 0; i <= 90; i++) {
        add_group(update, add_ended(update, 1, request, 20 * i, i < 90 ? 20 : 120),
                  i < 90 ? "acme" : "globex");
        span = *vec_last(&update->spans);
        add_timed_samples(update, at_line(request, "parse", 1), SAMPLE_RUNNING, span.begin_ns, 2);
    }
    add_timed_samples(update, at_line(request, "grow", 2), SAMPLE_RUNNING,
                      span.begin_ns + 2 * SAMPLE_PERIOD, 7);
    add_timed_samples(update, at_line(request, "grow", 3), SAMPLE_RUNNING,
                      span.begin_ns + 9 * SAMPLE_PERIOD, 3);
    vec_push(&update->slow,
             (struct slow_instance){1, request, catalog_name(&session.catalog, "main", SIZE_MAX), 1,
                                    span.begin_ns, .end_ns = span.end_ns});
    return update;
}

#define OWN_SAMPLES \
    "From only 12 samples in this instance(.*\n)+. *~83%% .*grow(.*\n)+. *~17%% .*parse"

TEST_AT_BOTH_SIZES(tui_instances, why_answers_for_a_slow_instance_alone)
{
    show(size, stall_update());
    after("S y", "request spent ~100ms more than usual in grow(.*\n)+ " OWN_SAMPLES);
    after("Escape Enter", "^ Waterfall(.*\n)+.*more than usual in grow");
    after("y", OWN_SAMPLES);
    after("End Enter", "^ Why › request +91 instances(.*\n)+. *~95%% .*parse");
}

Test(tui_instances, why_answers_for_a_span_alone)
{
    show(SMALL, stall_update());
    after("5 y", OWN_SAMPLES);
    after("Escape N y", "From only 2 samples in this instance");
    expect_no("grow");
}

Test(tui_instances, why_answers_for_a_group_alone)
{
    show(SMALL, stall_update());
    after("b / g l o b Enter y",
          "From only 12 samples in 1 instance of this group(.*\n)+. *~83%% .*grow");
}

static void stay(struct feed *feed, int64_t time_ns)
{
    (void)feed;
    (void)time_ns;
}

Test(tui_instances, why_answers_for_a_trigger)
{
    const struct update *const update = stall_update();
    const int64_t ns = update->snapshot.time_ns;
    char task[] = "request", finding[] = "it grew";
    struct trigger trigger = {ns,
                              ns,
                              1,
                              task,
                              update->identity->pid,
                              task,
                              120 * NS_PER_MS,
                              task,
                              ns,
                              finding,
                              .finding_code = task};
    struct overview overview = {ns - 2 * SECOND, ns, .triggers = {&trigger, 1, 1}};
    display_feed = (struct feed){
        .seek = stay, .first_ns = overview.first_ns, .last_ns = ns, .overview = &overview};
    show(SMALL, update);
    after("O", "^ it grew");
    after("y", OWN_SAMPLES);
}

TEST_AT_BOTH_SIZES(tui_instances, the_pane_lists_hot_lines_with_their_text)
{
    show(size, stall_update());
    after("S y Down", "^ +~70%% .* index.c:2 *\n +~30%% .* index.c:3 *$");
    FILE *const file = fopen("index.c", "w");
    cr_assert(file && fputs("one\r\n\tsum += a[i];\r\n  \033[2Jrehash();", file) >= 0 &&
              fclose(file) == 0);
    display_refresh();
    expect(
        "^ +~70%% .* index.c:2 +sum \\+= a\\[i\\]; *\n +~30%% .* index.c:3 .*\\[2Jrehash\\(\\);");
    cr_assert(remove("index.c") == 0 && mkfifo("index.c", 0600) == 0);
    display_refresh();
    expect("^ +~70%% .* index.c:2 *$");
}

Test(tui_instances, the_timeline_shows_the_states_of_threads_with_and_without_tasks)
{
    struct update *const update = stall_update();
    add_thread(update, 2, "loader");
    for (enum sample_state state = 0; state < SAMPLE_STATES; state++)
        vec_push(&update->samples,
                 (struct stack_sample){function_named(NULL, "load"),
                                       update->snapshot.time_ns -
                                           (SAMPLE_STATES - state) * SECOND / 2 + SAMPLE_PERIOD / 2,
                                       SAMPLE_PERIOD, 50, 2, state});
    show(SMALL, update);
    after("5 *", "^.main .*\n +(━)+ *\n loader +(▆)+(▒)+(┈)+");
    after("Down", "blocked in load *\n.*running.*ready.*blocked");
}
