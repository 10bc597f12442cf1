/* Defines a test twice: against our stub, and against Intel's real static part. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#include "support/report.h"

static inline void require_intel(void)
{
    built_program("programs/script-intel", NEEDS_INTEL);
}

/* aarch64.sh puts another build of the program in its place. */
static inline const char *stub_script(void)
{
    const char *const other = getenv("TEST_SCRIPT");
    return other ? other : "script";
}

/* The body gets the name of the script program in `script`. */
#define BOTH(suite, name)                 \
    static void name(const char *script); \
    Test(suite, name##_with_stub)         \
    {                                     \
        name(stub_script());              \
    }                                     \
    Test(suite, name##_with_intel)        \
    {                                     \
        require_intel();                  \
        name("script-intel");             \
    }                                     \
    static void name(const char *script)

/* Runs commands to their end, and gives the process's report. */
#define RUN(commands) only_process(report("-- %s '%s'", script, commands))

/* The program tests/programs/corners, with the same static part as `script`. */
#define CORNERS text("corners%s", script + strlen("script"))

/* Makes clock 1 count nanoseconds. */
#define NS_CLOCK "clock 1 1000000000 0;"

static inline const char *slowest_metadata(json_t *process, const char *path)
{
    return string(json_object_get(row(process, path), "slowest"), "metadata");
}
