/*
 * Where each version of CPython keeps what the reader needs, in a 64-bit build with the GIL.
 * tests/python checks every figure against that version's headers.
 */
#pragma once

#include <stdint.h>

enum { PYTHON_OLDEST = 11, PYTHON_NEWEST = 15 }; /* minor versions of Python 3 */

/*
 * From 3.13 the runtime starts with a table of its own offsets, which may change with any patch
 * release. TABLE(n) stands for the value of word n of that table.
 */
#define TABLE(word) (-(word))

/* X(name, its value in 3.11, 3.12, 3.13, 3.14 and 3.15). What a version lacks is zero. */
/* clang-format off */
#define PYTHON_OFFSETS(X)                                                  \
    X(is_free_threaded,          0,   0, TABLE(2),  TABLE(2),  TABLE(2))   \
    X(runtime_interpreters,     40,  40, TABLE(5),  TABLE(5),  TABLE(5))   \
    X(runtime_gil,             360,   0, 0,         0,         0)          \
    X(interpreter_next,          0,   0, TABLE(8),  TABLE(8),  TABLE(8))   \
    X(interpreter_threads,      16,  72, TABLE(9),  TABLE(9),  TABLE(9))   \
    X(interpreter_gc,          648, 112, TABLE(10), TABLE(11), TABLE(11))  \
    X(interpreter_modules,     888, 944, TABLE(11), TABLE(12), TABLE(12))  \
    X(interpreter_gil,           0, 384, TABLE(14), TABLE(15), TABLE(15))  \
    X(gc_collecting,           200, 200, TABLE(72), TABLE(82), TABLE(95))  \
    X(gil_holder,                8,   8, 8,         8,         8)          \
    X(gil_locked,               16,  16, 16,        16,        16)         \
    X(gil_condition,            32,  32, 32,        32,        32)         \
    X(thread_next,               8,   8, TABLE(21), TABLE(24), TABLE(24))  \
    X(thread_interpreter,       16,  16, TABLE(22), TABLE(25), TABLE(25))  \
    X(thread_frame,             56,  56, TABLE(23), TABLE(26), TABLE(26))  \
    X(thread_pthread,          152, 136, TABLE(24), TABLE(27), TABLE(30))  \
    X(thread_tid,              160, 144, TABLE(25), TABLE(28), TABLE(31))  \
    X(cframe_frame,              8,   0, 0,         0,         0)          \
    X(cframe_previous,          16,   0, 0,         0,         0)          \
    X(frame_previous,           48,   8, TABLE(29), TABLE(32), TABLE(40))  \
    X(frame_code,               32,   0, TABLE(30), TABLE(33), TABLE(41))  \
    X(frame_instruction,        56,  56, TABLE(31), TABLE(34), TABLE(42))  \
    X(frame_owner,              69,  70, TABLE(33), TABLE(36), TABLE(44))  \
    X(frame_is_entry,           68,   0, 0,         0,         0)          \
    X(code_file,               112, 112, TABLE(35), TABLE(40), TABLE(48))  \
    X(code_name,               128, 128, TABLE(37), TABLE(42), TABLE(50))  \
    X(code_lines,              136, 136, TABLE(38), TABLE(43), TABLE(51))  \
    X(code_first_line,          72,  68, TABLE(39), TABLE(44), TABLE(52))  \
    X(code_instructions,       184, 192, TABLE(43), TABLE(48), TABLE(56))  \
    X(object_type,               8,   8, 8,         8,         8)          \
    X(object_length,            16,  16, 16,        16,        16)         \
    X(bytes_items,              32,  32, 32,        32,        32)         \
    X(unicode_state,            32,  32, 32,        32,        32)         \
    X(ascii_text,               48,  40, 40,        40,        40)         \
    X(unicode_text,             72,  56, 56,        56,        56)         \
    X(module_dict,              16,  16, 16,        16,        16)         \
    X(dict_keys,                32,  32, 32,        32,        32)         \
    X(dict_values,              40,  40, 40,        40,        40)         \
    X(keys_log2_index_bytes,     9,   9, 9,         9,         9)          \
    X(keys_kind,                10,  10, 10,        10,        10)         \
    X(keys_count,               24,  24, 24,        24,        24)         \
    X(keys_indices,             32,  32, 32,        32,        32)         \
    X(values_items,              0,   0, 8,         8,         8)          \
    X(type_basic_size,          32,  32, 32,        32,        32)         \
    X(type_shared_keys,        872, 880, 880,       880,       888)        \
    X(opcode_return_value,      83,  83, 36,        35,        33)         \
    X(opcode_return_constant,    0, 121, 103,       0,         0)          \
    X(opcode_return_generator,  75,  75, 35,        34,        32)
/* clang-format on */

struct python_offsets {
#define PYTHON_OFFSET_FIELD(name, ...) uint64_t name;
    PYTHON_OFFSETS(PYTHON_OFFSET_FIELD)
};
