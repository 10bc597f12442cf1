/* Finds the source line and the inlined calls at an address, from the DWARF of one file. */
#pragma once

#include <elfutils/libdw.h>

#include "util/vec.h"

/* A range of addresses that one compilation unit covers. */
struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
    uint64_t dropped_end; /* functions that the linker dropped seem to lie from 0 up to this */
};

/* Sorted by address. We build it since Clang writes no .debug_aranges by default. */
typedef VEC(struct unit_range) line_index;

/* A function, and the line in it that an address belongs to. The strings belong to the DWARF. */
struct source_line {
    const char *inlined;   /* the symbol or name of an inlined function; null for the outermost */
    const char *file;      /* or null */
    const char *directory; /* where the compiler ran, to which `file` may be relative; or null */
    int line;
    /* Where the inlined function is written, if it is a lambda, which has no name of its own. */
    const char *lambda_file;
    int lambda_line;
};

enum { MAX_INLINED = 16 };

/* `split_file` is set to the name of a .dwo file, if a unit keeps its inlined calls in one. */
line_index lines_read(Dwarf *dwarf, const char **split_file);

/* Fills in the function at an address, and then those inlined there. Returns their count. */
size_t lines_at(const line_index *index, uint64_t address, struct source_line lines[MAX_INLINED]);
