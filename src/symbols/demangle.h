/*
 * Turns the symbols of C++, Rust and Fortran into names. It drops the suffixes of the clones that
 * optimisers make of a function, such as `parse.cold`, so that a clone counts as its function.
 */
#pragma once

#include <stddef.h>

enum name_form {
    NAME_SHORT, /* geometry::Mesh<float>::refine */
    NAME_FULL,  /* also its parameters, or in Rust its hash */
};

/* Returns an allocated name of at most LIMIT_NAME_BYTES, without the symbol's @version. */
char *demangle(const char *symbol, enum name_form form);

/* The length of a symbol without its version, and without what the optimiser has added to it. */
size_t demangle_stem_length(const char *symbol);
