#include "unit/model/findings/played.h"

SCENE_SUITE(group_rule);

static const struct phase usual = {"main;handle;parse", .ms = 3};

/* Each tenth request is globex's, and each `every`th of those has the extra phase. */
static void serve(int count, struct phase extra, int every)
{
    for (int i = 0; i < count; i++) {
        const char *const tenant = i % 10 == 0 ? "globex" : i % 2 ? "acme" : "hooli";
        struct metadata *const metadata = METADATA({"tenant", tenant, false});
        PLAY("request", metadata, usual, i % (10 * every) ? (struct phase){0} : extra);
    }
}

Test(group_rule, names_the_value_and_what_it_does_beyond_the_rest)
{
    serve(600, (struct phase){"main;handle;expand_rules", .ms = 24}, 1);
    assert_has(
        verdict(),
        "group: request with tenant=globex takes 9.0 times as long as the rest, in expand_rules\n");
}

Test(group_rule, needs_no_stacks)
{
    for (int i = 0; i < 600; i++)
        PLAY("request", METADATA({"tenant", i % 10 ? "acme" : "globex", false}),
             {.ms = i % 10 ? 3 : 27});
    assert_has(verdict(),
               "group: request with tenant=globex takes 9.0 times as long as the rest\n");
}

Test(group_rule, a_small_difference_is_no_finding)
{
    serve(600, usual, 1);
    cr_assert_null(strstr(verdict(), "group"), "%s", verdict());
}

Test(group_rule, a_stall_that_hit_one_group_is_no_finding)
{
    serve(600, (struct phase){"main;handle;grow_index", .ms = 900}, 30);
    cr_assert_null(strstr(verdict(), "group"), "%s", verdict());
}

Test(group_rule, a_few_instances_are_no_finding)
{
    serve(50, (struct phase){"main;handle;expand_rules", .ms = 100}, 1);
    cr_assert_null(strstr(verdict(), "group"), "%s", verdict());
}

Test(group_rule, its_instances_make_no_tail_as_well)
{
    serve(600,
          (struct phase){"main;ask;recv@libc.so.6", 24, SAMPLE_BLOCKED,
                         .wait = {"10.0.0.7:80", .type = WAIT_ON_PEER, .outcome = OUTCOME_WOKEN}},
          1);
    assert_has(verdict(), "group: request with tenant=globex");
    assert_lacks(verdict(), "tail");
}
