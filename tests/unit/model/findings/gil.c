#include "unit/model/findings/scene.h"

SCENE_SUITE(gil);

/* The thread waits while the holder is in a function. */
static void waited(const char *thread, const char *holder, const char *function, uint64_t ms)
{
    const struct wait wait = {holder, function, on_thread(holder)->tid, .type = WAIT_ON_GIL};
    struct catalog *const catalog = &session.catalog;
    struct path_key key = stack_path(NULL, "serve;[GIL held]@")->key;
    key.wait = catalog_wait(catalog, wait);
    on_thread(thread);
    sampled(catalog_path(catalog, &key), SCENE_BLOCKED, ms);
}

static void ran_on(const char *thread, const char *stack, uint64_t ms)
{
    on_thread(thread);
    ran(NULL, stack, ms);
}

Test(gil, the_holder_and_its_hot_function_are_one_finding)
{
    waited("main", "metrics", "summarize", 900);
    ran_on("main", "serve;handle", 100);
    ran_on("metrics", "report;summarize", 900);
    waited("metrics", "main", "handle", 100);
    cr_assert_str_eq(verdict(), "gil: main waits 90% of its time for the GIL, which metrics holds "
                                "in summarize\n");
}

Test(gil, between_two_busy_threads_the_main_one_is_the_victim)
{
    waited("main", "metrics", "summarize", 480);
    ran_on("main", "serve;handle", 520);
    ran_on("metrics", "report;summarize", 480);
    waited("metrics", "main", "handle", 520);
    const char *const findings = verdict();
    assert_has(findings, "gil: main waits 48% of its time for the GIL, which metrics holds");
    assert_lacks(findings, "metrics waits");
}

Test(gil, a_pool_takes_turns)
{
    for (int i = 0; i < 4; i++) {
        waited(text("worker-%d", i), text("worker-%d", (i + 1) % 4), "parse", 750);
        ran_on(text("worker-%d", i), "work;parse", 250);
    }
    cr_assert_str_eq(verdict(), "gil: worker-* waits 75% of its time for the GIL, which 4 threads "
                                "take turns to hold in parse\n");
}

Test(gil, a_holder_among_several_is_given_with_its_part)
{
    waited("main", "metrics", "summarize", 540);
    waited("main", "logger", "format", 360);
    ran_on("main", "serve;handle", 100);
    ran_on("metrics", "report;summarize", 540);
    ran_on("logger", "log;format", 360);
    assert_has(verdict(), "gil: main waits 90% of its time for the GIL, 60% of that while metrics "
                          "holds it in summarize\n");
}

Test(gil, sleeps_that_were_not_seen_count_as_the_seen_ones_do)
{
    waited("main", "metrics", "summarize", 300);
    blocked(NULL, "serve;read@libc.so.6", 100);
    blocked(NULL, "[sleep not seen]@", 400);
    ran_on("main", "serve;handle", 200);
    ran_on("metrics", "report;summarize", 800);
    assert_has(verdict(), "gil: main waits 60% of its time for the GIL");
}

Test(gil, short_waits_give_none)
{
    waited("main", "metrics", "summarize", 60);
    ran_on("main", "serve;handle", 940);
    ran_on("metrics", "report;summarize", 60);
    assert_lacks(verdict(), "gil:");
}

Test(gil, a_wait_for_the_collector_is_told_as_garbage_collection)
{
    waited("main", "loader", "[garbage collection]", 800);
    ran_on("loader", "load;[garbage collection]@", 800);
    cr_assert_str_eq(verdict(), "gc: loader spends 100% of its time in garbage collection, mostly "
                                "set off by load\n");
}
