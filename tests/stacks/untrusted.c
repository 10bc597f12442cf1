/* Whatever a stack or a module holds, the sampler ends, within bounded memory. */
#include <unistd.h>

#include "reader/sampler/stack_paths.h"
#include "stacks/support.h"

SUITE(untrusted);

enum { WORDS = 2048 };

static void open_own(struct address_space *space)
{
    *space = (struct address_space){.pid = getpid(), .inner_pid = getpid()};
    cr_assert(space_refresh(space, 1, 0));
}

static uint64_t random_code(uint64_t *seed)
{
    const uint64_t functions[] = {(uintptr_t)unwind, (uintptr_t)run_ok, (uintptr_t)json_loads};
    return functions[random_below(seed, COUNT_OF(functions))] + random_below(seed, 2048);
}

Test(untrusted, a_stack_of_nonsense_is_unwound_to_some_end)
{
    static uint64_t words[WORDS];
    const uint64_t sp = 0x7f0000000000;
    struct address_space space;
    open_own(&space);
    uint64_t seed = 1;
    size_t longest = 0;
    for (int round = 0; round < 100; round++) {
        for (size_t i = 0; i < WORDS; i++) {
            const uint64_t choices[] = {random_code(&seed), sp + 8 * random_below(&seed, WORDS),
                                        random_below(&seed, UINT64_MAX), 0};
            words[i] = choices[random_below(&seed, COUNT_OF(choices))];
        }
        struct stack_copy copy = {{.pc = random_code(&seed)}, (char *)words, sizeof words, false};
        registers_set(&copy.registers, REGISTER_SP, sp);
        if (round % 2)
            registers_set(&copy.registers, REGISTER_FP, words[0]);
        struct call_chain chain;
        unwind(&space, &copy, 1, &chain);
        assert_between(chain.count, 1, MAX_CALLS);
        for (size_t i = 0; i < chain.count; i++)
            cr_assert(space_find_code(&space, chain.addresses[i], 1));
        longest = MAX(longest, chain.count);
    }
    cr_assert_gt(longest, 2);
    space_free(&space);
}

Test(untrusted, the_paths_of_stacks_are_limited_and_known_ones_stay_whole)
{
    struct catalog catalog = {0};
    struct stack_paths stacks = {.catalog = &catalog};
    struct address_space space;
    open_own(&space);
    const struct task_at outside = {0};
    struct call_chain first = {{(uintptr_t)unwind}, .count = 1}, chain = {.count = 100};
    const struct path *const known = stack_paths_add(&stacks, outside, &space, &first, 1);

    uint64_t seed = 1;
    const struct path *last = known;
    for (int round = 0; stacks.too_many < 1000; round++) {
        cr_assert_lt(round, MAX_FUNCTION_PATHS);
        for (size_t i = 0; i < chain.count; i++)
            chain.addresses[i] = random_code(&seed);
        last = stack_paths_add(&stacks, outside, &space, &chain, 1);
    }
    cr_assert_str_eq(last->key.name, STACK_TOO_MANY);
    assert_between(catalog_path_count(&catalog), MAX_FUNCTION_PATHS, MAX_FUNCTION_PATHS + 1000);
    cr_assert_eq(stack_paths_add(&stacks, outside, &space, &first, 1), known);
    space_free(&space);
    catalog_free(&catalog);
}

/* Opening the FIFO would block for ever. */
Test(untrusted, debug_information_cannot_make_the_viewer_open_another_file)
{
    build("causes", "-gsplit-dwarf");
    run_ok("for file in *.dwo; do rm $file && mkfifo $file || exit; done && mkfifo shared && "
           "printf '%%s/shared\\0%%020d' \"$PWD\" 1 >link && "
           "objcopy --add-section .gnu_debugaltlink=link causes");
    assert_mostly(row(parse(run_ok("timeout -s KILL 60 itt-top report --stacks -f json -- "
                                   "./causes compute")),
                      "compute"),
                  "running", "*;compute;crunch;*");
}
