#include "reader/unwind/x86.h"

#include <string.h>

#include "util/vec.h"

enum { WORD = 8, RSP = 4, RBP = 5, NO_REGISTER = -1, MAX_INSTRUCTION_BYTES = 15 };
enum { MAX_INSTRUCTIONS = 1 << 15, MAX_BRANCHES = 64, MAX_SEEN_TARGETS = 1 << 10 };

struct x86_instruction {
    unsigned opcode; /* plus 0x100 after the escape 0F, or 0x200 or more if it is a vector one */
    unsigned length;
    unsigned extension; /* the middle field of the ModRM byte, where it is part of the opcode */
    int reg, rm;        /* the operands that are registers */
    int base;           /* of an operand in memory, if that is a register plus `displacement` */
    uint64_t displacement, immediate;
};

/*
 * What follows each opcode, in rows of 16. m: a ModRM byte. b, w, z, v, q: an immediate of 1, 2,
 * 2 or 4, 2 to 8, and 8 bytes. B, Z: both a ModRM byte and b or z. g, G: B or Z if the instruction
 * is "test", and else m. x: the instruction traps, or is not used in functions.
 */
/* clang-format off */
static const char operands[2][256 + 1] = {
    "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx" "................" "xxxmxxxxzZbB...." "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm" "..........x....." "qqqq....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.xxBZx.xxxbxx" "mmmmxxx.mmmmmmmm" "bbbbbbbbzzxb...." "xxxxx.gG......mm",
    "mmmmx.xxxxxxxm.x" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "x.x.xxxxxxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "xx.mBmxxxxxmBmmm" "mmmmmmmmmxBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmx"};
/* clang-format on */

static uint64_t take_signed(const uint8_t **at, unsigned size)
{
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    const uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;
    return (value ^ sign) - sign;
}

/* The REX prefix holds the fourth bits of the registers' numbers. */
static const uint8_t *decode_modrm(const uint8_t *at, unsigned rex, struct x86_instruction *out)
{
    const unsigned mode = *at >> 6, rm = *at & 7U;
    out->extension = *at++ >> 3 & 7U;
    out->reg = (int)(out->extension | (rex & 4) << 1);
    if (mode == 3) {
        out->rm = (int)(rm | (rex & 1) << 3);
        return at;
    }
    const bool has_index = rm == RSP && ((*at >> 3 & 7) != RSP || rex & 2);
    const unsigned base = rm == RSP ? *at++ & 7U : rm;
    const bool has_base = mode || base != RBP;
    out->base = has_base && !has_index ? (int)(base | (rex & 1) << 3) : NO_REGISTER;
    out->displacement = take_signed(&at, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
    return at;
}

static bool decode(const struct x86_memory *memory, uint64_t address, struct x86_instruction *out)
{
    uint8_t code[3 * MAX_INSTRUCTION_BYTES] = {0};
    const size_t size = memory->read_code(memory->context, address, code, MAX_INSTRUCTION_BYTES);
    const uint8_t *at = code + strspn((char *)code, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3");
    const bool has_size_prefix = memchr(code, 0x66, (size_t)(at - code)) != NULL;
    const unsigned rex = *at >> 4 == 4 ? *at++ : 0;
    const unsigned z_size = has_size_prefix && !(rex & 8) ? 2 : 4;

    /* The escapes and the prefixes VEX (C4, C5) and EVEX (62) each choose a table of opcodes. */
    unsigned table = 0;
    const bool is_vector = *at == 0xc4 || *at == 0xc5 || *at == 0x62;
    if (is_vector) {
        table = *at == 0xc5 ? 1 : at[1] & 7U;
        at += *at == 0xc5 ? 2 : *at == 0xc4 ? 3 : 4;
    } else if (*at == 0x0f) {
        table = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
        at += table == 1 ? 1 : 2;
    }
    int form = table == 3 ? 'B' : table > 1 ? 'm' : operands[table][*at];
    *out = (struct x86_instruction){(table + 8U * is_vector) << 8 | *at++, .reg = NO_REGISTER,
                                    .rm = NO_REGISTER, .base = NO_REGISTER};
    if (strchr("mBZgG", form))
        at = decode_modrm(at, rex, out);
    else
        out->rm = (int)((out->opcode & 7) | (rex & 1) << 3);
    if (strchr("gG", form))
        form = out->extension > 1 ? 'm' : form == 'g' ? 'B' : 'Z';
    out->immediate = take_signed(&at, strchr("bB", form)                        ? 1
                                      : form == 'w'                             ? 2
                                      : form == 'q' || (form == 'v' && rex & 8) ? 8
                                      : strchr("zZv", form)                     ? z_size
                                                                                : 0);
    out->length = (unsigned)(at - code);
    return form != 'x' && out->length <= size;
}

/* What the emulation knows at `pc`. A value of zero is not known. */
struct x86_state {
    uint64_t pc, sp, fp;
    uint64_t pushed_at;             /* the address of the last push */
    uint64_t fp_saved_at, saved_fp; /* an emulated push of the frame pointer, which no memory has */
    uint64_t highest_call_sp;       /* a function's return address is above where it makes calls */
};

enum control_flow { FLOW_NEXT, FLOW_BRANCH, FLOW_JUMP, FLOW_RETURN, FLOW_UNKNOWN };

static uint64_t add_if_known(uint64_t value, uint64_t amount)
{
    return value ? value + amount : 0;
}

static uint64_t value_of(const struct x86_state *state, int number)
{
    return number == RSP ? state->sp : number == RBP ? state->fp : 0;
}

static void assign(struct x86_state *state, int number, uint64_t value)
{
    if (number == RSP)
        state->sp = value;
    else if (number == RBP)
        state->fp = value;
}

static void push(struct x86_state *state, int number)
{
    state->pushed_at = state->sp = add_if_known(state->sp, -(uint64_t)WORD);
    if (number == RBP && !state->fp_saved_at) {
        state->fp_saved_at = state->sp;
        state->saved_fp = state->fp;
    }
}

static void load(const struct x86_memory *memory, struct x86_state *state, int number,
                 uint64_t address)
{
    uint64_t value = state->saved_fp;
    if (number != RSP && number != RBP)
        return;
    if (!address || (address != state->fp_saved_at &&
                     !(memory->read_stack && memory->read_stack(memory->context, address, &value))))
        value = 0;
    assign(state, number, value);
}

static void pop(const struct x86_memory *memory, struct x86_state *state, int number)
{
    const uint64_t address = state->sp;
    state->sp = add_if_known(state->sp, WORD);
    load(memory, state, number, address);
}

/* Applies what an instruction does to the stack pointer and the frame pointer. */
static void emulate_sp_and_fp(const struct x86_memory *memory, struct x86_state *state,
                              const struct x86_instruction *in)
{
    enum { ADD = 0, SUB = 5, CMP = 7, CALL = 2, PUSH = 6 };
    const unsigned opcode = in->opcode;
    if (opcode >= 0x50 && opcode < 0x58) {
        push(state, in->rm);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
               (opcode == 0xff && in->extension == PUSH)) {
        push(state, NO_REGISTER);
    } else if ((opcode >= 0x58 && opcode < 0x60) || opcode == 0x8f || opcode == 0x9d) {
        pop(memory, state, opcode == 0x9d ? NO_REGISTER : in->rm);
    } else if (opcode == 0xc9) { /* leave */
        state->sp = state->fp;
        pop(memory, state, RBP);
    } else if ((opcode == 0x81 || opcode == 0x83) && in->extension != CMP) {
        const uint64_t amount = in->extension == ADD ? in->immediate : -in->immediate;
        const bool is_sum = in->extension == ADD || in->extension == SUB;
        assign(state, in->rm, is_sum ? add_if_known(value_of(state, in->rm), amount) : 0);
    } else if (opcode == 0x89) { /* mov */
        assign(state, in->rm, value_of(state, in->reg));
    } else if (opcode == 0x8b && in->rm != NO_REGISTER) { /* mov, the other way */
        assign(state, in->reg, value_of(state, in->rm));
    } else if (opcode == 0x8b) {
        load(memory, state, in->reg, add_if_known(value_of(state, in->base), in->displacement));
    } else if (opcode == 0xe8 || (opcode == 0xff && in->extension == CALL)) {
        state->highest_call_sp = MAX(state->highest_call_sp, state->sp);
    } else if (opcode == 0x8d) { /* lea */
        assign(state, in->reg, add_if_known(value_of(state, in->base), in->displacement));
    } else if (opcode == 0x39 || opcode == 0x3b || opcode == 0x87) {
        /* The stack pointer is compared only in a loop that moves it, and exchanged for another. */
        state->sp = in->reg == RSP || in->rm == RSP ? 0 : state->sp;
    } else if (opcode < 0x38 && (opcode & 5) == 1) { /* add, sub, and, xor and their like */
        assign(state, opcode & 2 ? in->reg : in->rm, 0);
    }
}

/* Steps over one instruction, assuming that a call returns. `target` is where it would jump. */
static enum control_flow execute(const struct x86_memory *memory, struct x86_state *state,
                                 uint64_t *target)
{
    struct x86_instruction in;
    const bool is_known = decode(memory, state->pc, &in);
    state->pc += in.length;
    *target = state->pc + in.immediate;
    if (!is_known)
        return FLOW_UNKNOWN;
    emulate_sp_and_fp(memory, state, &in);
    if (in.opcode >> 4 == 0x7 || in.opcode >> 4 == 0x18)
        return FLOW_BRANCH;
    if (in.opcode == 0xe9 || in.opcode == 0xeb)
        return FLOW_JUMP;
    if (in.opcode == 0xc2 || in.opcode == 0xc3)
        return FLOW_RETURN;
    const bool is_indirect_jump = in.opcode == 0xff && (in.extension == 4 || in.extension == 5);
    return is_indirect_jump ? FLOW_UNKNOWN : FLOW_NEXT;
}

/* Remembers the latest targets of jumps and branches, so that a loop is followed only once. */
static bool is_new_target(uint64_t seen[MAX_SEEN_TARGETS], uint64_t target)
{
    const bool is_new = seen[target % MAX_SEEN_TARGETS] != target;
    seen[target % MAX_SEEN_TARGETS] = target;
    return is_new;
}

/*
 * Every path to a return agrees about the frame, so this goes as far forward as it can at each
 * branch, and tries the other way only after a dead end. A call that never returns is such a dead
 * end: it seems to lead into the next function.
 */
bool x86_find_caller(const struct x86_memory *memory, struct x86_frame *frame,
                     bool pc_is_return_address)
{
    uint64_t seen[MAX_SEEN_TARGETS] = {0}, target;
    struct x86_state state = {frame->pc, frame->sp, frame->fp,
                              .highest_call_sp = frame->sp - !pc_is_return_address};
    struct x86_state branches[MAX_BRANCHES];
    size_t untaken = 0;
    for (int count = 0; count < MAX_INSTRUCTIONS; count++) {
        const enum control_flow flow = execute(memory, &state, &target);
        if (flow == FLOW_RETURN && state.sp > state.highest_call_sp &&
            state.sp != state.pushed_at) {
            /* The operand of a return, in `target`, is the size of the arguments that it pops. */
            *frame = (struct x86_frame){.sp = state.sp + WORD + (target - state.pc), state.fp};
            return memory->read_stack(memory->context, state.sp, &frame->pc);
        }
        if (flow == FLOW_BRANCH && is_new_target(seen, target)) {
            if (untaken < MAX_BRANCHES) {
                branches[untaken] = state;
                branches[untaken++].pc = MIN(state.pc, target);
            }
            state.pc = MAX(state.pc, target);
        } else if (flow == FLOW_JUMP && is_new_target(seen, target)) {
            state.pc = target;
        } else if (flow != FLOW_NEXT && flow != FLOW_BRANCH) {
            if (!untaken)
                return false;
            state = branches[--untaken];
        }
    }
    return false;
}

/*
 * This reads straight through the function, since a jump table cannot be followed. The code after
 * an epilogue has the frame that the function had at its last branch.
 */
bool x86_frame_size(const struct x86_memory *memory, uint64_t prologue, uint64_t pc, uint64_t *size)
{
    const struct x86_memory code = {memory->read_code, NULL, memory->context};
    struct x86_state state = {prologue, .sp = UINT64_C(1) << 40}, at_branch = {0};
    for (int count = 0; count < MAX_INSTRUCTIONS && state.pc < pc && state.sp; count++) {
        uint64_t target;
        const enum control_flow flow = execute(&code, &state, &target);
        if (flow != FLOW_NEXT && state.fp) {
            at_branch = state;
        } else if (flow != FLOW_NEXT && flow != FLOW_BRANCH) {
            at_branch.pc = state.pc;
            state = at_branch;
        }
    }
    *size = state.fp - state.sp;
    return state.pc == pc && state.sp && state.fp >= state.sp;
}
