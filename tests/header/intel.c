/* Our ittnotify.h against Intel's, with programs that are written from what theirs declares. */
#include "header/compile.h"

SUITE(intel);

static void write_program(const char *what)
{
    require_program("python3");
    run_ok("python3 \"$SOURCE/tests/header/from_intel.py\" %s intel > %s.c", what, what);
}

static long lines_with(const char *all, const char *part)
{
    long count = 0;
    for (const char *at = all; (at = strstr(at, part)); at++)
        count++;
    return count;
}

Test(intel, names_values_layouts_and_signatures_are_the_same)
{
    const struct static_part intel = intel_part();
    write_program("facts");
    compile_program("cc facts.c", intel, "theirs");
    compile_program("cc facts.c", our_part(), "ours");
    assert_between(lines_with(run_ok("cat facts.c"), "is missing"), 330, 1000);
    assert_between(lines_with(run_ok("./theirs | tee theirs.txt"), "\n"), 170, 1000);
    assert_has(run_ok("cat theirs.txt"), "\nITT_PLATFORM 2\n");
    run_ok("./ours | diff theirs.txt - >&2");
}

static void expect_every_call(const char *compiler)
{
    const struct static_part intel = intel_part();
    const char *const echo = under_echo_collector();
    const char *const command = text("%s -Wall -Wextra -Werror calls.c", compiler);
    write_program("calls");
    /* With the API off, Intel's header has the wrong number of parameters for these calls. */
    run_ok("grep -vE '_range|heap_reset|heap_record|track_group_create|av_save' calls.c > most.c");
    run_ok("%s -fsyntax-only most.c %s", compiler, switched_off(intel).cflags);
    compile_program(text("%s calls.c", compiler), intel, "theirs");
    compile_program(command, our_part(), "ours");
    /* The program discards the handles that it creates, which are then constants. */
    compile_program(text("%s -Wno-unused-value", command), switched_off(our_part()), "off");

    const char *const passed_on = run_ok("%s ./theirs | tee theirs.txt", echo);
    assert_between(lines_with(passed_on, "called "), 135, 1000);
    run_ok("%s ./ours | diff theirs.txt - >&2", echo);
    /* Without a collector every pointer is null. */
    run_ok("sed -n 's/_ptr [01]$/_ptr 0/p' theirs.txt > idle.txt");
    run_ok("./ours all | diff idle.txt - >&2");
    run_ok("%s ./off all | diff idle.txt - >&2", echo);
    run_ok("INTEL_LIBITTNOTIFY64=" COLLECTOR " ./ours all");
}

Test(intel, every_call_reaches_a_collector_from_c)
{
    expect_every_call("cc -std=c99");
}

Test(intel, every_call_reaches_a_collector_from_cxx)
{
    require_program("c++");
    expect_every_call("c++ -x c++");
}

Test(intel, the_state_of_collection_and_errors_are_the_same)
{
    write_file("state.c", "#define INTEL_ITTNOTIFY_API_PRIVATE\n"
                          "#include <ittnotify.h>\n#include <stdio.h>\n"
                          "static void complain(__itt_error_code code, va_list details) {\n"
                          "    printf(\"error %d %s, \", code, va_arg(details, char *));\n}\n"
                          "int main(void) {\n    __itt_set_error_handler(complain);\n"
                          "    printf(\"%d; \", __itt_get_collection_state());\n}\n");
    const struct static_part parts[] = {intel_part(), our_part()};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        compile_program("cc state.c", parts[i], "state");
        assert_has(run_ok("./state; INTEL_LIBITTNOTIFY64=/missing ./state; "
                          "INTEL_LIBITTNOTIFY64=" COLLECTOR " ./state"),
                   "2; error 1 /missing, 1; 4; ");
    }
}

Test(intel, with_the_api_off_arguments_can_be_dropped)
{
    write_file("drop.c", "#include <ittnotify.h>\n"
                         "static __itt_domain *made = __itt_domain_create(undeclared);\n"
                         "int main(void) { __itt_task_end(undeclared); return made != 0; }\n");
    compile_program("cc drop.c", switched_off(intel_part()), "theirs");
    compile_program("cc -DITT_TOP_DROP_ARGUMENTS drop.c", switched_off(our_part()), "ours");
    run_ok("./ours");
}
