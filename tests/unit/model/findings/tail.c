#include "model/findings/instance.h"
#include "unit/model/findings/played.h"

SCENE_SUITE(tail_rule);

static const struct phase usual = {"main;handle;parse", .ms = 3};

/* For ten seconds, with one slow request at each of these times. The list ends with zero. */
static void serve(struct phase extra, const int *slow_ms)
{
    while (played_ms() < 9990) {
        if (*slow_ms && played_ms() >= *slow_ms && slow_ms++)
            PLAY("request", NULL, usual, extra);
        else
            PLAY("request", NULL, usual);
    }
}

static const int every_2s[] = {1000, 3000, 5000, 7000, 9000, 0};
static const struct phase growth = {"main;handle;grow_index@index.c:9", .ms = 60};

Test(tail_rule, names_what_only_slow_instances_do_and_the_period)
{
    serve(growth, every_2s);
    assert_has(verdict(), "tail: the slowest 0.2% of request spend 59.8ms more in grow_index, most "
                          "at index.c:9, every 2.00s\n");
}

Test(tail_rule, gives_no_period_where_there_is_none)
{
    serve(growth, (const int[]){500, 1200, 4000, 5500, 9100, 0});
    assert_has(verdict(), "more in grow_index, most at index.c:9\n");
}

Test(tail_rule, names_the_caller_that_runs_the_usual_function_far_more)
{
    serve((struct phase){"main;handle;rebuild;parse", .ms = 60}, every_2s);
    assert_has(verdict(), "more in rebuild, every");
}

Test(tail_rule, a_short_window_borrows_earlier_evidence)
{
    serve(growth, every_2s);
    scene_moment(10);
    window_move(&window, 7 * SECOND, 10 * SECOND);
    assert_has(verdict(), "in grow_index, most at index.c:9, every 2.00s");
}

Test(tail_rule, a_wait_names_its_holder)
{
    serve((struct phase){"main;handle;pthread_mutex_lock@libc.so.6", 60, SAMPLE_BLOCKED,
                         .wait = {"janitor", "compact", .type = WAIT_ON_MUTEX}},
          every_2s);
    assert_has(verdict(), "more waiting for a mutex that janitor holds in compact, every");
}

Test(tail_rule, a_wait_on_a_condition_is_followed_to_the_thread_that_runs)
{
    serve((struct phase){"main;handle;pthread_cond_wait@libc.so.6",
                         60,
                         SAMPLE_BLOCKED,
                         {.type = WAIT_ON_CONDITION},
                         "helper;flush_all"},
          every_2s);
    assert_has(verdict(), "waiting on a condition in handle, while helper runs in flush_all");
}

Test(tail_rule, a_period_is_told_though_the_samples_are_too_few_to_name_a_function)
{
    for (uint64_t round = 1; round <= 9; round++) {
        while (played_ms() < (int64_t)round * 1000 + 500)
            PLAY("request", NULL, usual);
        const int64_t begin_ns = played_ms() * NS_PER_MS;
        PLAY("request", NULL, usual, {.ms = 20});
        vec_push(&scene_update()->slow,
                 (struct slow_instance){round, task_path("request"), "main", on_thread("main")->id,
                                        begin_ns, .end_ns = played_ms() * NS_PER_MS});
    }
    assert_has(verdict(), "more in their own code, every 1.00s");
}

Test(tail_rule, a_preempted_function_is_not_blamed)
{
    serve((struct phase){usual.stack, 60, .state = SAMPLE_READY}, every_2s);
    cr_assert_null(strstr(verdict(), "tail"), "%s", verdict());
}

Test(tail_rule, far_more_work_is_named_even_if_it_mostly_waits_for_a_cpu)
{
    for (int second = 1; second <= 5; second++) {
        while (played_ms() < second * 2000 - 700)
            PLAY("request", NULL, usual);
        PLAY("request", NULL, growth, {growth.stack, 500, .state = SAMPLE_READY});
    }
    assert_has(verdict(), "more in grow_index");
}

Test(tail_rule, a_warm_up_is_no_tail)
{
    serve(growth, (const int[]){1, 100, 200, 300, 400, 500, 0});
    cr_assert_null(strstr(verdict(), "tail"), "%s", verdict());
}

Test(tail_rule, a_warm_up_and_a_later_spike_are_no_tail)
{
    serve(growth, (const int[]){1, 100, 200, 300, 6000, 6100, 7000, 7100, 0});
    cr_assert_null(strstr(verdict(), "tail"), "%s", verdict());
}

Test(tail_rule, an_instance_that_is_slow_for_another_reason_does_not_make_them_one)
{
    while (played_ms() < 9990) {
        const int64_t ms = played_ms();
        if (ms < 300 || (ms >= 4000 && ms < 4300))
            PLAY("request", NULL, usual, growth);
        else if (ms >= 8000 && ms < 8050)
            PLAY("request", NULL, usual, {usual.stack, 60, .state = SAMPLE_READY});
        else
            PLAY("request", NULL, usual);
    }
    cr_assert_null(strstr(verdict(), "tail"), "%s", verdict());
}

Test(tail_rule, two_stalls_are_too_few)
{
    serve((struct phase){growth.stack, .ms = 300}, (const int[]){2000, 8000, 0});
    cr_assert_null(strstr(verdict(), "tail"), "%s", verdict());
}

Test(tail_rule, a_smooth_spread_of_sizes_is_no_tail)
{
    unsigned seed = 1;
    while (played_ms() < 20000) {
        int ms = 1;
        while (rand_r(&seed) % 6)
            ms++;
        PLAY("request", NULL, {usual.stack, .ms = ms});
    }
    cr_assert_null(strstr(verdict(), "tail"), "%s", verdict());
}

Test(tail_rule, one_instance_is_judged_by_its_own_samples)
{
    serve(growth, (const int[]){5000, 0});
    char task[] = "request";
    const struct trigger trigger = {.pid = 100, task, 63 * NS_PER_MS, .worst_ns = 5070 * NS_PER_MS};
    struct instance instance;
    cr_assert(instance_of_trigger(&session, &trigger, &instance));
    const struct finding finding = instance_judge(&instance);
    cr_assert_str_eq(
        finding.message,
        "request spent ~59.8ms more than usual in grow_index, most at index.c:9 (6 of 6 samples)");
    free(finding.message);
}

Test(tail_rule, a_lock_that_matters_to_another_task_too_is_one_finding_of_its_own_rule)
{
    const struct phase held = {"main;handle;pthread_mutex_lock@libc.so.6", 60, SAMPLE_BLOCKED,
                               .wait = {"janitor", "compact", .type = WAIT_ON_MUTEX}};
    serve(held, every_2s);
    PLAY("report", NULL, {held.stack, 800, SAMPLE_BLOCKED, .wait = held.wait});
    assert_has(verdict(), "lock: report waits");
    assert_lacks(verdict(), "tail");
}
