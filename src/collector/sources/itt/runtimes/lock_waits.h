/*
 * Waits for locks, and holds. A lock announces a wait before it knows whether it will have to wait.
 * So a wait counts if another thread released the lock meanwhile. A program's own lock may also
 * have been held by code that announces nothing, or by another process. A wait for one therefore
 * counts too if the thread slept or spun in it, but not if it only lost its CPU.
 */
#pragma once

#include "collector/sources/itt/runtimes/registry.h"
#include "collector/sources/itt/runtimes/runtime_thread.h"

/* The flags of a sync object's entry. */
enum {
    SYNC_INTERNAL = ENTRY_OWNERS,     /* a runtime's own, at which idle workers wait */
    SYNC_SHARED = ENTRY_OWNERS << 1,  /* readers hold it together, and may become writers */
    SYNC_SIGNAL = ENTRY_OWNERS << 2,  /* whoever releases it did not acquire it, so none holds it */
    SYNC_HELD = ENTRY_OWNERS << 3,    /* some thread has acquired it and then released it */
    SYNC_BARRIER = ENTRY_OWNERS << 4, /* of OpenMP; see teams.h */
    SYNC_JOIN = ENTRY_OWNERS << 5,    /* the barrier that ends an OpenMP region */
    SYNC_TASKWAIT = ENTRY_OWNERS << 6, /* a barrier for one thread's OpenMP tasks */
    SYNC_COMPLETE = ENTRY_OWNERS << 7, /* every release of it is announced */
};

/* Where releases do not tell whether a thread had to wait, this does: some microseconds. */
enum { CERTAIN_WAIT_TICKS = 1 << 15 };

#define SYNC_UNKNOWN_TYPE "(unknown)"

/* One sync call. */
struct sync {
    struct api_call call;
    struct runtime_thread *thread;
    uintptr_t address;
    struct entry *object; /* null if it was never created, or has been forgotten */
};

/* By address. */
extern struct registry sync_objects __attribute__((visibility("hidden")));

void locks_prepare(const struct sync *sync);
void locks_cancel(const struct sync *sync);
void locks_acquired(const struct sync *sync);
void locks_releasing(const struct sync *sync);

/* Ends the calling thread's wait and hold, if it has any. */
void locks_destroy(const struct sync *sync);
