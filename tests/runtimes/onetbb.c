/* oneTBB, unmodified. */
#include "runtimes/common.h"

SUITE(onetbb);

enum { PICTURES = 5 * 8 };

#define CLIENT(name) built_program("clients/" name, "libtbb-dev")

Test(onetbb, bodies_split_by_node_and_the_slow_one_is_first)
{
    json_t *const process = only_process(report("--by node -- %s", CLIENT("tbb-planted")));
    json_t *const body = row(process, "tbb_flow_graph/body");
    static const char *const nodes[] = {"resize", "store", "decode"};
    assert_is(length(body, "groups"), COUNT_OF(nodes));
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        assert_is(number(member(body, "groups", "value", nodes[i]), "count"), PICTURES);
    cr_assert_str_eq(string(element(body, "groups", 0), "value"), "resize");
    cr_assert_geq(number(element(body, "groups", 0), "total_ns"), MS * PICTURES * 20);
}

Test(onetbb, a_node_without_a_name_goes_by_its_type)
{
    json_t *const body = row(report("--by node -- %s", CLIENT("tbb")), "tbb_flow_graph/body");
    assert_is(length(body, "groups"), 1);
    assert_is(number(member(body, "groups", "value", "function_node 1"), "count"), 10);
}

Test(onetbb, a_graphs_region_has_its_name)
{
    json_t *const process = only_process(report("-- %s", CLIENT("tbb-planted")));
    cr_assert_str_eq(string(row(process, "thumbnails"), "kind"), "region");
    cr_assert_null(find_row(process, "(unnamed)"));
}

Test(onetbb, locks_name_the_contended_spin_mutex)
{
    json_t *const process = only_process(report("--locks -- %s", CLIENT("tbb-planted")));
    json_t *const lock = lock_named(process, "index_lock");
    cr_assert_eq(lock, element(process, "locks", 0), "another lock was waited for longer");
    cr_assert_str_eq(string(lock, "type"), "tbb::spin_mutex");
    assert_between(number(lock, "waits"), 1, PICTURES - 1);
    cr_assert_geq(number(lock, "hold_ns"), MS * PICTURES * 2);
    cr_assert_str_eq(first_user(lock, "waiters"), "body");
    cr_assert_str_eq(first_user(lock, "holders"), "body");
    assert_is(number(lock_named(process, "stats_lock"), "waits"), 0);
    cr_assert_null(find_member(process, "locks", "type", "%Constant"));
}

Test(onetbb, the_chunks_of_a_parallel_for_are_no_locks)
{
    json_t *const process = only_process(report("--locks -- %s 2", CLIENT("tbb-grain")));
    cr_assert_gt(count_of(process, "tbb_parallel_for"), 0);
    assert_is(length(process, "locks"), 0);
}

Test(onetbb, only_a_program_that_names_its_locks_is_told_of_them)
{
    assert_is(warning_count(only_process(report("-- %s", CLIENT("tbb"))), "ignored_calls"), 0);
    assert_is(warning_count(only_process(report("-- %s", CLIENT("tbb-planted"))), "ignored_calls"),
              1);
}
