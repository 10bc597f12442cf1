#include "reader/unwind/unwind.h"

#include <dwarf.h>

#include "reader/unwind/x86.h"

enum { WORD = sizeof(uint64_t), PAGE_BYTES = 4096, MAX_PAGES = 256, MAX_STACK_BYTES = 8 << 20 };

struct stack_walk {
    struct address_space *space;
    const struct stack_copy *copy;
    int64_t time_ns;
    uint64_t serial;
    struct registers registers; /* of the function that the walk has reached */
    bool pc_is_return_address;  /* its pc is a return address */
    bool read_beyond_copy;      /* a word was wanted from just beyond the copy */
};

/*
 * Removes the signature that AArch64's pointer authentication adds to a return address. Linux keeps
 * a process's addresses below 2^48, unless the process asks for higher ones.
 */
static uint64_t strip_return_address(uint64_t address)
{
    return IS_X86 ? address : address & ((UINT64_C(1) << 48) - 1);
}

/* A page of code is read once for each walk. If the process has ended, its last copy is used. */
struct code_page {
    uint64_t walk_serial;
    bool was_read;
    uint8_t bytes[PAGE_BYTES];
};

static size_t read_code(void *context, uint64_t address, uint8_t *into, size_t size)
{
    const struct stack_walk *const walk = context;
    const uint64_t inside = address % PAGE_BYTES, start = address - inside;
    if (map_count(&walk->space->pages) > MAX_PAGES)
        map_free(&walk->space->pages);
    struct code_page *const page = MAP_GET(struct code_page, &walk->space->pages, start);
    if (page->walk_serial != walk->serial)
        page->was_read |= process_memory_read(walk->space->pid, start, page->bytes, PAGE_BYTES) > 0;
    page->walk_serial = walk->serial;
    if (!page->was_read)
        return 0;
    const size_t part = MIN(size, PAGE_BYTES - inside);
    memcpy(into, page->bytes + inside, part);
    return part == size ? size
                        : part + read_code(context, address + part, into + part, size - part);
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
    struct stack_walk *const walk = context;
    const struct stack_copy *const copy = walk->copy;
    const uint64_t offset = address - copy->registers.values[REGISTER_SP];
    if (offset < copy->size && offset + WORD <= copy->size) {
        memcpy(word, copy->bytes + offset, WORD);
        return true;
    }
    if (copy->is_live)
        return process_memory_read(walk->space->pid, address, word, WORD) == WORD;
    walk->read_beyond_copy |= offset < MAX_STACK_BYTES;
    return false;
}

/*
 * Evaluates a DWARF expression, with the operations that compilers, linkers and libc use in CFI.
 * `cfa` is the canonical frame address: the stack pointer's value in the caller.
 */
static bool evaluate(struct stack_walk *walk, const Dwarf_Op *operations, size_t count,
                     uint64_t cfa, uint64_t *result)
{
    uint64_t stack[8] = {0}, *top = stack;
    for (const Dwarf_Op *operation = operations; operation < operations + count; operation++) {
        const unsigned atom = operation->atom;
        if (top == stack + LENGTH(stack) - 1)
            return false;
        if (atom == DW_OP_bregx || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)) {
            const uint64_t number = atom == DW_OP_bregx ? operation->number : atom - DW_OP_breg0;
            /* Only the PLT of x86-64 asks for the register after the last, which is the pc. */
            *++top = walk->registers.pc;
            if (number != REGISTERS && !registers_get(&walk->registers, number, top))
                return false;
            *top += atom == DW_OP_bregx ? operation->number2 : operation->number;
        } else if (atom == DW_OP_regx) {
            return registers_get(&walk->registers, operation->number, result);
        } else if (atom == DW_OP_call_frame_cfa) {
            *++top = cfa;
        } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
            *++top = atom - DW_OP_lit0;
        } else if (atom == DW_OP_plus_uconst) {
            *top += operation->number;
        } else if (atom == DW_OP_deref) {
            if (!read_word(walk, *top, top))
                return false;
        } else if (top > stack && (atom == DW_OP_plus || atom == DW_OP_mul || atom == DW_OP_and ||
                                   atom == DW_OP_ge || atom == DW_OP_shl)) {
            const uint64_t right = *top--;
            *top = atom == DW_OP_plus  ? *top + right
                   : atom == DW_OP_mul ? *top * right
                   : atom == DW_OP_and ? *top & right
                   : atom == DW_OP_ge  ? *top >= right
                                       : *top << right % 64;
        } else if (atom != DW_OP_stack_value) {
            return false;
        }
    }
    *result = *top;
    return count > 0;
}

/* Finds the value that a register had in the caller. A register with no rule is unchanged. */
static bool restore_register(struct stack_walk *walk, Dwarf_Frame *cfi, unsigned number,
                             uint64_t cfa, uint64_t *value)
{
    Dwarf_Op buffer[3], *operations;
    size_t count;
    if (dwarf_frame_register(cfi, (int)number, buffer, &operations, &count) != 0)
        return false;
    if (!count)
        return number != REGISTER_SP && registers_get(&walk->registers, number, value);
    if (!evaluate(walk, operations, count, cfa, value))
        return false;
    const unsigned last = operations[count - 1].atom;
    if (last == DW_OP_stack_value || last == DW_OP_regx)
        return true;
    /* The CFI of an epilogue still points at what has been popped, which is below the copy. */
    if (!walk->pc_is_return_address && *value < walk->registers.values[REGISTER_SP])
        return registers_get(&walk->registers, number, value);
    return read_word(walk, *value, value);
}

static bool step_by_cfi(struct stack_walk *walk, Dwarf_Frame *cfi, struct registers *caller)
{
    Dwarf_Op *operations;
    size_t count;
    uint64_t cfa, value;
    if (dwarf_frame_cfa(cfi, &operations, &count) != 0 ||
        !evaluate(walk, operations, count, 0, &cfa))
        return false;
    registers_set(caller, REGISTER_SP, cfa);
    for (unsigned number = 0; number < REGISTERS; number++)
        if (restore_register(walk, cfi, number, cfa, &value))
            registers_set(caller, number, value);
    return restore_register(walk, cfi, (unsigned)dwarf_frame_info(cfi, NULL, NULL, NULL), cfa,
                            &caller->pc);
}

/* The function in which a thread starts says that it has no return address. */
static bool is_outermost(Dwarf_Frame *cfi)
{
    Dwarf_Op buffer[3], *operations;
    size_t count;
    return dwarf_frame_register(cfi, dwarf_frame_info(cfi, NULL, NULL, NULL), buffer, &operations,
                                &count) == 0 &&
           !count && operations == buffer;
}

static bool has_cfa_at(Dwarf_Frame *cfi, unsigned number, uint64_t offset)
{
    Dwarf_Op *cfa;
    size_t count;
    return cfi && dwarf_frame_cfa(cfi, &cfa, &count) == 0 && count == 1 &&
           cfa->atom == DW_OP_bregx && cfa->number == number && cfa->number2 == offset;
}

/* Goes back through the CFI to where the function has just pushed its caller's frame pointer. */
static uint64_t find_prologue(const struct loaded_code *code, uint64_t address)
{
    enum { MAX_ROWS = 256 };
    const struct function_symbol *const function = loaded_code_function(code, address);
    const uint64_t lowest = code->bias + (function ? function->start : 0);
    Dwarf_Frame *cfi;
    for (int row = 0; row < MAX_ROWS && address >= lowest && (cfi = loaded_code_cfi(code, address));
         row++) {
        Dwarf_Addr start;
        dwarf_frame_info(cfi, &start, NULL, NULL);
        const bool is_found = has_cfa_at(cfi, REGISTER_SP, 2UL * WORD);
        free(cfi);
        if (is_found)
            return start + code->bias;
        address = start + code->bias - 1;
    }
    return 0;
}

static void recover_frame_pointer(struct stack_walk *walk, const struct loaded_code *code,
                                  uint64_t address)
{
    struct registers *const registers = &walk->registers;
    const struct x86_memory memory = {read_code, read_word, walk};
    const uint64_t prologue = IS_X86 ? find_prologue(code, address) : 0;
    uint64_t size;
    if (prologue && x86_frame_size(&memory, prologue, registers->pc, &size))
        registers_set(registers, REGISTER_FP, registers->values[REGISTER_SP] + size);
}

static bool step_by_instructions(struct stack_walk *walk, struct registers *caller)
{
    const struct x86_memory memory = {read_code, read_word, walk};
    struct x86_frame frame = {walk->registers.pc, walk->registers.values[REGISTER_SP], 0};
    registers_get(&walk->registers, REGISTER_FP, &frame.fp);
    if (!IS_X86 || !x86_find_caller(&memory, &frame, walk->pc_is_return_address))
        return false;
    caller->pc = frame.pc;
    registers_set(caller, REGISTER_SP, frame.sp);
    if (frame.fp)
        registers_set(caller, REGISTER_FP, frame.fp);
    return true;
}

/*
 * Runtimes that generate code keep frame pointers in all of it, so this step is used between two
 * functions without CFI. A frame pointer that leads to code with CFI may be the caller's own, and
 * following it would skip the caller.
 */
static bool step_by_frame_pointer(struct stack_walk *walk, struct registers *caller)
{
    uint64_t fp, saved_fp;
    if (!registers_get(&walk->registers, REGISTER_FP, &fp) ||
        fp < walk->registers.values[REGISTER_SP] || !read_word(walk, fp, &saved_fp) ||
        !read_word(walk, fp + WORD, &caller->pc))
        return false;
    const uint64_t address = strip_return_address(caller->pc) - 1;
    const struct loaded_code *const code = space_find_code(walk->space, address, walk->time_ns);
    Dwarf_Frame *const cfi = code ? loaded_code_cfi(code, address) : NULL;
    const bool has_cfi = cfi != NULL;
    free(cfi);
    registers_set(caller, REGISTER_SP, fp + 2UL * WORD);
    registers_set(caller, REGISTER_FP, saved_fp);
    return !has_cfi;
}

/* Moves the walk on to the caller of the function at an address, if that can be found. */
static bool step(struct stack_walk *walk, const struct loaded_code *code, uint64_t address,
                 Dwarf_Frame *cfi)
{
    struct registers caller = {0};
    bool is_signal_return = false;
    uint64_t fp;
    if (cfi)
        dwarf_frame_info(cfi, NULL, NULL, &is_signal_return);
    if (has_cfa_at(cfi, REGISTER_FP, 2UL * WORD) &&
        !registers_get(&walk->registers, REGISTER_FP, &fp))
        recover_frame_pointer(walk, code, address);
    if (cfi ? !step_by_cfi(walk, cfi, &caller)
            : !step_by_instructions(walk, &caller) && !step_by_frame_pointer(walk, &caller))
        return false;

    /* A caller's frame is higher, unless the callee has none or is a handler on another stack. */
    if (!is_signal_return && caller.values[REGISTER_SP] <
                                 walk->registers.values[REGISTER_SP] + walk->pc_is_return_address)
        return false;
    caller.pc = strip_return_address(caller.pc);
    walk->registers = caller;
    walk->pc_is_return_address = !is_signal_return;
    return true;
}

void unwind(struct address_space *space, const struct stack_copy *copy, int64_t time_ns,
            struct call_chain *chain)
{
    static uint64_t walks;
    struct stack_walk walk = {space, copy, time_ns, ++walks, .registers = copy->registers};
    chain->count = 0;
    chain->ending = ENDING_LOST;
    for (bool has_caller = true; has_caller;) {
        const uint64_t address = walk.registers.pc - walk.pc_is_return_address;
        const struct loaded_code *const code = space_find_code(space, address, time_ns);
        if (!code)
            return;
        if (chain->count == MAX_CALLS) {
            chain->ending = ENDING_CUT;
            return;
        }
        chain->registers[chain->count] = walk.registers;
        chain->addresses[chain->count++] = address;
        Dwarf_Frame *const cfi = loaded_code_cfi(code, address);
        const bool is_whole = cfi && is_outermost(cfi);
        walk.read_beyond_copy = false;
        has_caller = !is_whole && step(&walk, code, address, cfi);
        free(cfi);
        if (!has_caller)
            chain->ending = is_whole                ? ENDING_WHOLE
                            : walk.read_beyond_copy ? ENDING_CUT
                                                    : ENDING_LOST;
    }
}
