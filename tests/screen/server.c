/* What the screens make of a server: requests that hop threads, and a pool of one name. */
#include "screen/scene.h"

SUITE(server);

Test(server, a_request_comes_before_lesser_tasks_and_why_leads_with_its_parts)
{
    scene_look_back(LARGE, "begin d chore; end d; open d POST%20/checkout 1; note d tenant acme;"
                           "@1 begin d query 0 1; sleep 300; @1 end d; close d 1;"
                           "open d connection 2; sleep 900; close d 2");
    expect("^>▾ POST /checkout .*\n.*query .*\n +chore .*\n +connection ");
    after("y", "^ It has no thread of its own.*\n(.*stack.*\n)? SHARE.*\n.*query");
    pane_quit();
}

Test(server, a_wide_screen_does_not_cut_a_tag)
{
    script_start("open d POST%20/checkout/items 1; begin d query 0 1; note d tenant acme; end d;"
                 "close d 1; open d POST%20/checkout/items 2");
    pane_start(LARGE, "itt-top --no-stacks -d 100ms");
    expect("TREND(.*\n)+.*POST /checkout/items \\(overlapped\\)");
    pane_quit();
}

Test(server, a_narrow_replay_says_whole_which_time_its_figures_cover)
{
    struct target *const target = target_start("itt-top exec --standby -- script");
    script_do(target, "begin d unseen; end d; sleep 300");
    run_ok("itt-top record --whole-life -o woken.db --duration 300ms -d 100ms");
    pane_start(SMALL, "itt-top woken.db");
    expect("^ all threads +" DURATION " awake +END");
    pane_quit();
}
