/* `report --stacks` names the function in which a task's time was planted. */
#include <signal.h>

#include "stacks/support.h"
#include "support/outputs.h"

SUITE(causes);

#define FOUR_CAUSES "compute rest fetch contend"

static json_t *sample(const char *wrapper, const char *scenes)
{
    return parse(run_ok("%s itt-top report --stacks -f json -- ./causes %s", wrapper, scenes));
}

static void assert_running_named(json_t *document)
{
    json_t *const compute = row(document, "compute");
    assert_mostly(compute, "running", ";_start;*;main;compute;crunch;*");
    cr_assert_gt(stack_ms(compute, "running", "*;crunch;inlined_sum;"), 100);
    /* A page fault can block it, and a sample stands for 10 ms. */
    assert_between(stack_ms(compute, "blocked", "*"), 0,
                   number(compute, "blocked_ns") / 1000000 + 20);
}

static void assert_blocked_named(json_t *document)
{
    assert_mostly(row(document, "rest"), "blocked", ";_start;*;main;rest;nap;usleep;*");
    assert_mostly(row(document, "fetch"), "blocked", ";_start;*;main;fetch;load_page;*read;*");
    assert_mostly(row(document, "look_up"), "blocked", "*;look_up;lock_table;*pthread_mutex_lock*");
    assert_between(stack_ms(row(document, "rest"), "blocked", "*"), 200,
                   number(row(document, "rest"), "total_ns") / 1000000 + 30);
}

static void check_four_causes(const char *flags, const char *wrapper)
{
    build("causes", flags);
    json_t *const document = sample(wrapper, FOUR_CAUSES);
    assert_running_named(document);
    assert_blocked_named(document);
    cr_assert_str_eq(problem_of(document, "stacks_refused"), "");
}

Test(causes, without_frame_pointers)
{
    check_four_causes("-fomit-frame-pointer", "");
}

Test(causes, with_frame_pointers)
{
    check_four_causes("-fno-omit-frame-pointer", "");
}

Test(causes, without_optimisation_or_a_movable_address)
{
    check_four_causes("-O0 -no-pie", "");
}

Test(causes, as_a_user_who_is_not_root)
{
    check_four_causes("", as_plain_user());
}

Test(causes, a_function_comes_with_its_file_and_line)
{
    build("causes", "");
    const char *const line =
        run_ok("grep -n -m1 'SPIN(LONG)' " PROGRAMS "causes.c | cut -d: -f1 | tr -d '\\n'");
    cr_assert(count_matching(row(sample("", "compute"), "compute"), "stacks", "place",
                             text("causes.c:%s", line)));
}

Test(causes, the_functions_inside_libc_stay_and_have_the_module_for_their_place)
{
    build("causes", "");
    json_t *const rest = row(sample("", "rest"), "rest");
    assert_mostly(rest, "blocked", "*;nap;usleep;*nanosleep;");
    cr_assert(count_matching(rest, "stacks", "place", "libc.so.6"));
}

Test(causes, without_perf_blocked_stacks_still_come)
{
    build("causes", "");
    build("refuse", "");
    json_t *const document = sample("./refuse perf", FOUR_CAUSES);
    assert_blocked_named(document);
    assert_mostly(row(document, "compute"), "running", ";\\[no stack];");
    assert_has(problem_of(document, "stacks_refused"), "perf_event_open");
    assert_has(problem_of(document, "stacks_refused"), "--cap-add PERFMON");
}

Test(causes, without_perf_a_late_viewer_gives_each_tick_to_the_task_of_its_time)
{
    build("refuse", "");
    struct target *const target = script_start("begin d first");
    struct target *const recorder =
        target_start("./refuse perf itt-top record --stacks -d 20ms -o r.db -p %d", target->pid);
    await_fresh_moment("r.db");
    kill(recorder->pid, SIGSTOP);
    script_do(target, "sleep 400; end d; begin d second");
    kill(recorder->pid, SIGCONT);
    await_fresh_moment("r.db");
    target_finish(recorder, SIGTERM);

    json_t *const document = report("r.db");
    cr_assert_geq(stack_ms(row(document, "first"), "blocked", "*"), 350);
    assert_between(stack_ms(row(document, "second"), NULL, "*"), 0,
                   number(row(document, "second"), "total_ns") / 1000000 + 30);
}

Test(causes, without_ptrace_access_running_stacks_still_come)
{
    build("causes", "");
    build("refuse", "");
    json_t *const document = sample("./refuse reading", "compute read_clock rest");
    assert_running_named(document);
    assert_mostly(row(document, "read_clock"), "running", ";_start;*;main;read_clock;*");
    assert_is(stack_ms(row(document, "read_clock"), NULL, "*unreadable*"), 0);
    assert_mostly(row(document, "rest"), "blocked", ";\\[no stack];");
    assert_has(problem_of(document, "stacks_refused"), "Blocked threads have no stacks");
}

Test(causes, a_process_that_may_not_be_read_has_its_states_and_one_warning)
{
    build("causes", "");
    /* A program that its user may not read is not dumpable from its start. */
    run_ok("chmod 111 causes");
    json_t *const document = sample(as_plain_user(), "compute rest");
    assert_mostly(row(document, "compute"), "running", ";\\[no stack];");
    assert_mostly(row(document, "rest"), "blocked", ";\\[no stack];");
    assert_has(problem_of(document, "stacks_refused"), "perf_event_open was refused");
    assert_has(problem_of(document, "stacks_refused"), "is not dumpable, so use sudo");
}

Test(causes, a_viewer_in_a_time_namespace_finds_the_right_tasks)
{
    require(run("unshare -rT --monotonic 1 -f true").status == 0, "time namespaces");
    check_four_causes("", "unshare -rT --monotonic 86400 -f");
}

Test(causes, short_tasks_get_their_own_functions_and_never_their_neighbours)
{
    build("causes", "");
    json_t *const document = sample("", "take_turns");
    cr_assert_gt(stack_ms(row(document, "left"), "running", "*;spin_left;"), 50);
    cr_assert_gt(stack_ms(row(document, "right"), "running", "*;spin_right;"), 50);
    assert_is(stack_ms(row(document, "left"), NULL, "*;spin_right;"), 0);
    assert_is(stack_ms(row(document, "right"), NULL, "*;spin_left;"), 0);
}

Test(causes, a_flood_goes_to_the_enclosing_task_and_says_so)
{
    build("causes", "");
    json_t *const document = sample("", "flood");
    json_t *const flood = row(document, "flood");
    cr_assert_gt(stack_ms(flood, "running", ";\\[in or between short tasks];*;flood;*"), 50);
    cr_assert_gt(stack_ms(flood, "running", "*") +
                     stack_ms(row(document, "flood/tiny"), "running", "*"),
                 200);
}

Test(causes, a_task_with_no_children_is_not_marked_uncertain_by_a_later_flood)
{
    build("causes", "");
    json_t *const work = row(sample("", "work_then_flood"), "work");
    cr_assert_gt(stack_ms(work, "running", "*"), 50);
    assert_is(stack_ms(work, NULL, "*short tasks*"), 0);
}

Test(causes, a_sleep_that_was_not_seen_takes_no_other_sleeps_stack)
{
    build("causes", "");
    json_t *const task = row(sample(as_plain_user(), "two_naps"), "two_naps");
    const int64_t longer_ms = strtol(run_ok("cat longer_ms"), NULL, 10);
    assert_between(stack_ms(task, "blocked", "*;nap_longer;*"), 0, longer_ms + 250);
    const int64_t total_ms = number(task, "total_ns") / 1000000;
    assert_between(stack_ms(task, NULL, "*"), total_ms - 200, total_ms + 200);
    assert_is(stack_ms(task, "blocked", ";\\[no stack];"), 0);
}

static void check_short_lived(const char *scene, const char *path)
{
    build("causes", "");
    json_t *const document = sample(as_plain_user(), scene);
    cr_assert_gt(stack_ms(row(document, path), "running", "*;serve;*"), 100);
    cr_assert_str_eq(problem_of(document, "stacks_refused"), "");
}

Test(causes, threads_that_live_for_less_than_a_period_get_samples)
{
    check_short_lived("short_threads", "serve");
}

Test(causes, processes_that_live_for_less_than_a_period_get_samples)
{
    check_short_lived("short_children", "serve");
}

Test(causes, a_thread_that_switches_very_often_is_polled_and_keeps_its_time)
{
    build("causes", "");
    json_t *const document = sample("", "ping_pong");
    json_t *const task = row(document, "ping_pong");
    const int64_t total_ms = number(task, "total_ns") / 1000000;
    assert_has(problem_of(document, "stacks_reduced"), "switch very often");
    assert_between(stack_ms(task, "running", "*"), 4 * 200, 4 * 450);
    assert_between(stack_ms(task, NULL, "*"), total_ms * 3 / 4, total_ms * 5 / 4);
}

Test(causes, threads_that_yield_to_each_other_are_ready_in_their_own_function)
{
    build("causes", "");
    json_t *const task = row(sample("", "yield_in_turns"), "give_way");
    cr_assert_gt(2 * stack_ms(task, "ready", "*;give_way;*"), stack_ms(task, "ready", "*"));
}

Test(causes, page_faults_have_their_function_where_the_kernel_may_not_be_sampled)
{
    build("causes", "");
    json_t *const task = row(sample(as_plain_user(), "touch_pages"), "touch_pages");
    cr_assert_gt(stack_ms(task, "running", "*;main;touch_pages;"), 200);
}

static int64_t ms_held_by(json_t *task, const char *holder)
{
    int64_t ns = 0;
    for (size_t i = 0; i < length(task, "stacks"); i++) {
        json_t *const stack = element(task, "stacks", i);
        const char *const name = json_string_value(json_object_get(stack, "holder"));
        ns += name && strstr(name, holder) ? number(stack, "ns") : 0;
    }
    return ns / 1000000;
}

Test(causes, a_holder_has_its_name_and_present_task_even_if_it_is_new_or_unmarked)
{
    build("causes", "");
    json_t *const task = row(sample("", "rest meet_holders"), "look_up");
    cr_assert_gt(ms_held_by(task, "silent, in no task"), 150);
    cr_assert_gt(ms_held_by(task, "keeper, in refill"), 150);
    cr_assert_gt(ms_held_by(task, "keeper, in check"), 150);
}

Test(causes, a_rival_on_the_same_core_shows_as_ready_in_the_starved_function)
{
    build("causes", "");
    build("refuse", "");
    assert_mostly(row(sample("", "starve"), "starve"), "ready", "*;starve;crunch;*");
    assert_mostly(row(sample("./refuse perf", "starve"), "starve"), "ready", ";\\[no stack];");
}

Test(causes, time_in_the_kernel_is_not_lost_where_it_may_not_be_sampled)
{
    build("causes", "");
    json_t *const task = row(sample(as_plain_user(), "copy_zeros"), "copy_zeros");
    const bool may_sample = run("test $(sysctl -n kernel.perf_event_paranoid) -lt 2").status == 0;
    assert_mostly(task, "running", may_sample ? "*;copy_zeros;syscall;" : ";\\[in the kernel];");
}

Test(causes, a_deep_stack_is_cut_and_says_so)
{
    build("causes", "");
    json_t *const document = sample("", "deep");
    assert_mostly(row(document, "deep"), "running", ";\\[stack cut];descend;*;descend;crunch;*");
    assert_mostly(row(document, "deep"), "blocked", ";\\[stack cut];descend;*;descend;nap;*");
    cr_assert(count_matching(document, "warnings", "code", "stacks_cut"));
}

Test(causes, pages_of_a_stack_that_were_never_touched_hide_no_callers)
{
    build("causes", "-fno-stack-clash-protection");
    cr_assert_gt(stack_ms(row(sample("", "large_buffer"), "use_fresh_stack"), "running",
                          "*;use_fresh_stack;with_untouched_buffer;crunch;*"),
                 300);
}

Test(causes, a_library_that_is_opened_later_is_followed)
{
    build("causes", "");
    run_ok("cc -O2 -shared -fPIC -o late.so " PROGRAMS "late.c");
    assert_mostly(row(sample("", "use_plugin"), "use_plugin"), "running",
                  ";_start;*;use_plugin;late_work;");
}

static void check_perf_map(const char *wrapper)
{
    build("causes", "");
    json_t *const document = report("--stacks -- %s ./causes run_generated", wrapper);
    assert_mostly(row(document, "run_generated"), "running", ";_start;*;main;*jit \"\\\\xff\";");
}

Test(causes, generated_code_is_named_by_its_perf_map_and_has_callers)
{
    check_perf_map("");
}

Test(causes, a_perf_map_is_found_in_a_container)
{
    require(run("unshare -rpmf true").status == 0, "namespaces");
    /* The new /tmp hides the paths of the program, and perhaps of the collector. */
    check_perf_map("unshare -rpmf sh -c 'exec 7<\"$INTEL_LIBITTNOTIFY64\" && "
                   "mount -t tmpfs none /tmp && INTEL_LIBITTNOTIFY64=/dev/fd/7 exec \"$@\"' -");
}

Test(causes, announced_code_has_the_name_that_it_had_at_the_time)
{
    build("causes", "");
    json_t *const task = row(sample("", "run_announced"), "run_announced");
    assert_between(stack_ms(task, "running", "*;run_announced;run_code;first_kernel;"), 150, 450);
    assert_between(stack_ms(task, "running", "*;run_announced;run_code;second_kernel;"), 150, 450);
}

Test(causes, a_thread_that_runs_takes_locked_memory_from_those_that_sleep)
{
    build("causes", "");
    /* All of a user's processes share what perf may lock, so this test has a user of its own. */
    const char *const user =
        *as_plain_user()
            ? "setpriv --reuid=65533 --clear-groups --regid=65533 env PATH=\"$PWD/bin:$PATH\""
            : "";
    json_t *const document = sample(text("ulimit -l 0; %s", user), "many_idle_threads");
    assert_between(stack_ms(row(document, "idle"), "blocked", "*;stay_idle;*pause;"), 100 * 1500,
                   number(row(document, "idle"), "total_ns") / 1000000 + 2000);
    assert_mostly(row(document, "late"), "running", "*;work_late;crunch;*");
}

Test(causes, a_recording_keeps_the_names_when_the_program_is_gone)
{
    build("causes", "");
    run_ok("itt-top record --stacks=200 -o r.db -- ./causes compute && rm causes");
    assert_running_named(report("r.db"));
}
