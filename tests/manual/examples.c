/* The examples in the README and the manual, taken from those files and run as they stand. */
#include "manual/manual.h"
#include "support/report.h"

SUITE(examples);

static const char *run_commands(const char *page)
{
    write_file("commands.sh", example(page, "commands"));
    return run_ok("sh -e commands.sh");
}

static void install_and_write(const char *page, const char *program)
{
    skip_under_sanitizers();
    use_installed();
    write_file(program, example(page, program));
}

Test(examples, every_command_in_the_manual_is_marked_to_be_run)
{
    cr_assert_str_empty(
        run_ok("awk '/^.EX/ { marked = last ~ /example: (commands|outlier|deadlock)$/ } "
               "/^[$] / && !marked; { last = $0 }' \"$SOURCE\"/man/*"));
}

Test(examples, the_readme_program_is_profiled)
{
    install_and_write("README.md", "app.c");
    const char *const out = run_commands("README.md");
    assert_has(out, "step  [app]");
    assert_has(out, "\n{");
    assert_is(count_of(parse(strstr(out, "\n{")), "step"), 300);
}

Test(examples, the_api_example_gives_what_it_says)
{
    install_and_write("man/ittnotify.3", "device.c");
    json_t *const document = parse(run_commands("man/ittnotify.3"));
    assert_is(number(row(document, "kernel"), "total_ns"), 250000000);
    cr_assert_str_eq(string(json_object_get(row(document, "job"), "slowest"), "metadata"),
                     "file=cat.png");
}

Test(examples, recording_and_comparing)
{
    const char *const out = run_commands("man/itt-top.1");
    assert_has(out, "\ngzip (");
    assert_has(out, "query  [db]");
    assert_has(out, "p50, 1 old run and 1 new run");
    assert_has(out, "ok: the collector is");
    assert_has(run_ok("cat trace.json"), "\"name\":\"request\"");
}

Test(examples, formats)
{
    assert_is(number(parse(run_commands("man/itt-top-report.5")), "regressed"), 0);
    assert_has(run_ok("cat windows.csv"), "\"request > query\"");
    assert_has(run_ok("cat demo.folded"), "request;query ");
    assert_has(run_ok("cat demo.prom"), "task=\"request\"");
}

Test(examples, queries)
{
    require_program("sqlite3");
    run_commands("man/itt-top-recording.5");
    const char *const *const answers = lines_of(run_ok("sed 1d commands.sh | sh -e"), 10);
    assert_has(text("%s %s %s", answers[0], answers[1], answers[2]), "request|");
    assert_has(answers[5], ", user ");
    assert_has(answers[8], ":");
    size_t last = 0;
    while (answers[last + 1])
        last++;
    cr_assert_eq(strspn(answers[last], "0123456789"), strlen(answers[last]));
}

Test(examples, the_outlier_leads_to_the_janitor)
{
    terminal_start(example("man/itt-top.1", "outlier"));
    terminal_await("▾ query .* ~[1-9][0-9][0-9]ms");
    terminal_type("/query");
    terminal_press("Enter");
    terminal_await("─ query ─ request");
    terminal_press("s");
    terminal_await("^.janitor .*compact table");
    terminal_await("began .* on worker-");
    terminal_press("Escape");
    terminal_await("TOTAL%");
    terminal_press("q");
    WAIT_UNTIL(!*terminal_screen());
}

Test(examples, a_slow_row_leads_to_its_function_and_its_tenant)
{
    terminal_start(example("man/itt-top.1", "outlier"));
    terminal_await("compress");
    terminal_type("/render");
    terminal_press("Enter");
    terminal_await("─ render ─ request");
    terminal_press("y");
    terminal_await("find_matches compress.c:");
    terminal_press("Escape");
    terminal_await("TOTAL%");
    terminal_press("Home");
    terminal_press("b");
    terminal_await("─ globex ");
    terminal_press("q");
    WAIT_UNTIL(!*terminal_screen());
}

Test(examples, the_deadlock_shows_who_waits_in_what)
{
    install_and_write("man/itt-top.1", "deadlock.c");
    terminal_start(example("man/itt-top.1", "deadlock"));
    terminal_await("2 Threads");
    terminal_press("2");
    terminal_await("teller +S .* auditor .* transfer");
    terminal_await("auditor +S .* teller .* audit");
    terminal_press("!");
    terminal_await("deadlock +(teller|auditor) .* and (auditor|teller) .* deadlocked");
    terminal_press("Escape");
    /* A key that follows Escape at once is read as part of a sequence. */
    WAIT_UNTIL(!strstr(terminal_screen(), "Esc closes"));
    terminal_press("7");
    terminal_await("[0-9]s +teller +transfer");
    terminal_press("q");
    terminal_await("still running");
    terminal_press("Enter");
    WAIT_UNTIL(!strstr(run_ok("itt-top list"), "alive"));
}

Test(examples, the_readme_links_to_every_page)
{
    const char *const readme = run_ok("cat \"$SOURCE/README.md\"");
    EACH_LINE (page, run_ok("cd \"$SOURCE\" && ls man/* docs/*.md"), 5)
        assert_has(readme, text("](%s)", *page));
}
