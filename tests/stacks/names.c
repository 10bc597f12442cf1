/* The names of functions that are tasks. */
#include "stacks/support.h"

SUITE(names);

#define BUILD_PARTS(flags) run_ok("cc -rdynamic -o parts " flags " " PROGRAMS "parts.c" WITH_ITT)
#define BUILD_PLUGIN "cc -shared -fPIC "

static void assert_rows(json_t *document, const char *expected)
{
    const char *names = "";
    json_t *const process = only_process(document);
    for (size_t i = 0; i < length(process, "tasks"); i++)
        names = text("%s%s\n", names, string(element(process, "tasks", i), "name"));
    cr_assert_str_eq(run_ok("printf %%s '%s' | LC_ALL=C sort", names), expected);
}

static json_t *run_parts(const char *arguments)
{
    return report("-- sh -c './parts %s >/dev/null </dev/null'", arguments);
}

Test(names, overloads_and_template_instances_have_a_row_each)
{
    run_ok("c++ -o namesakes " PROGRAMS "namesakes.cpp" WITH_ITT);
    assert_rows(report("-- ./namesakes"), "int text::scale<short>(short)\n"
                                          "int text::scale<short>(short, int)\n"
                                          "text::alone\n"
                                          "text::parse(char const*)\n"
                                          "text::parse(int)\n"
                                          "text::scale<long>\n");
}

Test(names, static_functions_are_told_apart_by_file_whether_or_not_both_are_used)
{
    run_ok("mkdir other && for file in a b other/b; do cp " PROGRAMS "part.c $file.c && "
           "cc -c -DPART=${file/\\//_} -o $file.o $file.c || exit; done");
    BUILD_PARTS("a.o b.o other/b.o");
    assert_rows(run_parts("a"), "say\nwork (a.c)\n");

    const char *const places = run_ok(
        "nm parts | awk '$3 == \"work\" { sub(/^0*/, \"\"); print \"work (b.c 0x\" $1 \")\" }' | "
        "sort | tail -2");
    assert_rows(run_parts("b other_b"), text("say\n%s", places));
}

Test(names, functions_of_one_name_in_several_modules_have_a_row_each)
{
    BUILD_PARTS("");
    run_ok("mkdir other && for file in a bb other/a; do cp " PROGRAMS
           "part.c $file.c && " BUILD_PLUGIN "-o $file.so $file.c || exit; done");
    assert_rows(run_parts("./a.so ./bb.so"), "say\nwork\nwork (bb.so)\n");
    assert_rows(run_parts("$PWD/a.so $PWD/other/a.so"),
                run_ok("printf 'say\\nwork\\nwork (%%s/other/a.so)\\n' \"$PWD\""));
}

static void check_debug_link(const char *build_id)
{
    run_ok("cc -Wl,--build-id=%s -o parts " PROGRAMS "parts.c" WITH_ITT, build_id);
    run_ok("objcopy --only-keep-debug parts parts.debug && "
           "objcopy --strip-all --add-gnu-debuglink=parts.debug parts");
    assert_rows(run_parts(""), "say\n");
    run_ok("mkdir .debug && mv parts.debug .debug && mkfifo parts.debug");
    assert_rows(run_parts(""), "say\n");

    run_ok("objcopy --only-keep-debug \"$BUILD\"/itt-top .debug/parts.debug");
    assert_has(string(element(only_process(run_parts("")), "tasks", 0), "name"), "parts+0x");
}

Test(names, a_debug_link_is_followed_to_the_same_build_id)
{
    check_debug_link("sha1");
}

Test(names, a_debug_link_is_followed_to_the_same_checksum)
{
    check_debug_link("none");
}

static void begin_tasks(struct target *target)
{
    fputc('\n', target->in);
    fflush(target->in);
    target_read_line(target);
}

/* Starts ./parts, runs a shell line, and only then lets it begin its tasks. */
static json_t *report_after(const char *user, const char *arguments, const char *line)
{
    struct target *const target = target_start("%s itt-top exec ./parts %s", user, arguments);
    target_read_line(target);
    run_ok("%s", line);
    begin_tasks(target);
    return parse(run_ok("%s itt-top report -f json -p %d", user, target->pid));
}

Test(names, a_program_that_was_replaced_while_it_runs_keeps_its_names)
{
    BUILD_PARTS("-Wl,--build-id=none");
    assert_rows(report_after(as_plain_user(), "", "rm parts && cp \"$BUILD\"/itt-top parts"),
                "say\n");
}

Test(names, a_library_that_was_deleted_while_it_runs_keeps_its_exported_names)
{
    BUILD_PARTS("");
    run_ok(BUILD_PLUGIN "-o exported.so " PROGRAMS "part.c");
    assert_rows(report_after(as_plain_user(), "./exported.so", "rm parts exported.so"),
                "part\nsay\n");
}

Test(names, a_debug_file_is_found_by_build_id_in_the_programs_own_file_system)
{
    require(run("unshare -rm true && test -d /usr/lib/debug").status == 0,
            "namespaces and /usr/lib/debug");
    BUILD_PARTS("-Wl,--build-id=0x12345678");
    run_ok("mkdir -p debug/.build-id/12 && "
           "objcopy --only-keep-debug parts debug/.build-id/12/345678.debug && strip parts");
    struct target *const target = target_start(
        "itt-top exec unshare -rm sh -c 'mount --bind debug /usr/lib/debug && exec ./parts'");
    target_read_line(target);
    begin_tasks(target);
    assert_rows(report("-p %d", target->pid), "say\n");
}

Test(names, inlined_lambdas_are_told_apart_by_their_lines)
{
    run_ok("c++ -g -O2 -o lambdas " PROGRAMS "lambdas.cpp");
    const char *const stacks = run_ok("itt-top report --stacks -f folded -- ./lambdas");
    assert_has(stacks, ";lambda (lambdas.cpp:15) ");
    assert_has(stacks, ";lambda (lambdas.cpp:16) ");
}
