/* Says where a sampled stack is in the program's own words, and not in those of its libraries. */
#pragma once

#include "model/data/path.h"

struct site {
    /* The program's innermost function, or failing that a library's. Null if none has a name. */
    const struct path *function;
    /* The library function that it had called, such as memcpy or fsync; or null. */
    const struct path *callee;
    /* A helper such as now_ms between the two, which only reads the clock; or null. */
    const struct path *clock_helper;
};

struct site stack_site(const struct path *stack);

/* The nearest of the program's own functions that called this one, in the same task; or null. */
const struct path *stack_caller(const struct path *function);

/* Whether the innermost function is Python's own, with none of the user's above it. */
bool stack_is_in_python_library(const struct path *stack);

/* Without debug information, a thread's lambda is inlined into this function of std::thread. */
bool function_holds_lambda(const struct path *function);

/* The program's outermost function, in which its thread started. Null if that is not known. */
const struct path *stack_entry_function(const struct path *stack);

/* "compress.c:13", with no folder. Null if the line is not known. */
const char *function_line(const struct path *function);
