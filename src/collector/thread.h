/*
 * Thread slots. A thread takes one at its first call and is its only writer. The slot passes to a
 * new thread only once the kernel says that the old one is gone, since a thread's destructors and
 * its allocator can still call ITT after ours has run.
 */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "collector/record.h"
#include "collector/self.h"
#include "collector/stack.h"

struct thread {
    struct tree tree;
    struct stack stack;
    struct rings rings;
    struct seg_thread *shared;
    /* Under the setup lock. */
    struct thread *next_slot, *next_exited;
    pid_t tid;
    clockid_t cpu_clock;
    bool exited;
    char name[LIMIT_THREAD_NAME_BYTES + 1]; /* the ITT name, kept for a forked child */
    struct tree_reserve reserve;
};

void threads_setup(void);

/* Gives the calling thread a slot in the present segment. Null if there is none to give. */
struct thread *thread_attach(struct self *self);

/* Why a thread has no slot. */
enum warning threads_shortage(void);

/* Stores each running thread's CPU time. Call with the setup lock held. */
void threads_note_cpu_times(void);
