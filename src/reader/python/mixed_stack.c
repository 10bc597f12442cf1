#include "reader/python/mixed_stack.h"

#include "model/data/pseudo.h"
#include "util/text.h"

static const struct loaded_code *code_of(const struct native_stack *native, size_t index)
{
    return space_find_code(native->space, native->chain->addresses[index], native->time_ns);
}

static const char *symbol_of(const struct native_stack *native, size_t index)
{
    const struct loaded_code *const code = code_of(native, index);
    const struct function_symbol *const function =
        code ? loaded_code_function(code, native->chain->addresses[index]) : NULL;
    return function ? function->symbol : "";
}

static size_t next_evaluator(const struct native_stack *native, size_t index)
{
    while (index < native->chain->count &&
           !text_starts_with(symbol_of(native, index), "_PyEval_EvalFrameDefault"))
        index++;
    return index;
}

size_t mixed_find_evaluator(const struct native_stack *native)
{
    return next_evaluator(native, 0);
}

/* The index of the call whose stack frame holds the marker, or else the number of calls. */
static size_t call_with_marker(const struct call_chain *chain, uint64_t marker)
{
    for (size_t i = 0; i + 1 < chain->count; i++)
        if (chain->registers[i].values[REGISTER_SP] <= marker &&
            marker < chain->registers[i + 1].values[REGISTER_SP])
            return i;
    return chain->count;
}

static bool points_into(const struct python_code *code, uint64_t value)
{
    return value > code->start && value <= code->end;
}

/* For some opcodes the instruction pointer is spilled to the stack, where it may be stale. */
static bool is_spilled(const struct native_stack *native, size_t call,
                       const struct python_code *code)
{
    const struct registers *const registers = native->chain->registers;
    const uint64_t base = registers[0].values[REGISTER_SP];
    const uint64_t end = MIN(registers[call + 1].values[REGISTER_SP] - base, native->copy->size);
    uint64_t word;
    for (uint64_t at = registers[call].values[REGISTER_SP] - base;
         at < end && end - at >= sizeof word; at += sizeof word) {
        memcpy(&word, native->copy->bytes + at, sizeof word);
        if (points_into(code, word))
            return true;
    }
    return false;
}

/*
 * Looks for the instruction pointer in the registers of the call that evaluates the frame. That is
 * usually just past the present instruction. If it is found, `instruction` is where the sample was.
 */
static enum stack_fit fit_frame(const struct native_stack *native, const struct python_frame *frame,
                                uint64_t *instruction)
{
    const struct call_chain *const chain = native->chain;
    const struct python_code *const code = frame->code;
    const size_t call = call_with_marker(chain, frame->marker);
    if (call == chain->count)
        return FIT_NONE;
    enum stack_fit fit = native->copy && is_spilled(native, call, code) ? FIT_SPILLED : FIT_NONE;
    for (unsigned number = 0; number < REGISTERS; number++) {
        uint64_t value;
        if (!registers_get(&chain->registers[call], number, &value) || !points_into(code, value) ||
            (call > 0 && !(PRESERVED_REGISTERS >> number & 1)))
            continue;
        if (value == frame->instruction ||
            code_line_at(code, value - 1) == code_line_at(code, frame->instruction)) {
            *instruction = frame->instruction;
            return FIT_LINE;
        }
        *instruction = value - 1;
        fit = FIT_FUNCTION;
    }
    return fit;
}

enum stack_fit mixed_fit(const struct native_stack *native, const struct python_stack *python)
{
    uint64_t unused;
    const struct python_frame *const frame = python->frames.items;
    return python->frames.count &&
                   call_with_marker(native->chain, frame->marker) <= next_evaluator(native, 0)
               ? fit_frame(native, frame, &unused)
               : FIT_NONE;
}

struct python_stack mixed_fit_callers(const struct native_stack *native,
                                      const struct python_stack *python)
{
    uint64_t unused;
    struct python_stack callers = {.frames = python->frames, .is_cut = python->is_cut};
    while (callers.frames.count &&
           fit_frame(native, callers.frames.items, &unused) < FIT_FUNCTION) {
        callers.frames.items++;
        callers.frames.count--;
    }
    callers.lacks_callees = mixed_fit(native, &callers) == FIT_NONE;
    return callers;
}

struct stack_mixer {
    const struct native_stack *native;
    const struct elf_module *interpreter;
    frame_names *names;
};

/*
 * Some builds keep the standard library's C modules in files of their own. A program that links
 * CPython into itself has functions of its own in the same module.
 */
static bool is_interpreter(const struct stack_mixer *mixer, size_t index)
{
    const struct loaded_code *const code = code_of(mixer->native, index);
    if (!code || !code->map.path)
        return false;
    if (code->module != mixer->interpreter)
        return strstr(code->map.path, "/lib-dynload/") != NULL;
    const char *const symbol = symbol_of(mixer->native, index);
    return strstr(basename(code->map.path), "python") || !*symbol ||
           text_starts_with(symbol, "Py") || text_starts_with(symbol, "_Py");
}

static void add_calls(const struct stack_mixer *mixer, size_t first, size_t end)
{
    const struct native_stack *const native = mixer->native;
    for (size_t i = first; i < end; i++) {
        if (is_interpreter(mixer, i))
            continue;
        space_name_address(native->space, native->chain->addresses[i], native->time_ns,
                           mixer->names);
        /* With PYTHONPERFSUPPORT, each Python function has a trampoline of its own name. */
        mixer->names->count -= text_starts_with(vec_last(mixer->names)->function, "py::");
    }
}

/*
 * The calls that start a program or a thread are left out, so that Python stacks have one root
 * whether or not their native frames are known. A program that embeds Python keeps its own.
 */
static void add_outer_calls(const struct stack_mixer *mixer, size_t first)
{
    const struct call_chain *const chain = mixer->native->chain;
    if (chain->ending != ENDING_WHOLE || first == chain->count)
        return;
    const size_t before = mixer->names->count;
    add_calls(mixer, first, chain->count - 1);
    while (mixer->names->count > before && location_is_libc(vec_last(mixer->names)->location))
        mixer->names->count--;
}

/*
 * The interpreter says only that it is collecting garbage now, which is later than the sample. A
 * sample from that collection is on the same line, and at least two calls below the evaluator.
 */
static bool may_be_collecting(enum stack_fit fit, size_t call, size_t calls)
{
    return call == calls || (call >= 2 && (fit == FIT_LINE || fit == FIT_SPILLED));
}

static void add_python_frames(const struct stack_mixer *mixer, const struct python_stack *python)
{
    const struct native_stack *const native = mixer->native;
    const size_t calls = native->chain->count;
    /* The first call that lies outside the frames so far; or `calls`, once that is not known. */
    size_t next = 0;
    VEC_EACH (frame, &python->frames) {
        const bool is_innermost = frame == python->frames.items;
        uint64_t instruction = frame->instruction;
        if (is_innermost || frame->marker != frame[-1].marker) {
            const size_t call = call_with_marker(native->chain, frame->marker);
            uint64_t sampled = instruction;
            const enum stack_fit fit =
                native->is_blocked ? FIT_LINE : fit_frame(native, frame, &sampled);
            /* A frame with a callee must be on the line that called it. */
            const bool agrees = call < calls && call <= next_evaluator(native, next) &&
                                fit >= (is_innermost ? FIT_FUNCTION : FIT_LINE);
            if (is_innermost && python->is_collecting && may_be_collecting(fit, call, calls))
                vec_push(mixer->names, (struct frame_name){"", .function = STACK_COLLECTING});
            else if (agrees)
                add_calls(mixer, next, call);
            instruction = agrees ? sampled : instruction;
            next = agrees ? call + 1 : calls;
        }
        vec_push(mixer->names, code_name_frame(frame->code, instruction));
    }
    add_outer_calls(mixer, next);
}

void mixed_name_frames(const struct native_stack *native, const struct python_stack *python,
                       const struct elf_module *interpreter, frame_names *names)
{
    const struct stack_mixer mixer = {native, interpreter, names};
    if (python) {
        if (python->lacks_callees)
            vec_push(names, (struct frame_name){"", .function = STACK_PYTHON_UNREAD});
        add_python_frames(&mixer, python);
        return;
    }
    add_calls(&mixer, 0, mixed_find_evaluator(native));
    vec_push(names, (struct frame_name){"", .function = STACK_PYTHON_UNREAD});
}
