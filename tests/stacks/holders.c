/* A single report of a process tells what its threads wait for, and who holds their mutexes. */
#include "stacks/support.h"
#include "support/outputs.h"

SUITE(holders);

enum { WAITERS = 10 };

static const char *const mutexes[] = {"plain",      "recursive", "checking", "adaptive",
                                      "inheriting", "robust",    "timed"};
static const char *const others[] = {"condition", "semaphore", "lookalike"};

static struct target *start_waits(const char *wrapper, const char *arguments)
{
    build("waits", "");
    struct target *const target = target_start("%s ./waits %s", wrapper, arguments);
    target_read_line(target);
    return target;
}

static json_t *waiting_of(json_t *process, const char *thread)
{
    return json_object_get(thread_named(process, thread), "waiting");
}

static size_t count_in_call(json_t *process, const char *call)
{
    size_t count = 0;
    for (size_t i = 0; i < length(process, "threads"); i++) {
        json_t *const waiting = json_object_get(element(process, "threads", i), "waiting");
        count += json_is_object(waiting) && strcmp(string(waiting, "call"), call) == 0;
    }
    return count;
}

static json_t *report_when_all_wait(const char *wrapper, const char *options, pid_t pid,
                                    size_t count)
{
    const char *const line = text("%s itt-top report -f json %s -p %d", wrapper, options, pid);
    json_t *process;
    WAIT_UNTIL(count_in_call(process = only_process(parse(run_ok("%s", line))), "futex") == count &&
               count_in_call(process, "read") == 1);
    return only_process(parse(run_ok("%s", line)));
}

static void assert_holders(json_t *process)
{
    const int64_t holder = number(thread_named(process, "main"), "tid");
    for (size_t i = 0; i < COUNT_OF(mutexes); i++)
        cr_assert_eq(
            json_integer_value(json_object_get(waiting_of(process, mutexes[i]), "holder_tid")),
            holder, "%s", mutexes[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        cr_assert(json_is_null(json_object_get(waiting_of(process, others[i]), "holder_tid")), "%s",
                  others[i]);
    cr_assert_str_eq(string(waiting_of(process, "main"), "call"), "read");
    cr_assert(json_is_null(waiting_of(process, "busy")));
    assert_is(warning_count(process, "deadlock"), 0);
}

Test(holders, every_kind_of_mutex_has_its_holder_and_no_other_futex_has)
{
    const char *const user = as_plain_user();
    const pid_t pid = start_waits(text("%s itt-top exec", user), "")->pid;
    assert_holders(report_when_all_wait(user, "", pid, WAITERS));
}

static const char *stack_now(json_t *process, const char *thread)
{
    return joined(json_object_get(thread_named(process, thread), "stack"));
}

Test(holders, a_single_report_has_the_stack_of_each_thread)
{
    const pid_t pid = start_waits("itt-top exec", "")->pid;
    json_t *const process = report_when_all_wait("", "--stacks", pid, WAITERS);
    assert_has(stack_now(process, "plain"), ";wait_for_lock;");
    assert_has(stack_now(process, "main"), ";main;stay_until_end_of_input;");
    assert_has(stack_now(process, "busy"), ";keep_busy;");
}

Test(holders, holders_and_stacks_come_from_another_pid_namespace)
{
    require(run("unshare -rpf true").status == 0, "namespaces");
    const pid_t parent = start_waits("itt-top exec unshare -rpf --kill-child", "")->pid;
    const long pid = strtol(run_ok("cat /proc/%d/task/%d/children", parent, parent), NULL, 10);
    json_t *const process = report_when_all_wait("", "--stacks", (pid_t)pid, WAITERS);
    assert_holders(process);
    assert_has(stack_now(process, "plain"), ";wait_for_lock;");
    assert_has(stack_now(process, "busy"), ";keep_busy;");
}

Test(holders, holders_come_without_perf)
{
    build("refuse", "");
    const pid_t pid = start_waits("itt-top exec", "")->pid;
    assert_holders(report_when_all_wait("./refuse perf", "--stacks", pid, WAITERS));
}

Test(holders, a_plain_report_shows_a_deadlock_that_has_no_marks)
{
    const pid_t pid = start_waits("itt-top exec", "deadlock")->pid;
    json_t *const process = report_when_all_wait("", "", pid, 2);
    cr_assert_gt(warning_count(process, "deadlock"), 0);
    assert_is(number(waiting_of(process, "plain"), "holder_tid"),
              number(thread_named(process, "recursive"), "tid"));
    assert_is(number(waiting_of(process, "recursive"), "holder_tid"),
              number(thread_named(process, "plain"), "tid"));
}

static void assert_refusal(const char *wrapper, pid_t pid, const char *advice)
{
    const char *const line = text("%s itt-top report -f json -p %d", wrapper, pid);
    WAIT_UNTIL(strstr(problem_of(parse(run_ok("%s", line)), "holders_refused"), advice));
}

Test(holders, a_process_that_refuses_ptrace_access_is_not_taken_for_healthy)
{
    const char *const user = as_plain_user();
    assert_refusal(user, start_waits(text("%s itt-top exec", user), "hidden")->pid, "not dumpable");
}

/*
 * The kernel may have no Yama. So the viewer is shown a setting of the test's own, and a target in
 * another group, which the kernel refuses with the same error.
 */
Test(holders, a_refusal_under_yama_names_the_option_that_lifts_it)
{
    require(run("unshare -m true").status == 0, "permission to make namespaces");
    const char *const user = as_plain_user();
    run_ok("mkdir -p kernel/yama kernel/random && echo 1 >kernel/yama/ptrace_scope && "
           "cat /proc/sys/kernel/random/boot_id >kernel/random/boot_id");
    const struct target *const target = start_waits(
        "setpriv --reuid=65534 --regid=65533 --clear-groups bin/itt-top exec", "deadlock");
    assert_refusal(
        text("unshare -m sh -c 'mount --bind kernel /proc/sys/kernel && exec \"$@\"' - %s", user),
        target->pid, "`itt-top exec --allow-ptrace`");
}

Test(holders, a_filter_that_hides_the_holders_is_named)
{
    build("refuse", "");
    assert_refusal("./refuse reading", start_waits("itt-top exec", "deadlock")->pid, "seccomp");
}
