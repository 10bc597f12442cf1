/*
 * Counts waits for locks, and how long locks are held, as facets of the innermost task.
 *
 * A lock announces a wait (prepare) before it knows whether it will have to wait. So a wait counts
 * only if another thread released the lock meanwhile. A program's own lock may also have been held
 * by code that announces nothing, or by another process. A wait for such a lock therefore also
 * counts if the thread slept or spun in it, but not if it only lost its CPU.
 */
#pragma once

#include "collector/sources/itt/runtimes/registry.h"
#include "collector/sources/itt/runtimes/runtime_thread.h"

/* The flags of a lock or a barrier in the registry. */
enum {
    SYNC_INTERNAL = OBJECT_NEXT_FLAG,      /* a runtime's own, where idle workers wait */
    SYNC_SHARED = OBJECT_NEXT_FLAG << 1,   /* a read-write lock */
    SYNC_SIGNAL = OBJECT_NEXT_FLAG << 2,   /* released by threads that never acquired it */
    SYNC_HELD = OBJECT_NEXT_FLAG << 3,     /* some thread has acquired and then released it */
    SYNC_BARRIER = OBJECT_NEXT_FLAG << 4,  /* of OpenMP; see openmp_teams.h */
    SYNC_JOIN = OBJECT_NEXT_FLAG << 5,     /* the barrier that ends an OpenMP region */
    SYNC_TASKWAIT = OBJECT_NEXT_FLAG << 6, /* a barrier for one thread's OpenMP tasks */
    SYNC_COMPLETE = OBJECT_NEXT_FLAG << 7, /* every release of it is announced */
};

/* Where releases do not tell whether a thread had to wait, a shorter wait than this is ignored. */
enum { CERTAIN_WAIT_TICKS = 1 << 15 };

#define SYNC_UNKNOWN_TYPE "(unknown)"

/* What is known during one of ITT's sync calls. */
struct sync_call {
    struct api_call call;
    struct runtime_thread *thread;
    uintptr_t address;
    struct registered_object *object; /* null if it was never created, or has been forgotten */
};

/* The locks and barriers, by their addresses. */
extern struct object_registry sync_objects HIDDEN;

void locks_prepare(const struct sync_call *sync);
void locks_cancel(const struct sync_call *sync);
void locks_acquired(const struct sync_call *sync);
void locks_releasing(const struct sync_call *sync);

/* Ends the calling thread's wait and hold, if it has any. */
void locks_destroy(const struct sync_call *sync);
