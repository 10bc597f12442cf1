/* Which commands wake a collector, when it returns to standby, and how standby time is counted. */
#include <signal.h>

#include "segment/ticks.h"
#include "standby/common.h"

SUITE(viewers);

enum { MS = 1000000 };

#define TASK "begin d task; end d"

static int64_t now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static int64_t covered_ns(json_t *process)
{
    return number(process, "elapsed_ns") - number(process, "standby_ns");
}

Test(viewers, list_doctor_and_clean_wake_nothing)
{
    struct target *const target = standby_script("script", "begin d first; end d");
    fputs("1000000* begin d task, end d, sleep 1\n", target->in);
    fflush(target->in);
    for (int i = 0; i < 5; i++) {
        assert_has(run_ok("itt-top doctor %d", target->pid), "is in standby");
        run_ok("itt-top doctor; itt-top clean");
    }
    cr_assert(is_listed(LISTED_STATE, "standby"));
    cr_assert(is_listed(LISTED_TASKS, "0"));

    /* A single report collects for one delay. */
    const int64_t start_ns = now_ns();
    json_t *const process = only_process(report("-d 0.5"));
    cr_assert(count_of(process, "task") > 0);
    cr_assert_str_eq(string(process, "collection"), "on");
    assert_between(covered_ns(process), 400 * MS, now_ns() - start_ns + 50LL * MS);
    cr_assert_leq(covered_ns(process), 5000LL * MS);

    run_ok("itt-top record --whole-life -o r.db -d 0.1 --duration 0.3");
    cr_assert(count_of(report("r.db"), "task") > count_of(process, "task"));
    target_finish(target, SIGKILL);
}

Test(viewers, it_stays_awake_until_the_last_is_killed)
{
    struct target *const target = standby_script("script", TASK);
    struct target *const first = viewer_start("");
    struct target *const second = target_start("itt-top report --follow -d 0.1 -f json");
    /* A viewer has attached by the time that it writes. */
    target_read_line(second);
    target_finish(first, SIGKILL);
    script_do(target, "3* sleep 30, begin d task, end d");
    viewer_finish(second, SIGKILL);
    script_do(target, TASK);
    cr_assert(is_listed(LISTED_TASKS, "3"));
}

Test(viewers, a_stopped_viewer_does_not_count_until_it_continues)
{
    struct target *const target = standby_script("script", TASK);
    struct target *const stopped = viewer_start("");
    kill(stopped->pid, SIGSTOP);
    WAIT_UNTIL(is_listed(LISTED_STATE, "standby"));
    script_do(target, TASK);

    struct target *const successor = viewer_start("");
    script_do(target, TASK);
    viewer_finish(successor, SIGINT);
    script_do(target, TASK);

    kill(stopped->pid, SIGCONT);
    WAIT_UNTIL(is_listed(LISTED_STATE, "alive"));
    script_do(target, TASK);
    viewer_finish(stopped, SIGTERM);
    cr_assert(is_listed(LISTED_TASKS, "2"));
}

Test(viewers, idle_time_is_standby_unless_it_is_watched)
{
    struct target *const target = standby_script("script", TASK "; sleep 400");
    const int64_t first_ns = now_ns();
    struct target *viewer = viewer_start("");
    script_do(target, TASK "; sleep 300; " TASK);
    target_finish(viewer, SIGKILL);
    int64_t watched_ns = now_ns() - first_ns;

    /* The process makes no call between the two viewers, and so sees neither come nor go. */
    script_do(target, "sleep 1000");
    cr_assert(is_listed(LISTED_STATE, "standby"));
    const int64_t second_ns = now_ns();
    viewer = viewer_start("");
    script_do(target, TASK);
    target_finish(viewer, SIGKILL);
    watched_ns += now_ns() - second_ns;
    script_do(target, "sleep 400");

    const int64_t third_ns = now_ns();
    json_t *const process = whole_life();
    assert_between(covered_ns(process), 350 * MS, watched_ns + now_ns() - third_ns + 50LL * MS);
    assert_is(count_of(process, "task"), 3);
}
