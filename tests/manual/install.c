#include "manual/manual.h"
#include "support/report.h"

SUITE(install);

Test(install, uninstall_leaves_no_file)
{
    make_in_root("install");
    const char *const files = run_ok("find root -type f");
    EACH_LINE (file,
               "itt-top\nlibitt-top-collector.so\nitt-top-demo\nlibitt-top-stub.a\nittnotify.h\n"
               "itt-top.pc\nitt-top.1\nittnotify.3\nitt-top-report.5\nitt-top-recording.5\n"
               "itt-top.bash\n_itt-top",
               1)
        assert_has(files, text("/%s\n", *file));
    make_in_root("uninstall");
    cr_assert_str_empty(run_ok("find root ! -type d -o -name itt-top"));
}

Test(install, the_viewer_finds_its_own_collector_and_demo)
{
    use_installed();
    const char *const root = *lines_of(run_ok("realpath root"), 1);
    assert_has(run_ok("itt-top env --plain"), text("INTEL_LIBITTNOTIFY64=%s/", root));

    json_t *const demo = only_process(report("--demo --duration 1s"));
    assert_has(json_string_value(element(demo, "argv", 0)), root);
    cr_assert(count_of(demo, "request") > 0);
}

static void build_readme_program(const char *compiler, const char *pkg_config_options)
{
    write_file("app.c", example("README.md", "app.c"));
    run_ok("%s -Wall -Wextra -Werror app.c -x none $(pkg-config %s itt-top) -o app", compiler,
           pkg_config_options);
}

Test(install, a_cxx_program_is_profiled)
{
    skip_under_sanitizers();
    require_program("c++");
    use_installed();
    build_readme_program("c++ -x c++", "--cflags --libs");
    assert_is(count_of(report("-- ./app"), "step"), 300);
}

Test(install, with_the_api_off_a_program_needs_no_library)
{
    use_installed();
    build_readme_program("cc -DINTEL_NO_ITTNOTIFY_API", "--cflags");
    assert_is(run("itt-top report -- ./app").status, 125);
}
