/*
 * Runs real programs for a test. Each test has a scratch directory as its working directory, and a
 * segment directory of its own in ITT_TOP_DIR. XDG_CONFIG_HOME is "config" in the former. Shell
 * lines find itt-top and the test programs on PATH, and may use $BUILD and $SOURCE. Whatever is
 * returned lasts until the test ends.
 *
 * The test tools have some traps:
 * - Criterion 2.4.1 crashes under ThreadSanitizer, so race tests must be plain programs.
 *   ThreadSanitizer does not model fences either, so torn reads need a direct test.
 * - A leak or undefined behaviour fails a Criterion test only with abort_on_error=1 and
 *   halt_on_error=1 in the sanitizers' options, which `make check` sets.
 * - Criterion's --timeout does not stop a test, while .timeout on the suite does. A --filter that
 *   matches nothing succeeds. Pointers in test parameters crash.
 * - `promtool check metrics` accepts duplicate series and buckets that are not cumulative. Python's
 *   OpenMetrics parser catches the second.
 */
#pragma once

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

#define TEST_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

void harness_setup(void);
void harness_teardown(void);
#define SUITE(name) TestSuite(name, .init = harness_setup, .fini = harness_teardown, .timeout = 240)

const char *text(const char *format, ...) TEST_PRINTF(1);
const char *text_from_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));

/* In a function with arguments like printf's, declares `name` as the formatted text. */
#define FORMAT_ARGUMENTS(name, format)                          \
    va_list arguments;                                          \
    va_start(arguments, format);                                \
    const char *const name = text_from_list(format, arguments); \
    va_end(arguments)

struct result {
    int status; /* as the shell gives it */
    const char *out, *err;
};

struct result run(const char *format, ...) TEST_PRINTF(1);
/* Requires status 0. Returns standard output. */
const char *run_ok(const char *format, ...) TEST_PRINTF(1);

/* A program that runs beside the test, with pipes to its standard input and output. */
struct target {
    pid_t pid;
    FILE *in, *out;
};

/* The shell execs the line, so `pid` is the program's. */
struct target *target_start(const char *format, ...) TEST_PRINTF(1);
/* Starts tests/programs/script under the collector, and has it carry out these commands. */
struct target *script_start(const char *commands);
/* Sends commands to a script, and waits until it has carried them out. */
void script_do(struct target *target, const char *format, ...) TEST_PRINTF(2);
const char *target_read_line(struct target *target);
/* Closes its input, sends the signal unless that is zero, and waits. Returns the exit status. */
int target_finish(struct target *target, int signal_number);

/* Sleeps a little. False once a wait has gone on for too long. */
bool keep_waiting(int *attempts);
#define WAIT_UNTIL(condition)             \
    for (int attempts = 0; !(condition);) \
    cr_assert(keep_waiting(&attempts), "gave up waiting for %s", #condition)

#define assert_has(haystack, needle)                                                    \
    do {                                                                                \
        const char *const whole = (haystack), *const part = (needle);                   \
        cr_assert(strstr(whole, part) != NULL, "expected \"%s\" in:\n%s", part, whole); \
    } while (0)
#define assert_lacks(haystack, needle)                                                        \
    do {                                                                                      \
        const char *const whole = (haystack), *const part = (needle);                         \
        cr_assert(strstr(whole, part) == NULL, "did not expect \"%s\" in:\n%s", part, whole); \
    } while (0)
#define assert_between(value, minimum, maximum)                                                    \
    do {                                                                                           \
        const long long actual = (long long)(value), low = (long long)(minimum),                   \
                        high = (long long)(maximum);                                               \
        cr_assert(actual >= low && actual <= high, "%s is %lld, not %lld to %lld", #value, actual, \
                  low, high);                                                                      \
    } while (0)
#define assert_is(value, expected)                                                   \
    do {                                                                             \
        const long long actual = (long long)(value), wanted = (long long)(expected); \
        cr_assert(actual == wanted, "%s is %lld, not %lld", #value, actual, wanted); \
    } while (0)

/* Skips the test and says why, unless CI is set: there, nothing may be skipped. */
void require(bool condition, const char *what);
/* Requires a program on PATH. */
void require_program(const char *name);
/* Requires an optional program in the build's tests folder, and returns its path. */
const char *built_program(const char *name, const char *needs);
#define NEEDS_INTEL "conda-forge's ittapi-static; configure with ITTAPI_PREFIX"
/* For a test that limits the address space, or loads the collector into a foreign program. */
void skip_under_sanitizers(void);

/*
 * Returns the start of a shell line that runs a command as a user who is not root. That user finds
 * a copy of itt-top on PATH, and may use the test's directories.
 */
const char *as_plain_user(void);

/* A seeded generator, so that a failure can be repeated. From 0 to `bound` - 1. */
uint64_t random_below(uint64_t *state, uint64_t bound);

void keep_until_teardown(void *memory, void (*release)(void *));
