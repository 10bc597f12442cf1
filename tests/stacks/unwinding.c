/* The callers in a stack are the true ones, or are marked as missing. */
#include "stacks/support.h"
#include "support/outputs.h"

SUITE(unwinding);

static json_t *sample(const char *flags, const char *scene)
{
    build("frames", flags);
    return report("--stacks -- ./frames %s", scene);
}

Test(unwinding, a_thread_has_stacks_after_the_main_thread_has_ended)
{
    json_t *const document = sample("", "without_main");
    assert_mostly(row(document, "work"), "running", "*;run_plain;plain;leaf;burn;*");
    assert_mostly(row(document, "rest"), "blocked", "*;run_plain;usleep;*");
}

Test(unwinding, a_signal_handler_is_beneath_what_it_interrupted)
{
    assert_mostly(row(sample("", "same_stack"), "work"), "running",
                  ";_start;*;signalled;*raise;*\\[signal handler called];on_signal;leaf;*");
}

Test(unwinding, a_handler_that_sleeps_on_another_stack_has_its_callers)
{
    json_t *const work = row(sample("", "other_stack"), "work");
    assert_mostly(work, "blocked",
                  ";_start;*;signalled;*raise;*\\[signal handler called];on_signal;rest;*");
    assert_mostly(work, "running", ";\\[*];*\\[signal handler called];on_signal;leaf;*");
}

Test(unwinding, a_frame_that_is_larger_than_the_copy_cuts_the_stack_and_says_so)
{
    json_t *const document = sample("", "large_frame");
    assert_mostly(row(document, "work"), "running", ";\\[stack cut];large_frame;leaf;*");
    cr_assert(count_matching(document, "warnings", "code", "stacks_cut"));

    /* This sleep lasts until the report is done, however long reading the symbols takes. */
    struct target *const target = target_start("env STAY=1 itt-top exec ./frames large_frame");
    target_read_line(target);
    assert_mostly(row(report("--stacks --duration 0.5 -p %d", target->pid), "work"), "blocked",
                  ";_start;*;main;large_frame;rest;*");
}

Test(unwinding, c_that_go_has_called_does_not_look_whole)
{
    require(run("go version").status == 0, "Go");
    run_ok("mkdir go && cd go && cp " PROGRAMS "from_go.go " PROGRAMS "scene.h . && "
           "cp \"$SOURCE\"/src/stub/stub.c . && echo 'module from_go' >go.mod && "
           "CGO_CFLAGS=\"-O2 -D_GNU_SOURCE -I$SOURCE/include -I$SOURCE/src\" "
           "CGO_LDFLAGS='" SANITIZER_LIBS " -ldl' GOCACHE=$PWD/cache go build -o ../from_go");
    assert_mostly(row(report("--stacks -- ./from_go"), "work"), "running",
                  ";\\[callers unknown];runtime.asmcgocall*;work_in_c;*");
}

#ifdef __x86_64__

static void check_sleepers(const char *flags)
{
    json_t *const document = sample(flags, "sleep_over_old_frames");
    assert_mostly(row(document, "fixed"), "blocked",
                  ";_start;*;main;sleep_over_old_frames;call;fixed_frame;syscall;");
    json_t *const variable = row(document, "variable");
    assert_is(stack_ms(variable, NULL, "*;finished;*"), 0);
    /* The frame pointer is known only if libc has saved it. */
    cr_assert_geq(stack_ms(variable, "blocked", ";\\[callers unknown];variable_frame;rest;*") +
                      stack_ms(variable, "blocked", ";_start;*;call;variable_frame;rest;*"),
                  150);
}

Test(unwinding, a_sleeper_gets_no_caller_that_has_returned)
{
    check_sleepers("-fno-omit-frame-pointer");
    check_sleepers("-O0");
}

Test(unwinding, generated_code_gets_no_caller_that_has_returned)
{
    assert_mostly(row(sample("", "run_over_old_frames"), "work"), "running",
                  ";_start;*;main;run_over_old_frames;call;\\[generated code];");
}

Test(unwinding, code_without_call_frame_information_has_its_callers)
{
    assert_mostly(row(sample("-fno-asynchronous-unwind-tables -fno-exceptions", "plain"), "work"),
                  "running", ";_start;*;main;plain;leaf;burn;*");
}

#endif
