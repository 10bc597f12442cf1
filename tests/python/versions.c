/* Each version of CPython, as Debian and conda-forge build it, is read truly. */
#include <stdlib.h>
#include <unistd.h>

#include "reader/python/heap.h"
#include "stacks/support.h"

SUITE(versions);

/* No copy of a moving stack is instant, so one stray sample does not fail a test. */
enum { PERIOD_MS = 4 };

#define SCRIPTS "\"$SOURCE\"/tests/python/programs/"

/* `build` is the minor version of a build of conda-forge's, or zero for Debian's. */
/* clang-format off */
#define TEST_EACH_BUILD(name)                    \
    static void name(int build);                 \
    Test(versions, name##_debian) { name(0); }   \
    Test(versions, name##_3_11) { name(11); }    \
    Test(versions, name##_3_12) { name(12); }    \
    Test(versions, name##_3_13) { name(13); }    \
    Test(versions, name##_3_14) { name(14); }    \
    Test(versions, name##_3_15) { name(15); }    \
    static void name(int build)
/* clang-format on */

static const char *python_of(int build)
{
    const char *const prefix = getenv("PYTHONS_PREFIX");
    const char *const python =
        build ? text("%s/python3.%d/bin/python", prefix ? prefix : "", build) : "/usr/bin/python3";
    require(access(python, X_OK) == 0,
            build ? text("conda-forge's Python in $PYTHONS_PREFIX/python3.%d", build) : python);
    return python;
}

static uint64_t offset_named(const struct python_offsets *offsets, const char *name)
{
#define MATCH(field, ...)          \
    if (strcmp(name, #field) == 0) \
        return offsets->field;
    PYTHON_OFFSETS(MATCH)
    cr_assert_fail("no offset is named %s", name);
    return 0;
}

TEST_EACH_BUILD(offsets_are_those_of_the_headers)
{
    static struct python_heap heap;
    struct target *const python = target_start("%s " SCRIPTS "runtime.py", python_of(build));
    const unsigned long minor = strtoul(target_read_line(python), NULL, 10);
    const uint64_t runtime = strtoull(target_read_line(python), NULL, 10);
    const char *const headers = target_read_line(python);
    require(access(text("%s/Python.h", headers), R_OK) == 0, "python3-dev");
    cr_assert(heap_open(&heap, python->pid, (unsigned)minor, runtime));

    const char *const facts = run_ok("cc -I%s " SCRIPTS "offsets.c && echo && ./a.out", headers);
    for (const char *line = facts + 1; *line; line = strchr(line, '\n') + 1) {
        const char *const name = text("%.*s", (int)strcspn(line, " "), line);
        cr_expect_eq(offset_named(&heap.at, name), strtoull(line + strlen(name), NULL, 10),
                     "%s of 3.%lu", name, minor);
    }
#define ASSERT_CHECKED(field, ...) \
    cr_expect(!heap.at.field || strstr(facts, "\n" #field " "), #field " is not checked");
    PYTHON_OFFSETS(ASSERT_CHECKED)
    target_finish(python, 0);
}

static json_t *outside_of(json_t *owner)
{
    return json_object_get(owner, "outside");
}

static json_t *profile_of(int build, const char *script)
{
    return outside_of(
        only_process(report("--stacks=250 -- %s -B " SCRIPTS "%s", python_of(build), script)));
}

TEST_EACH_BUILD(each_function_has_its_share_within_five_points)
{
    json_t *const samples = profile_of(build, "shares.py");
    json_t *const measured = parse(run_ok("cat measured.json")), *value;
    const char *name;
    /* A viewer that gets too little CPU cannot read some frames. Those may be any function's. */
    const double unread_ms = (double)stack_ms(samples, "running", ";\\[Python frames not read];*");
    double all_ms = unread_ms, all_ns = 0;
    json_object_foreach (measured, name, value) {
        all_ms += (double)stack_ms(samples, "running", text("*;main (shares.py);%s (*", name));
        all_ns += json_number_value(value);
    }
    json_object_foreach (measured, name, value) {
        const double share =
            (double)stack_ms(samples, "running", text("*;main (shares.py);%s (*", name)) / all_ms;
        const double truth = json_number_value(value) / all_ns;
        cr_expect(share < truth + 0.05 && share + unread_ms / all_ms > truth - 0.05,
                  "%s has %.3f of %.0f ms, not %.3f, in build %d", name, share, all_ms, truth,
                  build);
    }
    cr_expect_lt(unread_ms, all_ms / 2);
    cr_expect_gt(stack_ms(samples, "running", "*;in_library (shares.py);*deflate*"),
                 stack_ms(samples, "running", "*;in_library (shares.py);*") / 2);
    assert_is(stack_ms(samples, NULL, "*;main (shares.py);*_PyEval*"), 0);
}

TEST_EACH_BUILD(short_calls_are_not_given_to_the_wrong_caller)
{
    json_t *const samples = profile_of(build, "twins.py");
    const char *const wrong[] = {"*;left (twins.py);right_leaf *", "*;right (twins.py);left_leaf *",
                                 "*;with_crc (twins.py);*adler32*",
                                 "*;with_adler (twins.py);*crc32*"};
    cr_assert_gt(stack_ms(samples, "running", "*;main (twins.py);left (twins.py);*"), 0);
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        cr_expect_leq(stack_ms(samples, "running", wrong[i]), PERIOD_MS, "%s", wrong[i]);
}

/* The report's process that sleeps in such a stack, or null. */
static json_t *process_asleep_in(json_t *document, const char *glob)
{
    for (size_t i = 0; i < length(document, "processes"); i++)
        if (stack_ms(outside_of(element(document, "processes", i)), "blocked", glob))
            return element(document, "processes", i);
    return NULL;
}

#define IN_THREAD \
    "*;in_thread (threads.py);in_thread.<locals>.<lambda> (threads.py);Läufer.doze (threads.py);*"
#define IN_CHILD ";<module> (threads.py);in_child (threads.py);*read*"

TEST_EACH_BUILD(threads_have_their_names_and_forked_children_their_frames)
{
    struct target *const python = target_start("%s " SCRIPTS "threads.py", python_of(build));
    target_read_line(python);
    target_read_line(python);
    json_t *document;
    WAIT_UNTIL((document = report("--stacks -d 200ms -p %d", python->pid)) &&
               process_asleep_in(document, IN_THREAD) && process_asleep_in(document, IN_CHILD));
    json_t *const parent = process_asleep_in(document, IN_THREAD);
    thread_named(parent, "MainThread");
    thread_named(parent, "schläfer");
    target_finish(python, 0);
}

Test(versions, functions_are_beneath_the_task_that_was_open)
{
    skip_under_sanitizers();
    require(access(ITTAPI_PREFIX "/bin/python", X_OK) == 0, "conda-forge's ittapi");
    json_t *const document =
        report("--stacks=250 -- " ITTAPI_PREFIX "/bin/python -B " SCRIPTS "marked.py");
    cr_assert_gt(stack_ms(row(document, "first"), "running", "*;parse (marked.py);*"), 0);
    cr_assert_gt(stack_ms(row(document, "second"), "running", "*;render (marked.py);*"), 0);
    cr_assert_leq(stack_ms(row(document, "first"), "running", "*;render *"), PERIOD_MS);
    cr_assert_leq(stack_ms(row(document, "second"), "running", "*;parse *"), PERIOD_MS);
}
