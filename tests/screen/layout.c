/* How screens use their room: which columns show, and the timeline beneath the tree. */
#include "screen/scene.h"

SUITE(layout);

Test(layout, a_short_tree_has_the_live_timeline_beneath_it)
{
    struct target *const target = scene_watch(LARGE);
    expect("upload \\(overlapped\\)(.*\n)+ TIMELINE .* now *\n alpha .*serve +▶.*\n.*query +▶");
    script_do(target, "@2 begin disk newcomer");
    expect("^ beta .*▶");
    cr_assert(spot_of("^─ serve").line < LARGE.lines - 11, "the detail pane did not grow");

    after("4", "SELF%%▼(.*\n)+ TIMELINE");
    after("3", "^ DOMAIN(.*\n)+ TIMELINE");
    after("1 d d", "TASK");
    expect_no("TIMELINE");
    press("d");
    click("TIMELINE");
    expect("/cell");
    after("Escape", "TIMELINE");
    pane_quit();
}

Test(layout, an_empty_column_takes_no_room_until_it_fills)
{
    struct target *const target = script_start("begin d work; end d");
    pane_start(LARGE, "itt-top --no-stacks -d 100ms");
    expect("^ TASK .* MAX ");
    expect_no(" OPEN |IMBALANCE");
    script_do(target, "begin d work");
    expect(" OPEN ");
    script_do(target, "end d; begin d done; end d");
    expect("done(.*\n)+.*F1Help");
    expect(" OPEN ");
    pane_quit();
}

Test(layout, a_domain_is_not_cut_while_there_is_room)
{
    script_start("begin dnnl::primitive::create matmul; end dnnl::primitive::create;"
                 "begin dnnl::primitive::execute matmul");
    pane_start(LARGE, "itt-top --no-stacks -d 1h");
    expect("^. +matmul .* dnnl::primitive::execute");
    pane_resize((struct size){110, 24});
    expect("^.{99}whole life");
    expect("^. +matmul .* dnnl::primitive::execute");
    after("7", "^>.* matmul +dnnl::primitive::execute");
    pane_quit();
}

Test(layout, a_domain_that_must_be_cut_keeps_its_last_parts_whole)
{
#define LONG_SCOPE "lib::a_scope_with_a_name_that_is_far_too_long_for_its_column::"
    script_start("begin " LONG_SCOPE "create matmul; end " LONG_SCOPE "create; begin " LONG_SCOPE
                 "execute matmul");
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    expect("^. +matmul .* …::execute");
    pane_quit();
}

Test(layout, threads_of_one_name_show_their_tids)
{
    script_start(
        "@1 name pool; @1 begin d job; @2 name pool; @2 begin d job; name main; begin d x");
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    const char *const tid = after("2", "^.([0-9]+) +pool ");
    after("5", "^.pool %s ", tid);
    expect("^.main  ");
    after("7", " pool %s +job", tid);
    after("1 / j o b Enter", "pool %s [0-9]+%%", tid);
    after("2 / p o o l Enter Enter", "all threads › pool [0-9]+");
    pane_quit();
}

Test(layout, a_waterfall_tells_threads_of_one_name_apart)
{
    script_start(
        "@1 name pool; @1 begin d job; @2 name pool; @2 begin d request; @2 begin d query; "
        "@2 sleep 20; @2 end d; @2 end d");
    pane_start(SMALL, "itt-top --no-stacks -d 1h");
    after("/ r e q Enter S", "Slowest › request");
    after("Enter", "request +pool [0-9]+ .*\n.*query +pool [0-9]+ ");
    pane_quit();
}

Test(layout, tabs_have_whole_names_or_short_forms)
{
    pane_start(SMALL, "itt-top --no-stacks -d 100ms -- sh -c 'script \"begin d a\" & script "
                      "\"begin d b\"; wait'");
    expect("command exited");
    after("1 y", "^ 0Procs 1Tree 2Threads 3Domains 4Hot 5Time 6Flame 7Open 8Counters 9Out F  Why");
    pane_quit();
}

Test(layout, long_names_that_differ_read_differently)
{
    scene_look_back(SMALL,
                    "begin d /api/v2/organizations/organization/invoices/id/attachments/latest/all;"
                    "end d;"
                    "begin d /api/v2/organizations/organization/payments/id/attachments/latest/all;"
                    "end d");
    expect("^.{1,3}/api.*….*invoices");
    expect("^.{1,3}/api.*….*payments");
    after("F4 ! * p a y * Enter", "filter: !\\*pay\\*");
    expect_no("payments");
    expect("invoices");
    pane_quit();
}
