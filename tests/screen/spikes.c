/* Slow instances, their relatives, and the way to them through a recording's overview. */
#include <stdlib.h>

#include "recording/programs.h"
#include "screen/scene.h"
#include "unit/store/recordings.h"

MODEL_SUITE(spikes);

enum { START = 7 * 3600, SPIKE = START + 400, END = START + 600 };

static void add_spike(struct update *update, const struct path *request, const struct path *query)
{
    const int64_t begin_ns = update->snapshot.time_ns - 880 * NS_PER_MS;
    struct slow_instance *const slow = vec_push(
        &update->slow, (struct slow_instance){
                           1, request, catalog_name(&session.catalog, "io-0", SIZE_MAX), 1,
                           begin_ns, begin_ns + 220 * NS_PER_MS,
                           .metadata = METADATA({"tenant", "acme", false}), .spans_missing = 3});
    vec_push(&slow->spans,
             (struct slow_span){query, catalog_name(&session.catalog, "db-2", SIZE_MAX),
                                begin_ns + NS_PER_MS, begin_ns + 211 * NS_PER_MS, 0, 2});
}

/* Ten minutes from 07:00:00 UTC, with no spans. One request, at 07:06:39.120, waits for its query.
 */
static void open_night(struct size size, const char *options)
{
    const struct path *const request = path_named(NULL, "request"), *const query = path_named(
                                                                        request, "query");
    struct recorder *const recorder = start_file("night.db");
    for (int second = START; second <= END; second++) {
        struct update *const update = new_update(1, second, 1);
        add_instances(update, request, second == SPIKE ? 1 : 40,
                      (second == SPIKE ? 220 : 20) * NS_PER_MS);
        add_instances(update, query, second == SPIKE ? 1 : 40,
                      (second == SPIKE ? 210 : 10) * NS_PER_MS);
        if (second == SPIKE)
            add_spike(update, request, query);
        record(recorder, update);
    }
    finish_file(recorder, "night.db");
    pane_start(size, "env TZ=UTC itt-top %s night.db", options);
}

TEST_AT_BOTH_SIZES(spikes, a_recording_opens_on_the_whole_run_and_leads_to_the_spike)
{
    open_night(size, "");
    expect("The whole run +07:00:00 to 07:10:00");
    expect("^ 07:06:(39|40) +the slowest request took ~2[0-9]{2}ms");
    expect("^>request .*▁▆+▁");
    after("Left Left Left", "the slowest request here took ~(19|20|21)\\..ms");
    after("Home Enter", "PAUSED +07:06:40 ");
    expect("^>▾ request .*~2[0-9]{2}ms");
    after("s", "^ Waterfall › request");
    after("Escape Escape", "The whole run");
    after("@ 0 7 : 0 2 : 0 3 Enter", "PAUSED +07:02:03 (.*\n)+>▾ request");
    after("S", "No slow instance of it has been kept");
    after("@ 0 9 : 0 0 Enter", "09:00 is outside the recording(.|\n)*07:00:00(.|\n)*07:10:00");
    after("O Space", "PLAYING +07:00:0");
    pane_quit();
}

TEST_AT_BOTH_SIZES(spikes, a_slow_instance_opens_as_a_waterfall_whatever_the_window)
{
    open_night(size, "--at 07:09:00");
    expect("^>▾ request");
    after("S", "^> *220ms .* 07:06:39.120 .*query +tenant=acme");
    after("Enter", "^ Waterfall › request +07:06:39.120 +220ms, 11 times the usual");
    expect("^ tenant=acme *\n query explains (99|100)%% of the excess");
    expect("3 more of its parts were not kept");
    expect("^> +request +io-0 .*█+▒+ +220ms +(19|20)\\..ms *\n +└─ query +db-2 .*█+▓+ +210ms "
           "+(9\\..|10\\.).ms");
    after("Down y", "^ Why › request › query");
    after("Escape Escape", "^ Slowest › request");
    pane_quit();
}

Test(spikes, a_trigger_leads_to_its_request)
{
    run_ok("itt-top record -o run.db -d 100ms --when 'request>200ms' -- script '20* begin d "
           "request, sleep 10, end d;"
           "1* begin d request, note d tenant slow, sleep 300, end d; 20* begin d request, sleep "
           "10, end d'");
    pane_start(SMALL, "itt-top run.db");
    expect("The whole run .* ◆ 1 trigger");
    expect("request>200ms: request .*tenant=slow");
    after("Enter", "PAUSED(.*\n)+> +request");
    after("s", "^─ request .*\n began .*\n tenant=slow");
    pane_quit();
}

/* A request whose query runs on another thread, and then a task that has nothing to do with it. */
static const char hopping[] =
    "@1 name front; @2 name back; open d request 7; sleep 20;"
    "@2 1* begin d query 0 7, sleep 100, end d; @1 1* begin d render 0 7, sleep 100, end d;"
    "close d 7; @1 1* begin d stranger, sleep 100, end d";

Test(spikes, a_span_names_its_relatives_on_other_threads)
{
    scene_look_back(LARGE, hopping);
    after("5 * / q u e r y Enter", "^─ query .*\n.*\n linked by id: .*render on front");
    expect("linked by id: .*request \\(overlapped\\)");
    expect_no("linked by id: .*stranger");
    run_ok("tmux -S tmux.socket capture-pane -p -e | grep -P 'front.*48;5;226m[^ ]*render'");
    pane_quit();
}

TEST_AT_BOTH_SIZES(spikes, a_request_that_came_before_the_viewer_has_its_guilty_child)
{
    script_start(
        "@1 name front; @2 name back; 30* open d request #, begin d query 0 #, end d, close d #;"
        "open d request 99; note d tenant acme 99; @2 1* begin d query 0 99, sleep 300, end d; "
        "close d 99");
    pane_start(size, "itt-top --no-stacks -d 1h");
    after("/ r e q Enter S", "TOOK▼.*\n>.* query +tenant=acme");
    after("Enter", "^ query explains [0-9]+%% of the excess(.*\n)+ +└─ query +back ");
    if (size.columns == LARGE.columns)
        expect("^ TIMELINE .*held at(.*\n)+ back .*query(.*\n)+─ request ");
    after("Down s", "^─ query .*\n began .* on back");
    pane_quit();
}

Test(spikes, flame_shows_linked_children_beneath_their_request)
{
    scene_look_back(SMALL, hopping);
    after("6", "▐query +▐render +▐stranger");
    after("c", "▐request +▐stranger *\n ▐query +▐render");
    pane_quit();
}
