/* ittscope.h, from the compiler to the report. */
#include "header/compile.h"
#include "support/report.h"

#define WARNINGS                                                                            \
    "-Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual " \
    "-Wundef "                                                                              \
    "-Wvla -Wdouble-promotion -Wredundant-decls -Wwrite-strings"
#define C_WARNINGS WARNINGS " -Wstrict-prototypes -Wmissing-prototypes -Wbad-function-cast"
#define CXX_WARNINGS WARNINGS " -Wold-style-cast -Wzero-as-null-pointer-constant -Wextra-semi"

SUITE(scope);

static void expect_no_warnings(const char *command)
{
    require_program(text("%.*s", (int)strcspn(command, " "), command));
    const struct static_part parts[] = {our_part(), intel_part()};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        run_ok("%s %s", command, parts[i].cflags);
        run_ok("%s %s", command, switched_off(parts[i]).cflags);
    }
}

Test(scope, c_has_no_warnings)
{
    expect_no_warnings("gcc -std=c99 -O2 -c " C_WARNINGS " " PROGRAMS "/marks.c");
    expect_no_warnings("clang -std=c99 -fsyntax-only " C_WARNINGS " " PROGRAMS "/marks.c");
    expect_no_warnings("clang -std=c11 -fsyntax-only " C_WARNINGS " " PROGRAMS "/marks.c");
}

#define CXX_CHECK \
    " -fsyntax-only " CXX_WARNINGS " -x c++ " PROGRAMS "/marks.c " PROGRAMS "/objects.cpp"

Test(scope, gxx_has_no_warnings)
{
    expect_no_warnings("g++ -std=c++11 -Wuseless-cast -Weffc++" CXX_CHECK);
    expect_no_warnings("g++ -std=gnu++20" CXX_CHECK);
}

Test(scope, clangxx_has_no_warnings)
{
    expect_no_warnings("clang++ -std=gnu++11" CXX_CHECK);
    expect_no_warnings("clang++ -std=c++20" CXX_CHECK);
}

struct expected_row {
    const char *path;
    int count;
    const char *metadata;
};

/* Runs ./program, and requires these rows and no others, all closed and without a warning. */
static json_t *expect_rows(const struct expected_row *rows, size_t count)
{
    json_t *const process = only_process(report("-- ./program"));
    for (size_t i = 0; i < count; i++) {
        json_t *const found = row(process, rows[i].path);
        cr_assert(number(found, "count") == rows[i].count, "the count of %s", rows[i].path);
        assert_is(number(found, "open_count"), 0);
        if (rows[i].metadata)
            cr_assert_str_eq(string(json_object_get(found, "slowest"), "metadata"),
                             rows[i].metadata);
    }
    assert_is(length(process, "tasks"), count);
    assert_is(warning_count(process, "unmatched_end"), 0);
    return process;
}

static void expect_marks(const char *compiler, struct static_part part)
{
    static const struct expected_row rows[] = {
        {"outer", 3, NULL},
        {"outer/stage", 3, "x=1; y=2"},
        {"returns_early", 4, NULL},
        {"returns_early/late", 2, NULL},
        {"round", 3, NULL},
        {"red", 1, NULL},
        {"red/shard 0", 1, NULL},
        {"green", 1, NULL},
        {"green/shard 1", 1, NULL},
        {"request", 3, "tenant=acme"},
        {"request/query", 3, NULL},
        {"tags_values", 1,
         "a=acme; b=text; c=; d=200; e=-3; f=4000000000; g=-9223372036854775807; "
         "h=18446744073709551615; i=5; j=0.5; k=-1.25; l=2.5; m=5; n=1; "
         "o=-100000000000000000000000000; text=1"},
    };
    compile_program(text("%s " PROGRAMS "/marks.c", compiler), part, "program");
    cr_assert_str_eq(string(row(expect_rows(rows, COUNT_OF(rows)), "outer"), "domain"), "shop");
    cr_assert_str_eq(run("INTEL_LIBITTNOTIFY64=" COLLECTOR " ./program").err, "7 evaluations\n");
    cr_assert_str_eq(run("./program").err, "0 evaluations\n");
}

Test(scope, marks_in_c)
{
    expect_marks("cc -O0", our_part());
    expect_marks("cc -O3 -funroll-loops", our_part());
}

Test(scope, marks_in_cxx)
{
    require_program("clang++");
    expect_marks("clang++ -O2 -x c++", our_part());
}

Test(scope, marks_over_intels_header)
{
    expect_marks("cc -O2", intel_part());
}

Test(scope, exceptions_strings_and_moves)
{
    static const struct expected_row rows[] = {
        {"throws", 1, "value=1.5"},
        {"doomed", 1, NULL},
        {"caught", 1, NULL},
        {"tags of acme", 1, "a=acme; b=2; c=1; d=4; e=ac; f="},
        {"tags of acme/ac", 1, NULL},
        {"first", 1, "tenant=acme; user=7"},
        {"first/by copy", 1, NULL},
        {"first/part", 1, NULL},
        {"first/part/in part", 1, NULL},
        {"second", 1, NULL},
    };
    require_program("c++");
    const struct static_part parts[] = {our_part(), intel_part()};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        compile_program("c++ -std=c++17 " PROGRAMS "/objects.cpp", parts[i], "program");
        json_t *const process = expect_rows(rows, COUNT_OF(rows));
        cr_assert_str_eq(string(row(process, "first"), "domain"), "app");
        cr_assert_str_eq(string(row(process, "second"), "domain"), "other");
        run_ok("./program");
    }
}

Test(scope, a_coroutine_server_has_one_tree)
{
    static const struct expected_row rows[] = {
        {"get user", 50, NULL},        {"get user/parse", 50, NULL},
        {"get user/fetch", 50, NULL},  {"get user/fetch/query", 50, "rows=3"},
        {"get user/render", 50, NULL},
    };
    require_program("g++");
    compile_program("g++ -std=c++20 -Wall -Wextra -Werror " PROGRAMS "/coroutines.cpp", our_part(),
                    "program");
    json_t *const process = expect_rows(rows, COUNT_OF(rows));
    assert_is(sum_of(thread_named(process, "database"), "query", "count"), 50);
    assert_is(sum_of(thread_named(process, "cpu"), "render", "count"), 50);
}

Test(scope, handles_are_made_once)
{
    write_file("loop.c", "#include <ittscope.h>\n"
                         "int main(void) {\n"
                         "    for (int i = 0; i < 100; i++) {\n"
                         "        itt_request request;\n"
                         "        ITT_REQUEST_BEGIN(request, \"request\");\n"
                         "        ITT_FUNCTION(); ITT_TASK(\"task\"); ITT_TAG(\"key\", i);\n"
                         "        ITT_TASK(i >= 0 ? \"chosen\" : \"\");\n"
                         "        ITT_REQUEST_END(request);\n    }\n}\n");
    /* At fixed addresses the names take the same places in the table on every run. */
    compile_program("cc -no-pie loop.c", our_part(), "program");
    const char *const calls = run_ok("%s ./program | sort | uniq -c", under_echo_collector());
    assert_has(calls, " 300 called task_begin\n");
    assert_has(calls,
               " 1 made domain app\n      1 made name chosen\n      1 made name key\n"
               "      1 made name main\n      1 made name request\n      1 made name task\n");
}

Test(scope, with_the_api_off_nothing_is_left)
{
    require_program("c++");
    const struct static_part off = switched_off(our_part());
    compile_program("cc " PROGRAMS "/marks.c", off, "program");
    cr_assert_str_eq(run("INTEL_LIBITTNOTIFY64=" COLLECTOR " ./program").err, "0 evaluations\n");
    assert_lacks(run_ok("strings program"), "tenant");
    compile_program("c++ -O1 -s " PROGRAMS "/objects.cpp", off, "program");
    assert_lacks(run_ok("./program && strings program"), "doomed");
}

Test(scope, a_jump_past_a_task_does_not_compile)
{
    write_file("jump.c", "#include <ittscope.h>\n"
                         "void f(int x) { if (x) goto out; ITT_TASK(\"task\"); out:; }\n");
    const struct result result = run("cc -c jump.c %s", our_part().cflags);
    cr_assert(result.status != 0);
    assert_has(result.err, "jump ");
}

/* The two files count the marks of one inline function from different numbers. */
Test(scope, an_inline_function_has_the_same_names_in_every_file)
{
    static const struct expected_row rows[] = {
        {"outer", 2, NULL}, {"outer/inner", 2, NULL}, {"first", 1, NULL}};
    require_program("c++");
    write_file("shared.h", "__attribute__((always_inline)) inline void shared() {\n"
                           "    ITT_TASK(\"outer\"); ITT_TASK(\"inner\");\n}\n");
    write_file("a.cpp", "#include <ittscope.h>\n#include \"shared.h\"\nvoid a() { shared(); }\n");
    write_file("b.cpp",
               "#include <ittscope.h>\nvoid first() { ITT_FUNCTION(); }\n"
               "#include \"shared.h\"\nvoid a();\nint main() { first(); a(); shared(); }\n");
    compile_program("c++ a.cpp b.cpp", our_part(), "program");
    expect_rows(rows, COUNT_OF(rows));
}

Test(scope, marks_in_a_constexpr_function_count_at_run_time)
{
    static const struct expected_row rows[] = {
        {"cube", 1, NULL}, {"cube/square", 1, "value=2"}, {"fail", 1, NULL}};
    static const char *const compilers[] = {"g++ -std=c++14", "g++ -std=c++20 -O2",
                                            "clang++ -std=c++17 -O2", "clang++ -std=c++20"};
    require_program("g++");
    require_program("clang++");
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        compile_program(text("%s " CXX_WARNINGS " " PROGRAMS "/constant.cpp", compilers[i]),
                        i % 2 ? our_part() : intel_part(), "program");
        expect_rows(rows, COUNT_OF(rows));
    }
}

Test(scope, a_copy_of_intels_header_may_come_first)
{
    const struct static_part part = {our_part().cflags, intel_part().libs};
    write_file("first.c", "#include \"intel/ittnotify.h\"\n#include <ittscope.h>\n"
                          "int main(void) { ITT_FUNCTION(); }\n");
    compile_program("cc -Wall -Werror first.c", part, "program");
    expect_rows(&(struct expected_row){"main", 1, NULL}, 1);
}

Test(scope, marks_need_no_clause_under_openmps_default_none)
{
    static const char *const compilers[] = {"gcc", "clang", "g++ -x c++", "clang++ -x c++"};
    require_program("g++");
    require_program("clang++");
    write_file("region.c", "#include <ittscope.h>\nvoid region(void) {\n"
                           "#pragma omp parallel default(none)\n{\n"
                           "    itt_request request; ITT_REQUEST_BEGIN(request, \"request\");\n"
                           "    ITT_FUNCTION(); ITT_TASK(\"task\"); ITT_TAG(\"key\", 1);\n"
                           "    ITT_TASK_OF(request, \"part\"); ITT_TAG_OF(request, \"key\", 1);\n"
                           "    ITT_REQUEST_END(request);\n}\n}\n");
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        run_ok("%s -fopenmp -fsyntax-only region.c %s", compilers[i], our_part().cflags);
}

/*
 * Two files use the same inline functions, and the linker finds the idle file's first. Its static
 * part loads no collector, so any call that strays to it is lost.
 */
Test(scope, each_file_calls_its_own_static_part)
{
    static const struct expected_row rows[] = {{"task", 1, "key=1"}, {"request", 1, "key=text"}};
    require_program("c++");
    write_file("marks.cpp",
               "#include <ittscope.h>\nvoid NAME() {\n"
               "    ITT_TASK(\"task\"); ITT_TAG(\"key\", 1);\n"
               "    itt::request request(\"request\"); request.tag(\"key\", \"text\");\n"
               "}\n");
    write_file("main.cpp", "void marks();\nint main() { marks(); }\n");
    write_file("program", "#!/bin/sh\nunset INTEL_LIBITTNOTIFY64\n"
                          "LD_LIBRARY_PATH=\"$BUILD:.\" exec ./linked\n");
    const char *const compile = "c++ -std=c++11 -fPIC -c marks.cpp";
    const char *const standby = "\"$BUILD/libitt-top-standby.a\" -ldl -pthread";
    run_ok("chmod +x program; c++ -c main.cpp && %s -DNAME=marks %s", compile, our_part().cflags);

    run_ok("%s -DNAME=idle %s -o idle.o && c++ main.o idle.o marks.o %s %s -o linked", compile,
           intel_part().cflags, intel_part().libs, standby);
    expect_rows(rows, COUNT_OF(rows));

    run_ok("%s -DNAME=idle %s -o idle.o && c++ -shared marks.o %s -o libmarks.so && "
           "c++ main.o idle.o -L. -lmarks %s -pthread -o linked",
           compile, our_part().cflags, standby, our_part().libs);
    expect_rows(rows, COUNT_OF(rows));
}
