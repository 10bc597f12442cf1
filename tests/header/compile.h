/* Compiles programs as a user would, over our ittnotify.h and stub or over Intel's. */
#pragma once

#include "manual/manual.h"

#define PROGRAMS "\"$SOURCE/tests/header/programs\""
#define COLLECTOR "\"$BUILD/libitt-top-collector.so\""

/* Words for a compiler's command line. */
struct static_part {
    const char *cflags, *libs;
};

/* These skip the test where it cannot run: our stub may have been built with sanitizers. */
struct static_part our_part(void);
struct static_part intel_part(void);
/* The same header, with INTEL_NO_ITTNOTIFY_API and no library. */
struct static_part switched_off(struct static_part part);

/* `command` is a compiler with its options and sources. */
void compile_program(const char *command, struct static_part part, const char *output);

/* Builds programs/echo_collector.c, and gives the words that start a program under it. */
const char *under_echo_collector(void);
