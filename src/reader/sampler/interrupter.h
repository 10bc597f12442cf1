/*
 * Takes the stack of a running thread where perf is refused, by stopping it with ptrace.
 *
 * Only a tracer can let its tracee go on, so the tracer is a process of its own, in a session of
 * its own. Whatever kills or suspends the viewer, it finishes the sample that it has begun. It ends
 * when the viewer does.
 */
#pragma once

#include "reader/sampler/perf_ring.h"

/* All zeros is one that was not started. */
struct interrupter {
    pid_t pid;
    int socket;
};

struct interrupt_request {
    pid_t pid, tid, inner_tid;
    int64_t time_ns; /* on CLOCK_MONOTONIC; in an answer, when the thread was stopped */
};

/* A thread that has ended, or has gone to sleep, brings no answer. */
struct interrupt_answer {
    struct interrupt_request request;
    int error; /* the errno if ptrace was refused */
    struct registers registers;
    size_t size;
    char stack[PERF_MAX_STACK_BYTES];
};

/* Call this while the viewer has one thread. Only on x86-64 can a tracer undo an EINTR. */
void interrupter_start(struct interrupter *interrupter);
void interrupter_stop(struct interrupter *interrupter);

/* Neither of these waits. */
void interrupter_ask(const struct interrupter *interrupter, struct interrupt_request request);
bool interrupter_take(const struct interrupter *interrupter, struct interrupt_answer *answer);
