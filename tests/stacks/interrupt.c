/* --interrupt, under a seccomp filter that refuses perf as Docker's does. */
#include <signal.h>
#include <unistd.h>

#include "stacks/support.h"

SUITE(interrupt);

static struct target *start_server(void)
{
    build("unmarked", "");
    build("refuse", "");
    struct target *const server = target_start("%s ./unmarked events", as_plain_user());
    target_read_line(server);
    return server;
}

static const char *sampler_of(const struct target *server)
{
    return text("%s ./refuse perf itt-top report --interrupt --stacks=1000 -f json -p %d",
                as_plain_user(), server->pid);
}

static void assert_unharmed(struct target *server)
{
    fputs("\n", server->in);
    fflush(server->in);
    assert_has(text("<%s", target_read_line(server)), "<0 failures, 0 signals lost");
}

static long count_timeslices(const struct target *server)
{
    return strtol(run_ok("cut -d' ' -f3 /proc/%d/schedstat", server->pid), NULL, 10);
}

static void assert_goes_on(const struct target *server)
{
    const long before = count_timeslices(server);
    WAIT_UNTIL(count_timeslices(server) > before + 20);
}

Test(interrupt, names_running_functions_and_fails_no_call)
{
    struct target *const server = start_server();
    json_t *const document = parse(run_ok("%s --duration 2s", sampler_of(server)));
    json_t *const outside = json_object_get(only_process(document), "outside");
    cr_assert_gt(4 * stack_ms(outside, "running", "*;main;serve_events;handle_event;*"),
                 stack_ms(outside, "running", "*"));
    cr_assert_str_eq(problem_of(document, "stacks_refused"), "");
    assert_unharmed(server);
}

Test(interrupt, is_offered_but_never_the_default)
{
    struct target *const server = start_server();
    json_t *const document =
        parse(run_ok("./refuse perf itt-top report --stacks -d 300ms -f json -p %d", server->pid));
    assert_is(stack_ms(json_object_get(only_process(document), "outside"), "running", "*;main;*"),
              0);
    assert_has(problem_of(document, "stacks_refused"), "or use --interrupt");
}

Test(interrupt, a_viewer_that_is_suspended_or_killed_leaves_nothing_stopped)
{
    struct target *const server = start_server();
    for (int round = 0; round < 3; round++) {
        struct target *const viewer = target_start("%s --duration 1h", sampler_of(server));
        const char *const children = text("/proc/%d/task/%d/children", viewer->pid, viewer->pid);
        WAIT_UNTIL(*run_ok("cat %s", children));
        const long tracer = strtol(run_ok("cat %s", children), NULL, 10);
        for (int pause = 0; pause < 10; pause++) {
            assert_goes_on(server);
            kill(viewer->pid, SIGSTOP);
            assert_goes_on(server);
            kill(viewer->pid, SIGCONT);
        }
        target_finish(viewer, SIGKILL);
        assert_goes_on(server);
        WAIT_UNTIL(run("grep -q '^State:.[RSD]' /proc/%ld/status", tracer).status != 0);
    }
    assert_unharmed(server);
}
