/* The size of a stack frame follows from its function's instructions. */
#include "reader/unwind/x86.h"

#include "support/harness.h"
#include "util/vec.h"

enum { START = 0x1000, SP = 0x70000, FP = SP + 0x100 };

struct listing {
    const char *bytes;
    size_t size;
};

static size_t read_listing(void *context, uint64_t address, uint8_t *into, size_t size)
{
    const struct listing *const listing = context;
    const uint64_t offset = MIN(address - START, listing->size);
    size = MIN(size, listing->size - offset);
    memcpy(into, listing->bytes + offset, size);
    return size;
}

/* Each word of this stack holds its own address. */
static bool read_stack(void *context, uint64_t address, uint64_t *word)
{
    (void)context;
    *word = address;
    return address >= SP;
}

#define CODE(bytes) \
    (&(struct x86_memory){read_listing, read_stack, &(struct listing){bytes, sizeof(bytes) - 1}})

#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define POP_R12 "\x41\x5c"
#define PUSH_0 "\x6a\x00"
#define MOV_RSP_RBP "\x48\x89\xe5"
#define SUB_32_RSP "\x48\x83\xec\x20"
#define ADD_32_RSP "\x48\x83\xc4\x20"
#define SUB_RAX_RSP "\x48\x29\xc4"
#define CALL "\xe8\x00\x01\x00\x00"
#define JE(distance) "\x74" distance
#define JMP(distance) "\xeb" distance
#define LEAVE "\xc9"
#define RET "\xc3"

/* The offset of the return address from the stack pointer, or -1. */
static int64_t return_offset(const struct x86_memory *code, uint64_t fp)
{
    struct x86_frame frame = {START, SP, fp};
    return x86_find_caller(code, &frame, false) ? (int64_t)(frame.pc - SP) : -1;
}

static int64_t frame_size(const struct x86_memory *code)
{
    uint64_t size;
    const uint64_t end = START + ((const struct listing *)code->context)->size;
    return x86_frame_size(code, START, end, &size) ? (int64_t)size : -1;
}

Test(x86, an_epilogue_gives_the_return_address_and_the_saved_frame_pointer)
{
    struct x86_frame frame = {START, SP, 0};
    cr_assert(x86_find_caller(CODE(CALL ADD_32_RSP POP_RBP POP_R12 RET), &frame, false));
    assert_is(frame.fp, SP + 32);
    assert_is(frame.pc, SP + 48);
    assert_is(frame.sp, SP + 56);
    assert_is(return_offset(CODE(PUSH_RBP MOV_RSP_RBP SUB_RAX_RSP LEAVE RET), 0), 0);
}

Test(x86, an_epilogue_that_uses_the_frame_pointer_needs_it)
{
    assert_is(return_offset(CODE(LEAVE RET), FP), FP + 8 - SP);
    assert_is(return_offset(CODE(LEAVE RET), 0), -1);
}

/* movabs, vaddps with EVEX and with VEX, and testl, each of which ends in the byte of a return. */
Test(x86, operands_are_not_taken_for_instructions)
{
    assert_is(return_offset(CODE("\x48\xb8\x58\x58\x58\x58\x58\x58\x58\xc3"
                                 "\x62\xf1\x7c\x48\x58\xc3"
                                 "\xc5\xfc\x58\x44\x24\xc3"
                                 "\xf7\x00\x58\x58\x58\xc3" POP_R12 RET),
                            0),
              8);
}

Test(x86, a_loop_is_left_by_its_branch_and_an_endless_one_has_no_return)
{
    assert_is(return_offset(CODE(JE("\x02") JMP("\xfc") POP_R12 RET), 0), 8);
    assert_is(return_offset(CODE(JMP("\xfe") RET), 0), -1);
}

Test(x86, a_call_that_never_returns_does_not_lead_into_the_next_function)
{
    assert_is(return_offset(CODE(JE("\x08") CALL PUSH_RBP POP_RBP RET POP_R12 RET), 0), 8);
}

Test(x86, a_stack_pointer_that_was_saved_in_the_frame_is_loaded)
{
    /* mov 0x40(%rsp), %rsp */
    assert_is(return_offset(CODE("\x48\x8b\x64\x24\x40" POP_RBP RET), 0), 0x48);
}

Test(x86, a_frame_holds_pushed_arguments_and_outlasts_an_early_return)
{
    assert_is(frame_size(CODE(MOV_RSP_RBP SUB_32_RSP JE("\x02") LEAVE RET PUSH_0 PUSH_0 CALL)), 48);
}

Test(x86, a_frame_of_variable_size_has_none)
{
    assert_is(frame_size(CODE(MOV_RSP_RBP SUB_32_RSP SUB_RAX_RSP CALL)), -1);
}
