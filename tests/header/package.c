/* The CMake package, the pkg-config file and the standby stub, from an installation that moved. */
#include <stdlib.h>
#include <unistd.h>

#include "header/compile.h"
#include "support/report.h"

SUITE(package);

/* Installs, and moves the prefix to `folder`, where PATH and pkg-config then lead. */
static void install_at(const char *folder)
{
    skip_under_sanitizers();
    make_in_root("install");
    run_ok("mv \"$(dirname \"$(find root -type d -name bin)\")\" '%s' && rm -r root", folder);
    setenv("PKG_CONFIG_PATH", run_ok("find \"$PWD\" -name itt-top-standby.pc -printf %%h"), 1);
    setenv("PATH", text("%s/%s/bin:%s", run_ok("printf %%s \"$PWD\""), folder, getenv("PATH")), 1);
}

Test(package, a_cmake_project_is_watched_with_no_variable)
{
    require_program("cmake");
    require_program("c++");
    install_at("moved prefix");
    /* Installing the project drops the run paths that CMake adds by itself. */
    run_ok("unset MAKEFLAGS MFLAGS; cmake -S " PROGRAMS "/service -B project "
           "-DCMAKE_PREFIX_PATH=\"$PWD/moved prefix\" && cmake --build project && "
           "cmake --install project --prefix deployed");

    struct target *const service = target_start("deployed/bin/service");
    assert_has(target_read_line(service), "serving");
    assert_has(run_ok("cat /proc/%d/maps", service->pid), "/moved prefix/");
    const char *const listed = run_ok("itt-top list | awk 'NR > 1 { print $2, $5, $6 }'");
    cr_assert_str_eq(listed, "standby 0 0\n");

    json_t *process;
    WAIT_UNTIL(sum_of(process = only_process(report("-p %d", service->pid)), "get user", "count") >
               1);
    cr_assert(number(process, "standby_ns") > 0);
    assert_is(length(process, "warnings"), 0);
    cr_assert(count_of(process, "get user/load/query") > 0);
    cr_assert(count_of(process, "get user") > 0);
    cr_assert(count_of(process, "get user/parse") > 0);
    cr_assert(sum_of(thread_named(process, "cpu"), "parse", "count") > 0);
    cr_assert(sum_of(thread_named(process, "database"), "query", "count") > 0);
    assert_is(target_finish(service, 0), 0);

    assert_lacks(run_ok("LD_DEBUG=files deployed/bin/plain 2>&1"), "collector");
    assert_is(count_of(report("-- deployed/bin/plain"), "first/by copy"), 1);
}

Test(package, cmake_checks_the_version)
{
    require_program("cmake");
    install_at("moved");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(versions C)\n"
                                 "foreach(wanted 0.1 0.1...999 999 0.0.1...<0.1)\n"
                                 "  find_package(itt-top ${wanted} QUIET)\n"
                                 "  string(APPEND found ${itt-top_FOUND})\n"
                                 "endforeach()\nmessage(STATUS \"found ${found}\")\n");
    assert_has(run_ok("cmake -B project -DCMAKE_PREFIX_PATH=\"$PWD/moved\""), "found 1100\n");
}

/* Builds ./program with the standby stub, and installs the echo collector as the real one. */
static void build_with_pkg_config(void)
{
    require_program("pkg-config");
    install_at("moved");
    run_ok("cc " PROGRAMS "/marks.c $(pkg-config --cflags --libs itt-top-standby) -o program");
    under_echo_collector();
    run_ok("cp echo.so \"$(pkg-config --variable=collector itt-top-standby)\"");
}

Test(package, the_standby_stub_prefers_the_variable)
{
    build_with_pkg_config();
    cr_assert_str_eq(run("./program").err, "loaded in standby\n7 evaluations\n");
    cr_assert_str_eq(run("INTEL_LIBITTNOTIFY64= ./program").err,
                     "loaded in standby\n7 evaluations\n");
    cr_assert_str_eq(run("INTEL_LIBITTNOTIFY64=./echo.so ./program").err,
                     "loaded by name\n7 evaluations\n");
    cr_assert_str_eq(run("INTEL_LIBITTNOTIFY64=none ./program").err, "0 evaluations\n");
    assert_is(count_of(report("-- env INTEL_LIBITTNOTIFY64=" COLLECTOR " ./program"), "outer"), 3);
}

Test(package, without_a_run_path_the_standby_stub_looks_in_its_prefix)
{
    under_echo_collector();
    run_ok("cc -D_GNU_SOURCE -DCOLLECTOR_FOLDER=\"\\\"$PWD/prefix\\\"\" -I\"$SOURCE/include\" "
           "-I\"$SOURCE/src\" \"$SOURCE/src/stub/stub.c\" " PROGRAMS
           "/marks.c -ldl -pthread -o program");
    const struct result without = run("./program");
    assert_is(without.status, 0);
    cr_assert_str_eq(without.err, "0 evaluations\n");
    run_ok("mkdir prefix && mv echo.so prefix/libitt-top-collector.so");
    cr_assert_str_eq(run("./program").err, "loaded in standby\n7 evaluations\n");
}

Test(package, a_privileged_program_loads_no_collector)
{
    /* A real group that differs from the effective one is what a set-group-ID program has. */
    if (geteuid() != 0) {
        harness_teardown();
        cr_skip_test("only root can start a program with two groups");
    }
    require_program("setpriv");
    build_with_pkg_config();
    assert_has(run("setpriv --keep-groups --regid 1 ./program").err, "loaded in standby");
    cr_assert_str_eq(run("setpriv --keep-groups --rgid 1 ./program").err, "0 evaluations\n");
    cr_assert_str_eq(
        run("INTEL_LIBITTNOTIFY64=./echo.so setpriv --keep-groups --rgid 1 ./program").err,
        "0 evaluations\n");
}

Test(package, the_manuals_example_gives_what_it_says)
{
    require_program("pkg-config");
    require_program("c++");
    install_at("moved");
    write_file("shop.cpp", example("man/ittscope.3", "shop.cpp"));
    write_file("commands.sh", example("man/ittscope.3", "commands"));
    json_t *const document = parse(run_ok("sh -e commands.sh"));
    assert_is(count_of(document, "checkout/charge/call_bank"), 10);
    assert_has(string(json_object_get(row(document, "checkout"), "slowest"), "metadata"), "order=");
}
