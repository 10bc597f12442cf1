/* The names and line tables of a process's code objects, each of which is read only once. */
#pragma once

#include "reader/python/heap.h"
#include "reader/unwind/address_space.h"
#include "util/map.h"

/* The bytecode before the address `end`, and after that of the previous range, is on this line. */
struct line_range {
    uint64_t end;
    int64_t line; /* zero if it is on none */
};

struct python_code {
    uint64_t start, end; /* the addresses of its bytecode */
    char *function;      /* "Loader.next (data.py)" */
    char *file;          /* in full */
    bool is_shim;        /* it is the interpreter's own, and has no source */
    VEC(struct line_range) lines;
    struct map locations; /* its keys are the strings that code_name_frame has given out */
};

/* All zeros is empty, but the owner sets `code_type`. */
struct code_cache {
    uint64_t code_type; /* the address of PyCode_Type */
    struct map codes;
    size_t size;         /* of what was read and kept, in bytes */
    uint64_t generation; /* it grows whenever the codes are freed */
};

/* Null if no valid code object is at the address. */
struct python_code *code_cache_get(struct code_cache *cache, struct python_heap *heap,
                                   uint64_t address);
/* Clears the cache if it has grown too large. */
void code_cache_trim(struct code_cache *cache);
void code_cache_clear(struct code_cache *cache);

/* The line of the instruction at an address, or zero. */
int64_t code_line_at(const struct python_code *code, uint64_t instruction);
/* The text lasts as long as the code. */
struct frame_name code_name_frame(struct python_code *code, uint64_t instruction);
