/* How the tests of this suite build and run their programs, and read stacks. */
#pragma once

#include "support/report.h"

#define PROGRAMS "\"$SOURCE\"/tests/stacks/programs/"

/* A collector that is built with sanitizers needs their libraries in its target. */
#ifdef __SANITIZE_ADDRESS__
#define SANITIZER_LIBS " -Wl,--no-as-needed -lasan -lubsan"
#else
#define SANITIZER_LIBS ""
#endif

/* These go last. The stub is compiled anew, so that it has the same flags as the program. */
#define WITH_ITT                                                                     \
    SANITIZER_LIBS " -D_GNU_SOURCE -I\"$SOURCE\"/include -I\"$SOURCE\"/src -pthread" \
                   " -x c \"$SOURCE\"/src/stub/stub.c -ldl"

/*
 * Builds a program of tests/stacks/programs here, under the name of its source. With no flags it
 * copies the program that local.mk has built, which saves dozens of compilations.
 */
void build(const char *name, const char *flags);

/* The `functions` of a stack, outermost first, each between semicolons. */
const char *joined(json_t *functions);

/* How long a row spent in a state, or in any if that is null, in stacks that match a glob. */
int64_t stack_ms(json_t *row, const char *state, const char *glob);

/* Requires that nine tenths of a row's time in a state, and at least 150 ms, are in such stacks. */
void assert_mostly(json_t *row, const char *state, const char *glob);

/* The message of the report's only warning of this code, or "" if it has none. */
const char *problem_of(json_t *document, const char *code);
