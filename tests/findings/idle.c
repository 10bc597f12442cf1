/* Tasks and threads that only wait for work are idle. waits.c has the other of each pair. */
#include "findings/support.h"

SUITE(idle);

static bool is_idle(json_t *task_or_thread)
{
    return json_is_true(json_object_get(task_or_thread, "idle"));
}

Test(idle, a_worker_with_an_empty_queue_and_a_periodic_thread_are_idle)
{
    json_t *const document = judged("--stacks", "idle light_load");
    assert_no_findings(document);
    cr_assert(is_idle(row(document, "wait for job")));
    cr_assert(is_idle(row(document, "rest")));
    cr_assert_not(is_idle(row(document, "job")));
}

Test(idle, threads_without_tasks_are_idle_beside_a_busy_one_that_does_not_feed_them)
{
    json_t *const document = judged("--stacks", "idle beside_busy_thread_unmarked");
    assert_cause(document, "hot_code: cruncher *");
    json_t *const process = only_process(document);
    for (size_t i = 0; i < length(process, "threads"); i++) {
        json_t *const thread = element(process, "threads", i);
        const char *const name = string(thread, "name");
        cr_assert_eq(is_idle(thread), strcmp(name, "cruncher") != 0, "%s", name);
    }
}

Test(idle, a_wait_for_the_next_request_is_idle_and_the_loop_around_it_is_not)
{
    json_t *const document = judged("--stacks", "idle requests");
    assert_no_findings(document);
    cr_assert(is_idle(row(document, "next request")));
    cr_assert(is_idle(row(document, "iteration/poll")));
    cr_assert_not(is_idle(row(document, "iteration")));
}

Test(idle, a_subscriber_is_idle_though_it_made_the_connection)
{
    json_t *const document = judged("--stacks", "idle subscription");
    assert_no_findings(document);
    cr_assert(is_idle(row(document, "next message")));
}

Test(idle, the_user_can_overrule_it_either_way)
{
    json_t *const document = judged("--stacks --idle 'fe*' --idle '!decoy wait*'", "waits backend");
    assert_no_findings(document);
    cr_assert(is_idle(row(document, "fetch")));
    cr_assert_not(is_idle(row(document, "decoy wait for work")));
}
