/* The screens that explain a slow task: Why, Slowest, Waterfall and a recording's Overview. */
#include "unit/tui/display.h"

DISPLAY_SUITE(tui_diagnosis);

/* Forty requests of 20 ms spend half their time in a query. One more waits 210 ms for its query. */
static struct update *spike_update(void)
{
    const struct path *const request = path_named(NULL, "request");
    const struct path *const query = path_named(request, "query");
    const char *const thread = catalog_name(&session.catalog, "main", SIZE_MAX);
    struct update *const update = update_at(1, 2000);
    add_thread(update, 1, "main");
    add_instances(update, request, 40, 20 * NS_PER_MS);
    add_instances(update, query, 40, 10 * NS_PER_MS);
    const struct span part = *add_ended(update, 1, query, 1001, 210);
    const struct span whole = *add_ended(update, 1, request, 1000, 220);
    struct slow_instance *const slow = vec_push(
        &update->slow, (struct slow_instance){1, request, thread, 1, whole.begin_ns, whole.end_ns,
                                              .metadata = METADATA({"tenant", "acme", false})});
    vec_push(&slow->spans, (struct slow_span){query, thread, part.begin_ns, part.end_ns, 0, 1});
    return update;
}

TEST_AT_BOTH_SIZES(tui_diagnosis, slowest_leads_to_a_waterfall_and_that_to_the_timeline)
{
    show(size, spike_update());
    after("S", "^ Slowest › request(.*\n)+> *220ms .* 07:00:01.000 .*query +tenant=acme");
    after("Enter", "^ Waterfall › request +07:00:01.000 +220ms, 11 times the usual");
    expect("^> +request +main .*█+▒+ +220ms .*\n +└─ query +main .*█+▓+ +210ms ");
    after("Down s", "^─ query .*\n began .* on main, lasted 210ms");
    after("Escape Escape Escape", "^>▾ request");
}

TEST_AT_BOTH_SIZES(tui_diagnosis, why_lists_tasks_and_their_sampled_functions)
{
    struct update *const update = spike_update();
    const struct path *const query = path_named(path_named(NULL, "request"), "query");
    const struct path *const caller = path_of(query, KIND_FUNCTION, "db.c:7", "run_query");
    add_instances(update, path_of(caller, KIND_FUNCTION, "db.c:31", "scan_rows"), 610, NS_PER_MS)
        ->totals.measures.measured_ns = 610 * NS_PER_MS;
    show(size, update);
    after("y", "^ Why › request +41 instances +mean 24.9ms");
    expect("^. *60%% .*query \\(task\\)");
    after("Enter", "^ Why › request › query(.*\n)+ ~100%% .*scan_rows db.c:31 ← run_query");
    after("t", "run_query › scan_rows db.c:31");
    after("6", "▐request.*\n ▐query.*\n ▏run_query.*\n ▏scan_rows");
}

Test(tui_diagnosis, why_shows_page_faults_whole_at_any_width)
{
    struct update *const update = update_at(1, 2000);
    add_thread(update, 1, "main");
    add_instances(update, path_named(NULL, "request"), 10, 90 * NS_PER_MS)->totals.measures =
        (union measures){.measured_ns = 900 * NS_PER_MS,
                         .ready_ns = 280 * NS_PER_MS,
                         .blocked_ns = 310 * NS_PER_MS,
                         .page_faults = 124000};
    show(SMALL, update);
    press("y");
    for (int width = 80; width <= 130; width += 5) {
        display_resize((struct size){width, 24});
        expect("^ running .* blocked .*%%  +12.4k page faults each $");
    }
}

static int64_t sought_ns;

static void note_seek(struct feed *feed, int64_t time_ns)
{
    (void)feed;
    sought_ns = time_ns;
}

TEST_AT_BOTH_SIZES(tui_diagnosis, overview_seeks_to_the_slowest_instance)
{
    const struct update *const update = spike_update();
    const int64_t last_ns = update->snapshot.time_ns, first_ns = last_ns - 600 * SECOND;
    struct overview overview = {first_ns, .last_ns = last_ns};
    for (int64_t ns = first_ns; ns < last_ns; ns += SECOND) {
        const uint64_t max_ns = (ns == first_ns + 400 * SECOND ? 220 : 20) * NS_PER_MS;
        overview_add(&overview, path_named(NULL, "request")->flat,
                     (struct latency){1, max_ns, max_ns, ns, ns + SECOND});
    }
    overview_finish(&overview);
    display_feed = (struct feed){
        .seek = note_seek, .first_ns = first_ns, .last_ns = last_ns, .overview = &overview};
    show(size, update);
    expect("The whole run +06:50:02 to 07:00:02");
    expect("^ 06:56:42 +the slowest request took ~220ms");
    expect("^>request .*▁▆+▁");
    after("Left Left Left", "the slowest request here took ~20.0ms");
    after("Home Enter", "PAUSED(.*\n)+>▾ request");
    assert_is(sought_ns, first_ns + 401 * SECOND);
    overview_free(&overview);
}
