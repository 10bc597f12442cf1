/* Splitting rows by metadata, and finding metadata. */
#include "screen/scene.h"

SUITE(groups);

/* Every request has an id of its own. Those of the tenant "globex" take ten times as long. */
static struct target *start_service(void)
{
    return script_start("clock 1 1000 0; 150* begin_ex d request 1 0, note d id a#, note d tenant "
                        "acme, end_ex d 1 2,"
                        "begin_ex d request 1 0, note d id g#, note d tenant globex, end_ex d 1 20;"
                        "begin_ex d request 1 0; end_ex d 1 1; begin d plain; end d");
}

TEST_AT_BOTH_SIZES(groups, one_key_names_the_slow_tenant_among_unique_ids)
{
    start_service();
    pane_start(size, "itt-top --no-stacks -d 1h");
    after("/ r e q Enter", "^> *request .*\\[b");
    expect_no("⚠");
    after("b",
          "request .*by tenant.*\n +├─ globex .* 150 .*20.0ms.*\n +├─ acme .* 150 .*2.00ms.*\n "
          "+└─ \\(none\\) .* 1 ");
    expect_no("⚠");
    after("I", "├─ \\(none\\).*\n.*acme.*\n.*globex");
    after("I b", "request .*by id");
    expect("⚠ 1 warning");
    after("!", "group_limit +request by id");
    after("q b", "request .*\\[b");
    expect_no("⚠|globex  ");
    after("/ p l a i n Enter b", "plain has no metadata to split by");
    pane_quit();
}

Test(groups, by_splits_every_row_and_groups_search_and_filter)
{
    start_service();
    pane_start(SMALL, "itt-top --no-stacks -d 1h --by tenant");
    after("/ a c m e Enter", "^> ├─ acme");
    expect("^─ acme ─ request by tenant");
    after("y", "^ Why › request › acme .*150 instances +mean 2.00ms");
    after("Escape", "TOTAL%%");
    after("4 / g l o b Enter", "^> ├─ globex");
    after("\\ a c m e Enter", "by tenant.*\n.*└─ acme");
    expect_no("─ globex  ");
    pane_quit();
}

Test(groups, a_group_leads_to_its_own_slowest_instance)
{
    scene_look_back(SMALL, "1* begin d job, note d size big, sleep 200, end d, begin d job, note d "
                           "size small, sleep 5, end d");
    after("b / s m a l l Enter s", "^─ job .*\n began .*\n size=small");
    pane_quit();
}

Test(groups, search_finds_metadata_in_the_tree_and_on_the_timeline)
{
    scene_look_back(
        SMALL,
        "1* begin d first, sleep 50, end d; 3* begin d second, note d user u#x, sleep 5, end d");
    after("/ u 2 x Enter", "^> +second ");
    after("5 * / u 2 x Enter", "^─ second .*\n.*\n user=u2x");
    after("* \\ u 3 x Enter / u Enter", "^ user=u3x");
    pane_quit();
}

Test(groups, shapes_keep_the_words_that_tell_them_apart_in_80_columns)
{
#define CONVOLUTION(direction, bias, shape)                                         \
    "begin d conv; note d text cpu,convolution," direction ",src:f32::f0,bia:" bias \
    "::f0,mb8_" shape "_ih32oh32kh3sh1dh0ph1_iw32ow32kw3sw1dw0pw1; end d;"
    scene_look_back(SMALL, CONVOLUTION("backward_data", "undef", "ic16oc64")
                               CONVOLUTION("backward_weights", "f32:a:blocked", "ic16oc64")
                                   CONVOLUTION("backward_weights", "f32:a:blocked", "ic3oc16"));
    after("b", "─ backward_data … ic16oc64 ");
    expect("─ backward_weights … ic16oc64 ");
    expect("─ backward_weights … ic3oc16 ");
    pane_quit();
}

TEST_AT_BOTH_SIZES(groups, a_hang_names_its_request)
{
    script_start("20* begin d request, begin d query, end d, end d;"
                 "begin d request; note d tenant acme; begin d query");
    pane_start(size, "itt-top --no-stacks -d 100ms");
    after("7", "METADATA.*\n>.*request › query ⚠ +tenant=acme");
    pane_quit();
}
