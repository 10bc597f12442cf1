/* Source lines and inlined calls, from the DWARF of one file. */
#pragma once

#include "symbols/image.h"
#include "util/vec.h"

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

/* Where the code of each source file is. Clang writes no such index by default. */
typedef VEC(struct unit_range) line_index;

/* A function and the line that it has got to. Its texts belong to the image. */
struct source_line {
    const char *inlined; /* the symbol or name of an inlined function; null for the outermost */
    const char *file;    /* without its directory; or null */
    int line;
};

enum { MOST_INLINED = 16 };

line_index lines_read(const struct image *image);

/* Fills in the function at an address and then those inlined there. Gives their count, from 1. */
size_t lines_at(const line_index *index, uint64_t address, struct source_line lines[MOST_INLINED]);
