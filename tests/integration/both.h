/* Defines a test twice: against our stub, and against Intel's real static part. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#include "support/report.h"

#define HAVE_INTEL (access(BUILD_DIR "/tests/programs/script-intel", X_OK) == 0)
#define INTEL_NEEDS "conda-forge's ittapi-static; configure with ITTAPI_PREFIX"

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
        require(HAVE_INTEL, INTEL_NEEDS); \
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

/* `starved` is about the machine that runs the test, so it may come at any time. */
static inline void assert_no_warnings(json_t *process)
{
    for (size_t i = 0; i < length(process, "warnings"); i++) {
        const char *const code = string(element(process, "warnings", i), "code");
        cr_assert(strcmp(code, "starved") == 0, "unexpected warning: %s", code);
    }
    assert_is(number(process, "dropped"), 0);
}
