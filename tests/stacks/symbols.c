/* A sampled function has the name that it had when it ran, however its program was built. */
#include <elfutils/version.h>

#include "stacks/support.h"

SUITE(symbols);

#define PLAIN_STACK "*;main;plain;leaf;burn;"

static json_t *sample(const char *user, const char *scene)
{
    return parse(run_ok("%s itt-top report --stacks -f json -- ./frames %s", user, scene));
}

static void assert_named(const char *scene, const char *glob)
{
    json_t *const document = sample("", scene);
    assert_mostly(row(document, "work"), "running", glob);
    cr_assert_str_eq(problem_of(document, "symbols_unread"), "");
}

static void assert_warned_of(const char *file)
{
    json_t *const document = sample("", "plain");
    assert_mostly(row(document, "work"), "running", "*;main;plain;leaf;*");
    assert_has(problem_of(document, "symbols_unread"), file);
}

static void build_plugins(void)
{
    build("frames", "");
    run_ok("for name in red blue; do cc -O2 -shared -fPIC -DNAME=$name -o $name.so " PROGRAMS
           "plugin.c || exit; done");
}

Test(symbols, a_function_that_the_linker_dropped_is_in_no_stack)
{
    build("frames", "-ffunction-sections -Wl,--gc-sections");
    assert_named("plain", PLAIN_STACK);
}

Test(symbols, debug_information_that_dwz_has_moved_is_read_or_gives_a_warning)
{
    require(run("dwz --version").status == 0, "dwz");
    build("frames", "");
    run_ok("cp frames twin && dwz -m common.debug frames twin");
    assert_named("plain", PLAIN_STACK);
    run_ok("rm common.debug");
    assert_warned_of("common.debug");
}

Test(symbols, split_debug_information_gives_a_warning)
{
    build("frames", "-gsplit-dwarf");
    assert_warned_of(".dwo");
}

Test(symbols, compressed_debug_information_is_read_or_gives_a_warning)
{
    build("frames", "");
    run_ok("cp frames whole && objcopy --compress-debug-sections=zlib-gnu whole frames");
    assert_named("plain", PLAIN_STACK);
    require(run("objcopy --compress-debug-sections=zstd whole frames").status == 0, "zstd");
    if (_ELFUTILS_PREREQ(0, 189))
        assert_named("plain", PLAIN_STACK);
    else
        assert_warned_of("/frames");
}

Test(symbols, a_stripped_program_is_named_by_its_compressed_symbols)
{
    require(run("xz --version").status == 0, "xz");
    build("frames", "-rdynamic");
    run_ok("objcopy -g -N main frames table && xz table && "
           "objcopy -S --add-section .gnu_debugdata=table.xz frames");
    assert_named("plain", "*;main;plain;leaf;");
    run_ok("truncate -s 100 table.xz && objcopy --update-section .gnu_debugdata=table.xz frames");
    assert_has(problem_of(sample("", "plain"), "symbols_unread"), ".gnu_debugdata");
}

Test(symbols, code_that_was_moved_to_anonymous_memory_keeps_the_names_from_its_file)
{
    build("frames", "-Wl,-z,separate-code");
    assert_named("moved_text", "*;plain;leaf;burn;");
}

Test(symbols, plugins_that_take_turns_at_one_address_keep_their_own_functions)
{
    build_plugins();
    json_t *const document = sample("", "swap_plugins");
    cr_assert_gt(stack_ms(row(document, "red"), "running", "*;call_plugin;late_work;red;"), 100);
    cr_assert_gt(stack_ms(row(document, "blue"), "running", "*;call_plugin;late_work;blue;"), 100);
    assert_is(stack_ms(row(document, "red"), NULL, "*;blue;"), 0);
    assert_is(stack_ms(row(document, "blue"), NULL, "*;red;"), 0);
}

Test(symbols, a_library_in_a_memfd_is_read_through_its_descriptor)
{
    build_plugins();
    assert_mostly(row(sample(as_plain_user(), "from_memory"), "work"), "running",
                  "*;call_plugin;late_work;red;");
}

Test(symbols, a_program_is_never_named_by_the_file_that_replaced_it)
{
    build("frames", "-Dleaf=impostor");
    run_ok("mv frames other");
    build("frames", "");
    const char *const stacks =
        run_ok("itt-top report --stacks -f folded -- sh -c 'for i in $(seq 20); do "
               "cp frames copy; ./copy brief; cp other copy; sleep .02; done'");
    assert_has(stacks, "work;");
    cr_assert_null(strstr(stacks, "impostor"), "%s", stacks);
}

#ifdef __x86_64__
Test(symbols, a_perf_map_that_is_written_anew_is_read_anew)
{
    build("frames", "");
    json_t *const document = sample("", "rewrite_perf_map");
    assert_mostly(row(document, "one"), "running", "*;one;");
    assert_mostly(row(document, "two"), "running", "*;two;");
}
#endif
