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
    struct thread_slot *next_slot, *next_exited;
    pid_t tid;
    clockid_t cpu_clock;
    bool exited;
    char name[LIMIT_THREAD_NAME_BYTES + 1]; /* as the program set it; a forked child keeps it */
    struct tree_reserve reserve;
};

/* Tells viewers that the calling thread is exiting. The thread may still use its slot. */
void slot_leave(struct thread_slot *slot);

/* A name that is too long is cut, and ends with an ellipsis. */
void slot_set_name(struct thread_slot *slot, const char *name, size_t length);

/* Gives the calling thread a slot in the segment, which must exist. Null if it cannot. */
struct thread_slot *slot_attach(struct local_state *local);

/* Publishes a lock wait or hold as open, until its `what` is zeroed. Null if too many are open. */
struct seg_open *slot_publish_facet(struct thread_slot *slot, const struct path_node *facet,
                                    uint64_t start);

/* Why a thread has no slot. */
enum warning slot_refusal_cause(void);

/* Stores each running thread's CPU time and run-queue wait. Call with the setup lock held. */
void slots_store_cpu_times(void);
