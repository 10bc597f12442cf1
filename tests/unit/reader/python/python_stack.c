#include <criterion/criterion.h>
#include <unistd.h>

#include "model/data/pseudo.h"
#include "reader/python/mixed_stack.h"
#include "unit/reader/python/fake_python.h"

TestSuite(python_stack, .timeout = 240);

#define EACH_VERSION(minor) for (unsigned minor = PYTHON_OLDEST; minor <= PYTHON_NEWEST; minor++)
#define SOUND "Loader.next (data.py) at data.py:12; main (data.py) at data.py:2; "

static struct fake_python fake;

/* The thread's frames, innermost first; or why there are none. */
static const char *stack_text(void)
{
    static const struct call_chain no_calls;
    static char text[256];
    struct python_runtime runtime = {0};
    struct python_stack stack = {0};
    frame_names names = {0};
    char *const unsupported = runtime_open(&runtime, getpid(), fake.symbols);
    snprintf(text, sizeof text, "%s", unsupported ? unsupported : "unread");
    if (!unsupported)
        runtime_list_threads(&runtime);
    const struct python_thread *const thread = runtime_thread(&runtime, FAKE_TID);
    if (thread && python_stack_read(&stack, &runtime, thread)) {
        cr_assert_str_eq(thread->name, "loader");
        mixed_name_frames(&(struct native_stack){.chain = &no_calls, .is_blocked = true}, &stack,
                          NULL, &names);
        int length = 0;
        VEC_EACH (name, &names)
            length += snprintf(text + length, sizeof text - (size_t)length, "%s at %s; ",
                               name->function, name->location);
    }
    vec_free(&names);
    vec_free(&stack.frames);
    runtime_close(&runtime);
    free(unsupported);
    return text;
}

static void assert_stack(const char *expected)
{
    const char *const text = stack_text();
    cr_assert_str_eq(text, expected, "got \"%s\", not \"%s\"", text, expected);
}

Test(python_stack, frames_have_their_functions_and_lines)
{
    EACH_VERSION(minor)
    {
        fake_python_build(&fake, minor);
        assert_stack(SOUND);
    }
}

Test(python_stack, a_frame_that_has_returned_is_no_part_of_the_stack)
{
    EACH_VERSION(minor)
    {
        fake_python_build(&fake, minor);
        fake_set_byte(fake.inner_code + fake.at.code_instructions + 12,
                      fake.at.opcode_return_value);
        assert_stack("main (data.py) at data.py:2; ");
    }
}

Test(python_stack, a_torn_stack_is_refused)
{
    EACH_VERSION(minor)
    {
        const struct python_offsets *const at = &fake.at;
        fake_python_build(&fake, minor);
        const uint64_t damage[][2] = {{at->frame_previous, fake.inner_frame},
                                      {at->frame_previous, 0},
                                      {at->frame_previous, UINT64_MAX},
                                      {at->frame_code, fake.state},
                                      {at->frame_instruction, fake.inner_code}};
        for (size_t i = 0; i < LENGTH(damage); i++) {
            fake_python_build(&fake, minor);
            fake_set(fake.inner_frame + damage[i][0], damage[i][1]);
            assert_stack("unread");
        }
    }
}

Test(python_stack, a_list_of_threads_that_runs_in_a_circle_ends)
{
    fake_python_build(&fake, PYTHON_NEWEST);
    fake_set(fake.state + fake.at.thread_next, fake.state);
    fake_set(fake.interpreter + fake.at.interpreter_next, fake.interpreter);
    assert_stack(SOUND);
}

Test(python_stack, only_the_holder_of_a_locked_gil_collects_garbage)
{
    EACH_VERSION(minor)
    {
        fake_python_build(&fake, minor);
        fake_set(fake.interpreter + fake.at.interpreter_gc + fake.at.gc_collecting, true);
        assert_stack(STACK_COLLECTING " at ; " SOUND);
        fake_set(fake.gil + fake.at.gil_locked, false);
        assert_stack(SOUND);
    }
}

Test(python_stack, a_version_that_cannot_be_read_is_named)
{
    fake_python_build(&fake, 14);
    fake_set(fake.symbols.runtime + 16, true);
    assert_stack("free-threaded Python 3.14");
    fake_set(fake.symbols.version, 0x031000f0);
    assert_stack("Python 3.16");
    fake.symbols.version = 0;
    assert_stack("a Python older than 3.11");
}
