/* diff --fail-above, on runs that hung, were killed or are incomplete. */
#include "support/outputs.h"

SUITE(gate);

#define WORK "20* begin d request, end d;"

/* These make NAME.db and NAME.json. */
static void save_command(const char *name, const char *commands)
{
    run("itt-top record -d 50ms -o %s.db -- script '%s'", name, commands);
    run_ok("itt-top report -f json -o %s.json %s.db", name, name);
}

static void save_running(const char *name, const char *commands)
{
    struct target *const script = script_start(commands);
    run_ok("itt-top record --whole-life -o %s.db --duration 10ms -d 10ms -p %d && "
           "itt-top report -f json -o %s.json -p %d",
           name, script->pid, name, script->pid);
    target_finish(script, 0);
}

/* A command that sleeps until a task is overdue, by the figures that an old run really has. */
static const char *sleep_past(const char *old)
{
    json_t *const process = only_process(parse(run_ok("cat %s.json", old)));
    return text("sleep %d;", (int)(600 + 2 * number(process, "elapsed_ns") / 1000000));
}

/* The metric is the count, which no load on the machine changes. */
static const char *gate_on(const char *files, int status, const char *code)
{
    const struct result result =
        run("itt-top diff -f json --metric count --fail-above 10 %s", files);
    cr_assert(result.status == status, "status %d from %s\n%s%s", result.status, files, result.out,
              result.err);
    json_t *const diff = parse(result.out);
    assert_is(number(diff, "regressed"), 0);
    if (!code) {
        assert_is(length(diff, "warnings"), 0);
        return NULL;
    }
    json_t *const warnings = matching(diff, "warnings", "code", code);
    cr_assert(json_array_size(warnings), "no %s in %s", code, result.out);
    return string(json_array_get(warnings, 0), "message");
}

static const char *gate(const char *old, const char *new, int status, const char *code)
{
    gate_on(text("%s.db %s.db", old, new), status, code);
    return gate_on(text("%s.json %s.json", old, new), status, code);
}

Test(gate, a_hang_is_a_regression)
{
    save_command("good", WORK);
    /* The last begin proves how long the process lived, even if the recorder polls late. */
    save_command("hung", text(WORK "begin d request; %s begin d last; kill", sleep_past("good")));
    assert_has(gate("good", "hung", 3, "hung_run"), "hung.json: It hung with request open for");
    assert_has(gate("good", "hung", 3, "killed_run"), "was killed");
    assert_has(run_ok("itt-top diff good.db hung.db"), "Warning: hung.db: It hung");

    run_ok("mkdir runs; cp good.* hung.json runs");
    gate_on("good.db runs", 3, "hung_run");
    gate("hung", "hung", 1, "killed_run");
    gate("hung", "good", 1, "killed_run");
}

Test(gate, a_crash_does_not_pass)
{
    save_command("good", WORK);
    save_command("inside", WORK "begin d cleanup; kill");
    save_command("between", WORK "kill");
    assert_has(gate("good", "inside", 1, "killed_run"), "with cleanup open");
    gate("good", "between", 1, "killed_run");
    assert_fails(run("itt-top diff --metric count --fail-above 10 good.db between.db"), 1,
                 "cannot rule out a regression: between.db: Process ");
}

Test(gate, a_program_that_always_leaves_without_exit_handlers_passes)
{
    save_command("plain", WORK "exit 256");
    gate("plain", "plain", 0, NULL);
    save_command("workers", WORK "fork; begin d job; exit 256");
    gate("workers", "workers", 0, NULL);
    save_command("crashed", WORK "fork; begin d other; kill");
    gate("workers", "crashed", 1, "killed_run");
}

Test(gate, a_running_service_passes_unless_a_task_is_overdue)
{
    save_running("short", "@1 begin d loop;" WORK);
    save_running("longer", text("@1 begin d loop; %s" WORK, sleep_past("short")));
    save_running("hung", text("@1 begin d loop;" WORK "begin d request; %s", sleep_past("short")));
    gate_on("short.json longer.json", 0, NULL);
    gate_on("short.json hung.json", 3, "hung_run");
    gate_on("short.json hung.db", 3, "hung_run");
    gate_on("hung.json hung.json", 0, NULL);
}

Test(gate, a_hang_outside_any_task_is_a_regression)
{
    save_command("good", WORK);
    save_running("hung", text(WORK "%s", sleep_past("good")));
    assert_has(gate_on("good.db hung.json", 3, "hung_run"), "still running");
}

Test(gate, a_task_may_vanish_only_from_a_parent_that_is_judged)
{
    save_command("all", "20* begin d request, begin d query, end d, end d; 20* marker d save");
    save_command("cached", WORK "20* marker d save");
    save_command("gave_up", WORK);
    gate("all", "cached", 0, NULL);
    assert_has(gate("all", "gave_up", 1, "vanished_task"), "save ran 20 times");
    gate_on("--task '!save' all.db gave_up.db", 0, NULL);
}

Test(gate, lost_tasks_on_either_side_do_not_pass)
{
    save_command("good", WORK);
    save_command("lossy", WORK "open d request 0");
    assert_has(gate("good", "lossy", 1, "incomplete_run"), "1 task was dropped");
    gate("lossy", "good", 1, "incomplete_run");

    run_ok("sed 's/\"losses\"/\"unknown\"/' lossy.json > released.json");
    assert_has(gate_on("good.db released.json", 1, "incomplete_run"), "null id");
}
