/* Functions keep their names however their module was loaded. */
#include "integration/both.h"

SUITE(modules);

static void build_plugin(const char *function)
{
    run_ok("echo 'void %s(void) {}' | cc -x c -shared -fPIC -Wl,--build-id -o %s.so -", function,
           function);
}

BOTH(modules, a_plugin_is_found_after_a_relative_dlopen_and_chdir)
{
    build_plugin("one");
    run_ok("itt-top report -f json -o report -- %s plugins one.so one", CORNERS);
    assert_is(count_of(parse(run_ok("cat report")), "one"), 1);
}

BOTH(modules, a_plugin_that_is_rebuilt_gets_its_new_name)
{
    build_plugin("one");
    build_plugin("two");
    const char *const addresses =
        run_ok("itt-top report -f json -o report -- %s plugins one.so one two.so two", CORNERS);
    const size_t line = strcspn(addresses, "\n");
    cr_assert(strncmp(addresses, addresses + line + 1, line) == 0, "they differ: %s", addresses);
    json_t *const document = parse(run_ok("cat report"));
    assert_is(count_of(document, "two"), 1);
    assert_is(length(document, "tasks"), 3);
}

BOTH(modules, a_program_that_is_started_through_the_loader_has_names)
{
    json_t *const document = report(
        "-- $(readelf -l $BUILD/tests/programs/%s | sed -n 's/.*interpreter: \\(.*\\)]/\\1/p') "
        "$BUILD/tests/programs/%s 'begin_fn d own; end d'",
        script, script);
    assert_is(count_of(document, "a_static_function"), 1);
}
