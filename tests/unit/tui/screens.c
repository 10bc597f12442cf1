/* What each screen shows of made-up data, and narrowing to a thread or a domain. */
#include "unit/tui/display.h"

DISPLAY_SUITE(tui_screens);

TEST_AT_BOTH_SIZES(tui_screens, tree_nests_tasks_and_counts_the_age_of_open_ones)
{
    show(size, server_update());
    expect("^ itt-top +server \\(101\\) +up 00:00:01 +2 threads .*whole life");
    expect("^>▾ serve +99.2 .* 3 .*\n +├─ query +98.5 .*\n +└─ reply +0.3 .*\n +flush +0.7 ");
    expect("1 open, the oldest for 980ms");
    expect("F1Help .*F10Quit");
}

TEST_AT_BOTH_SIZES(tui_screens, threads_show_their_open_tasks)
{
    show(size, server_update());
    after("2", "^>201 +alpha +S +99.2 .* 979ms +serve › query");
    expect("^ 202 +beta +S +0.7 .* - *$");
    expect("^─ alpha ─ in tasks for 992ms.*\n +980ms +serve *\n +979ms +query");
}

TEST_AT_BOTH_SIZES(tui_screens, domains_sum_their_tasks)
{
    show(size, server_update());
    after("3", "^ DOMAIN +TOTAL%%▼");
    expect("^>net .* 6 .*\n db .* 3 .*\n disk .* 7 ");
}

TEST_AT_BOTH_SIZES(tui_screens, hot_names_callers_and_callees)
{
    show(size, server_update());
    after("4", "SELF%%▼.*\n>query ");
    expect("Callers +Callees: none.*\n.*100.0%% serve");
    after("/ s e r v Enter", "\\(outermost\\) +[0-9.]+%% query");
    after("/ r e p l Enter Enter", "^> └─ reply");
    after("Escape", "^>reply");
}

TEST_AT_BOTH_SIZES(tui_screens, timeline_has_a_lane_for_each_thread)
{
    show(size, server_update());
    after("5 *", "^▸alpha .*▐serve *▶.*\n .*▐query *▶");
    expect("^ beta ");
    expect("^ overlapped .*▐upload *▶");
    expect("began -" DURATION " on alpha, still open after");
}

TEST_AT_BOTH_SIZES(tui_screens, flame_starts_on_the_widest_bar_and_zooms)
{
    const struct path *const wide = path_named(NULL, "wide");
    struct update *const update = update_at(1, 200);
    add_thread(update, 1, "main");
    add_open(update, 1, path_named(NULL, "a_narrow"), 1);
    for (uint32_t thread = 2; thread <= 4; thread++) {
        add_thread(update, thread, "worker");
        add_open(update, thread, wide, 1);
        add_open(update, thread, path_named(wide, thread < 4 ? "inner" : "other"), 1);
    }
    show(size, update);
    after("6", "Enter zooms in.*\n ▐a_narrow +▐wide.*\n +▐inner +▐other");
    expect("^─ wide ─");
    after("Left", "^─ a_narrow ─");
    after("Right Down", "^─ inner ─ wide");
    after("Right", "^─ other ─ wide");
    after("Enter", "100.0%% of it. Esc zooms out.*\n ▐other *$");
    after("-", "Esc zooms out.*\n ▐wide");
    after("Escape", "Enter zooms in");
    after("Up +", "Esc zooms out.*\n ▐wide");
    after("*", "Enter zooms in");
    after("s", "still open after");
}

TEST_AT_BOTH_SIZES(tui_screens, open_lists_the_oldest_first)
{
    show(size, server_update());
    after("7", "AGE▼ +THREAD.*\n>.* alpha +serve +net.*\n.* alpha +serve › query +db.*\n"
               ".* beta +upload \\(overlapped\\)");
    after("Down s", "^─ query ─ serve.*\n began .* still open");
    after("Escape", "^>.*serve › query");
    after("Enter", "^ all threads › alpha");
    expect("^> ├─ query");
}

TEST_AT_BOTH_SIZES(tui_screens, enter_narrows_to_a_thread_and_a_domain)
{
    show(size, server_update());
    after("2 Enter", "^ all threads › alpha *$");
    expect("^>▾ serve");
    expect_no("flush|upload");
    after("3", "^>net .*\n db ");
    expect_no("disk");
    after("Down Enter", "^ all threads › alpha › db *$");
    expect("serve .*\n.*└─ query");
    expect_no("reply");
    after("5", "^▸alpha");
    expect_no("beta");

    after("Escape", "^ all threads › alpha *$");
    expect("^>db ");
    after("BSpace", "^ all threads *$");
    expect("^>[0-9]+ +alpha");
    after("1", "flush");
}

Test(tui_screens, empty_screens_say_why)
{
    struct update *const update = update_at(1, 10);
    add_thread(update, 1, "main");
    add_ended(update, 1, path_named(NULL, "work"), 1, 1);
    show(SMALL, update);
    after("7", "No task is open");
    after("8", "No counters");
    after("1 \\ z z Enter", "Nothing matches the filter");
}

TEST_AT_BOTH_SIZES(tui_screens, counters_show_their_change_and_their_range)
{
    const struct counter depth = server_update()->snapshot.counters.items[0];
    for (int second = 1; second <= 3; second++) {
        struct update *const update = update_at(1, 1000 * (int64_t)second);
        vec_push(&update->snapshot.counters, depth)->bits = 100 * (uint64_t)second;
        apply(update);
    }
    display_open(size);
    after("8", "^>depth .* 300 +100 +100 +300 +▂▄▆ ");
    expect("^─ depth ─ \\[net\\] now 300");
}

TEST_AT_BOTH_SIZES(tui_screens, processes_open_first_and_enter_narrows_to_one)
{
    for (uint64_t process = 1; process <= 2; process++) {
        struct update *const update = update_at(process, 1000);
        add_thread(update, 1, "main");
        add_ended(update, 1, path_named(NULL, process == 1 ? "read" : "write"), 0,
                  250 * (int64_t)process);
        session_sink(&session).update(&session, update);
    }
    session_sink(&session).moment(&session, update_at(1, 1000)->snapshot.time_ns);
    display_open(size);
    expect("^> +all .* 75.0 .*\n 101 .*server +alive .* 25.0 .*\n 102 .*server +alive .* 50.0 ");
    after("End Enter", "^ all processes › server \\(102\\)(.*\n)+> +write ");
    expect_no(" read ");
}

TEST_AT_BOTH_SIZES(tui_screens, locks_name_their_waiters_and_holders)
{
    const struct path *const query = path_named(NULL, "query");
    const struct path *const compact = path_named(NULL, "compact");
    struct update *const update = update_at(1, 1000);
    add_thread(update, 1, "main");
    add_ended(update, 1, compact, 0, 500);
    add_ended(update, 1, query, 500, 400);
    add_instances(update, path_of(query, KIND_LOCK_WAIT, "mutex", "table"), 3, 100 * NS_PER_MS);
    add_instances(update, path_of(compact, KIND_LOCK_HOLD, "mutex", "table"), 1, 450 * NS_PER_MS);
    add_instances(update, path_of(compact, KIND_LOCK_WAIT, "OMP Barrier", "join"), 1,
                  400 * NS_PER_MS);
    show(size, update);
    after("L", "^>table +300ms .* 3 .* query +compact.*\n barrier: .*join.* 400ms ");
    expect("Waiters +Holders *\n +300ms 100%% query +450ms 100%% compact");
    after("Enter", "^> +query ");
}

TEST_AT_BOTH_SIZES(tui_screens, output_shows_the_log_as_a_terminal_would)
{
    FILE *const log = fopen("log", "w");
    fputs("\033[31mred\033[0m\n10%\r100%\nlast\n", log);
    fclose(log);
    display_feed = (struct feed){.log_path = "log", .command_runs = true};
    show(size, server_update());
    after("9", "^ red *\n 100%% *\n>last");
    after("\\ ! r e d Enter", "OUTPUT *\n 100%% *\n>last");
}

Test(tui_screens, with_no_process_it_says_how_to_start_one)
{
    display_feed.dir = "/somewhere";
    session_sink(&session).moment(&session, SECOND);
    display_open(SMALL);
    expect("No instrumented process yet. Still looking in /somewhere");
    expect("itt-top --demo +watch the demo");
}

Test(tui_screens, a_screen_is_the_same_after_the_terminal_was_tiny)
{
    static const char *const ways[] = {"0", "1", "2", "3", "4",   "5",
                                       "6", "7", "8", "L", "1 y", "1 S"};
    show(SMALL, server_update());
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        press(ways[i]);
        const char *const before = expect("^ itt-top.*\n.*\n.*\n.*\n");
        for (int lines = 1; lines < 16; lines += 2)
            display_resize((struct size){lines * 2 - 1, lines});
        display_resize(SMALL);
        if (strcmp(ways[i], "5") == 0)
            expect("^▸alpha");
        else
            assert_has(screen_text(), before);
    }
}

static int32_t watched_pid;

static void list_busiest(struct feed *feed)
{
    static char shell[] = "sh", server[] = "redis-server", command[] = "redis-server *:6379";
    static struct busy_process items[] = {{7, 1, 0.01, 1 << 20, shell, shell},
                                          {42, 4, 0.9, 1 << 30, server, command}};
    static const busy_processes list = {items, COUNT_OF(items), COUNT_OF(items)};
    feed->busiest = &list;
}

static char *refuse_to_watch(struct feed *feed, int32_t pid)
{
    (void)feed;
    watched_pid = pid;
    return xstrcopy("It has ended.");
}

TEST_AT_BOTH_SIZES(tui_screens, with_no_process_it_lists_the_busiest)
{
    display_feed =
        (struct feed){.dir = "/", .list_busiest = list_busiest, .watch = refuse_to_watch};
    session_sink(&session).moment(&session, SECOND);
    display_open(size);
    expect("^> +42 +redis-server +90.0 .* 4 +redis-server \\*:6379 *\n +7 +sh ");
    after("Down Enter", "It has ended");
    assert_is(watched_pid, 7);
}

static void interrupt(struct feed *feed)
{
    feed->can_interrupt = false;
}

TEST_AT_BOTH_SIZES(tui_screens, one_line_offers_interrupts_beside_the_way_to_allow_perf)
{
    display_feed = (struct feed){.interrupt = interrupt,
                                 .can_interrupt = true,
                                 .perf_remedy = "sudo sysctl kernel.perf_event_paranoid=2"};
    show(size, server_update());
    expect(" P .* --interrupt, or sudo sysctl kernel.perf_event_paranoid=2 *\n F1");
    after("P", "now stopped for a moment");
    after("P", "only for when perf has been refused");
    expect_no("sysctl");
}
