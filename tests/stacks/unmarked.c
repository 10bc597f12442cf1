/* Threads and processes that have made no ITT call. */
#include <signal.h>

#include "stacks/support.h"
#include "support/outputs.h"

SUITE(unmarked);

static json_t *sample(const char *command)
{
    build("unmarked", "");
    return parse(run_ok("%s itt-top report --stacks -f json -- %s", as_plain_user(), command));
}

static bool is_instrumented(json_t *process)
{
    return json_is_true(json_object_get(process, "instrumented"));
}

static int64_t outside_ms(json_t *owner, const char *glob)
{
    return stack_ms(json_object_get(owner, "outside"), "running", glob);
}

static void assert_crunched(json_t *process)
{
    json_t *const cruncher = thread_named(process, "cruncher");
    assert_between(outside_ms(cruncher, "*;run_cruncher;crunch;*"), 150, 400);
    assert_between(number(cruncher, "cpu_ns") / 1000000, 150, 400);
}

Test(unmarked, a_command_has_its_threads_and_keeps_its_status)
{
    json_t *const process = only_process(sample("./unmarked crunch"));
    cr_assert_not(is_instrumented(process));
    cr_assert_str_eq(string(process, "state"), "exited");
    assert_is(length(process, "threads"), 2);
    assert_crunched(process);
    assert_is(run("itt-top report --stacks -- sh -c 'exit 7'").status, 7);
    assert_is(run("itt-top report --stacks -- true").status, 0);
    assert_is(run("itt-top report -- ./unmarked crunch").status, 125);
}

Test(unmarked, a_thread_beside_marked_ones_is_listed_only_with_stacks)
{
    json_t *const process = only_process(sample("./unmarked beside_marks"));
    cr_assert(is_instrumented(process));
    assert_is(length(process, "threads"), 2);
    assert_crunched(process);
    assert_is(length(only_process(report("-- ./unmarked beside_marks")), "threads"), 1);
}

Test(unmarked, children_mix_with_marked_processes_in_every_format)
{
    build("unmarked", "");
    run_ok("itt-top record --stacks -o r.db -- "
           "sh -c './unmarked crunch & ./unmarked beside_marks; wait'");
    json_t *const document = report("r.db");
    assert_is(length(document, "processes"), 3);
    int instrumented = 0;
    for (size_t i = 0; i < 3; i++) {
        json_t *const process = element(document, "processes", i);
        instrumented += is_instrumented(process);
        if (strcmp(string(process, "name"), "sh") != 0)
            assert_crunched(process);
    }
    assert_is(instrumented, 1);
    assert_has(run_ok("itt-top report -f folded r.db"), "run_cruncher;crunch");
    run_ok("itt-top report -f pprof -o p.gz r.db && zcat p.gz | grep -aq run_cruncher");
}

Test(unmarked, a_process_stays_one_through_exec_and_its_first_call)
{
    build("unmarked", "");
    struct target *const target = target_start(
        "itt-top exec sh -c 'echo waiting; read line; exec env ITT_TOP_LABEL=x ./unmarked late'");
    target_read_line(target);
    struct target *const recorder =
        target_start("itt-top record --stacks -d 20ms -o r.db -p %d", target->pid);
    for (int step = 0; step < 3; step++) {
        await_fresh_moment("r.db");
        fputs("\n", target->in);
        fflush(target->in);
        target_read_line(target);
    }
    await_fresh_moment("r.db");
    target_finish(target, 0);
    assert_is(target_finish(recorder, 0), 0);

    json_t *const process = only_process(report("--whole-life r.db"));
    cr_assert(is_instrumented(process));
    cr_assert_str_eq(string(process, "name"), "unmarked");
    cr_assert_str_eq(string(process, "label"), "x");
    assert_is(length(process, "threads"), 2);
    json_t *const thread = thread_named(process, "latecomer");
    assert_is(count_of(thread, "work"), 1);
    cr_assert_gt(outside_ms(thread, "*;before_marks;*"), 50);
    cr_assert_gt(stack_ms(row(thread, "work"), "running", "*;after_marks;*"), 50);
    assert_between(number(thread, "cpu_ns") / 1000000, 400, 600);
}

Test(unmarked, the_program_that_a_marked_process_runs_next_is_sampled)
{
    json_t *const document = sample("./unmarked marks_then_exec");
    assert_is(length(document, "processes"), 2);
    assert_is(count_of(element(document, "processes", 0), "work"), 1);
    cr_assert_not(is_instrumented(element(document, "processes", 1)));
    assert_crunched(element(document, "processes", 1));
}

Test(unmarked, brief_threads_get_samples_and_only_the_last_stay_listed)
{
    json_t *const process = only_process(sample("./unmarked brief_threads"));
    cr_assert_gt(outside_ms(process, "*;run_briefly;*"), 50);
    assert_between(length(process, "threads"), 2, 70);
}

Test(unmarked, a_running_process_needs_no_collector)
{
    build("unmarked", "");
    struct target *const target = target_start("%s ./unmarked late", as_plain_user());
    target_read_line(target);
    json_t *const process = only_process(parse(
        run_ok("%s itt-top report --stacks -d 300ms -f json -p %d", as_plain_user(), target->pid)));
    cr_assert_gt(stack_ms(json_object_get(process, "outside"), "blocked", "*;await_line;*"), 200);
    cr_assert_neq(run("itt-top report -p %d", target->pid).status, 0);
}

/* The bounds allow for probes that each stand for several samples. */
Test(unmarked, a_thread_that_switches_often_has_true_shares)
{
    json_t *const process = only_process(sample("sh -c 'exec ./unmarked converse >larger_ms'"));
    const int64_t larger_ms = strtol(run_ok("cat larger_ms"), NULL, 10);
    assert_between(outside_ms(process, "*;larger_part;*"), larger_ms - 600, larger_ms + 600);
    cr_assert_gt(outside_ms(process, "*;larger_part;*"), outside_ms(process, "*;smaller_part;*"));
}

Test(unmarked, a_process_is_found_after_its_main_thread_has_ended)
{
    build("unmarked", "");
    struct target *const target = target_start("./unmarked main_ends");
    target_read_line(target);
    json_t *const process =
        only_process(parse(run_ok("itt-top report --stacks -d 300ms -f json -p %d", target->pid)));
    cr_assert_gt(stack_ms(json_object_get(process, "outside"), "blocked", "*;outlive_main;*"), 0);
}
