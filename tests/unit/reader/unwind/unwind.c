/* The unwinder's steps, on this test's own stack and on a stack that is laid out here. */
#include "reader/unwind/unwind.h"

#include <unistd.h>

#include "model/data/pseudo.h"
#include "support/harness.h"

static struct address_space space;
static struct call_chain chain;
static char own_stack[64 << 10];
static struct stack_copy own_copy = {.bytes = own_stack};
static uint64_t returns[3]; /* innermost first */

static void set_up(void)
{
    space.pid = space.inner_pid = getpid();
    cr_assert(space_refresh(&space, 1, 0));
}

static void tear_down(void)
{
    space_free(&space);
}

TestSuite(unwind, .init = set_up, .fini = tear_down);

/* Copies the registers and the stack as they are in its caller. */
__attribute__((noinline)) static void copy_callers_stack(void)
{
    const uint64_t sp = (uintptr_t)__builtin_dwarf_cfa();
    own_copy.registers.pc = returns[0] = (uintptr_t)__builtin_return_address(0);
    registers_set(&own_copy.registers, REGISTER_SP, sp);
    registers_set(&own_copy.registers, REGISTER_FP, *(uint64_t *)__builtin_frame_address(0));
    own_copy.size = process_memory_read(getpid(), sp, own_stack, sizeof own_stack);
}

/* The empty assembly keeps a call from becoming a jump. */
__attribute__((noinline)) static void inner(void)
{
    returns[1] = (uintptr_t)__builtin_return_address(0);
    copy_callers_stack();
    __asm__ volatile("");
}

__attribute__((noinline)) static void outer(void)
{
    returns[2] = (uintptr_t)__builtin_return_address(0);
    inner();
    __asm__ volatile("");
}

static const char *function_at(size_t index)
{
    frame_names names = {0};
    space_name_address(&space, chain.addresses[index], 1, &names);
    const char *const name = vec_last(&names)->function;
    vec_free(&names);
    return name;
}

Test(unwind, call_frame_information_leads_through_each_caller_to_the_start_of_the_thread)
{
    outer();
    unwind(&space, &own_copy, 1, &chain);
    cr_assert_eq(chain.ending, ENDING_WHOLE);
    cr_assert_gt(chain.count, 3);
    cr_assert_eq(chain.addresses[1], returns[1] - 1);
    cr_assert_eq(chain.addresses[2], returns[2] - 1);
    cr_assert_str_eq(function_at(0), "inner");
    cr_assert_str_eq(function_at(1), "outer");
}

Test(unwind, a_stack_that_is_longer_than_its_copy_is_cut)
{
    outer();
    own_copy.size = 0;
    unwind(&space, &own_copy, 1, &chain);
    cr_assert_eq(chain.ending, ENDING_CUT);
    cr_assert_eq(chain.count, 1);
}

/* Nothing is mapped at CODE, so there are no instructions to go by. */
Test(unwind, generated_code_is_left_by_frame_pointers_and_named_as_announced)
{
    enum { CODE = 0x2000, SP = 0x70000 };
    struct mmap_record *const record = xzalloc(1, sizeof *record + 1);
    record->start = CODE;
    record->size = 0x1000;
    space_add_mmap(&space, record, 1);
    free(record);
    generated_add(&space.generated, CODE + 0x100, 0x100, "announced", 0);

    const uint64_t words[] = {SP + 16, CODE + 0x110, 0, CODE + 0x210};
    struct stack_copy copy = {{.pc = CODE}, (const char *)words, sizeof words, false};
    registers_set(&copy.registers, REGISTER_SP, SP);
    registers_set(&copy.registers, REGISTER_FP, SP);
    unwind(&space, &copy, 1, &chain);
    cr_assert_eq(chain.ending, ENDING_LOST);
    cr_assert_eq(chain.count, 3);
    cr_assert_str_eq(function_at(1), "announced");
    cr_assert_str_eq(function_at(2), STACK_GENERATED);
}

/* The mappings may be read again between unwinding a stack and naming its addresses. */
Test(unwind, an_address_whose_code_is_gone_still_gets_a_name)
{
    chain.addresses[0] = 0x2000;
    cr_assert_str_eq(function_at(0), STACK_GENERATED);
}
