/* Shell words with which the tests of this suite build and run their programs. */
#pragma once

#include "support/report.h"

#define PROGRAMS "\"$SOURCE\"/tests/stacks/programs/"

/* These go last. The stub is compiled anew, since the library may be built with sanitizers. */
#define WITH_ITT                                                                       \
    " -D_GNU_SOURCE -I\"$SOURCE\"/include -I\"$SOURCE\"/src -pthread -x c \"$SOURCE\"" \
    "/src/stub/stub.c -ldl"

/*
 * Returns the start of a shell line that runs a command as a user who is not root. That user finds
 * a copy of itt-top on PATH, and may use the test's directories.
 */
const char *as_plain_user(void);
