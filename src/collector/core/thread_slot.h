/*
 * A slot holds one thread's call tree, task stack and span rings. A thread takes a slot at its
 * first call and is its only writer. The slot passes to a new thread only once the kernel says that
 * the old thread is gone, because the program's thread destructors may make calls after ours has
 * run.
 */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "collector/base/local_state.h"
#include "collector/core/record.h"
#include "collector/core/wait_accounting.h"

struct thread_slot {
    struct path_tree tree;
    struct wait_accounting waits;
    struct task_stack stack;
    struct span_rings rings;
    struct seg_slot *shared;
    struct path_node **recent_groups; /* made on first use; see task_tags.h */
    struct runtime_thread *runtimes;  /* a source's own state, made on first use */
    /* Under the setup lock. */
    struct thread_slot *next_slot;
    pid_t tid;
    clockid_t cpu_clock;
    bool exited;
    char name[LIMIT_THREAD_NAME_BYTES + 1]; /* as the program set it; a forked child keeps it */
};

/* Registers a destructor, to learn when threads exit. */
void slots_setup(void);

/* Why a thread has no slot. */
enum warning slot_refusal_cause(void);

/* Stores each running thread's CPU time and run-queue wait. Call with the setup lock held. */
void slots_store_cpu_times(void);
