/*
 * Counts waits for locks, and how long locks are held, as facets of the innermost task.
 *
 * A lock announces a wait (prepare) before it knows whether it will have to wait. So a wait counts
 * only if another thread released the lock meanwhile. A program's own lock may also have been held
 * by code that announces nothing, or by another process. A wait for such a lock therefore also
 * counts if the thread slept or spun in it, but not if it only lost its CPU.
 */
#pragma once

#include "collector/core/thread_slot.h"
#include "collector/sources/itt/runtimes/registry.h"

/* The flags of a lock or a barrier in the registry. */
enum {
    SYNC_INTERNAL = OBJECT_USER_FLAG,          /* a runtime's own, where idle workers wait */
    SYNC_SHARED = OBJECT_USER_FLAG << 1,       /* a read-write lock */
    SYNC_SIGNAL = OBJECT_USER_FLAG << 2,       /* released by threads that never acquired it */
    SYNC_WAS_HELD = OBJECT_USER_FLAG << 3,     /* some thread has acquired and then released it */
    SYNC_BARRIER = OBJECT_USER_FLAG << 4,      /* of OpenMP; see openmp.h */
    SYNC_JOIN = OBJECT_USER_FLAG << 5,         /* the barrier that ends an OpenMP region */
    SYNC_TASKWAIT = OBJECT_USER_FLAG << 6,     /* a barrier for one thread's OpenMP tasks */
    SYNC_ALL_RELEASES = OBJECT_USER_FLAG << 7, /* every release of it is announced */
};

/* If no release of the lock shows that the thread had to wait, a wait under this is ignored. */
enum { CERTAIN_WAIT_TICKS = 1 << 15 };

#define SYNC_UNKNOWN_TYPE "(unknown)"

/* A slot can publish SEG_OPEN_FACETS waits and holds at once. One is left for a barrier. */
enum { MAX_LOCK_USES = SEG_OPEN_FACETS - 1, MAX_TEAMS = 8 };

/* A wait or a hold that is going on. */
struct lock_interval {
    uintptr_t address;          /* of the lock or the barrier */
    struct path_node *node;     /* null if it is not counted, as in a pause */
    struct seg_open *published; /* or null */
    uint64_t start;
};

/* A thread's wait for a lock, or its hold of one. */
struct lock_use {
    struct lock_interval interval;
    uint32_t releases; /* how often the lock had been released when this began */
    uint32_t depth;    /* zero for a wait; for a hold, how often the lock was taken */
};

/* An OpenMP team that the thread is in. */
struct openmp_team {
    uintptr_t join;       /* the barrier that ends the region */
    uintptr_t join_alias; /* the address by which the thread left that barrier to run a task */
    struct interned_name *join_name, *join_type, *work; /* `work` names the task of its share */
    bool is_master;
    bool is_working; /* that task is open */
};

/* Time that OpenMP's threads spent at barriers, in ticks, which no frame has been given yet. */
struct pending_imbalance {
    uint64_t of_barrier, of_region;
    uint64_t begin, last_begin; /* of the first and the last barrier that `of_region` includes */
};

/* What the kernel had counted for the thread at one time. */
struct lock_wait_usage {
    uint64_t ticks, cpu_ns, sleeps;
};

/* Only threads that use locks or OpenMP get this state. */
struct runtime_thread {
    /* A new thread in the slot starts with these zeroed. */
    struct {
        uint32_t serial; /* of the thread that they belong to */
        unsigned use_count, team_count;
        bool is_parked;            /* it is a worker, and has arrived at its join barrier */
        uintptr_t unknown_address; /* its newest wait for an address that was never created */
        uint64_t unknown_start;
        uint64_t last_prepare;        /* when a wait last began that needed `usage` */
        struct lock_wait_usage usage; /* as of that call, or shortly before */
        struct pending_imbalance imbalance;
        struct lock_interval barrier;
    } own;
    struct lock_use uses[MAX_LOCK_USES];
    struct openmp_team teams[MAX_TEAMS];

    /* How a team's master thread finds its workers, and ends their waits; see openmp.c. */
    _Alignas(SEG_ALIGN) _Atomic uintptr_t parked_at;
    uint64_t released_ticks;
    struct runtime_thread *next_worker;
    bool is_listed;
};

/* Null if the calling thread can have none. */
struct runtime_thread *runtime_thread_of(const struct api_call *call);

/* The facet of the thread's innermost task for this lock. Null if it is not to be counted. */
struct path_node *lock_facet(const struct api_call *call, enum kind kind,
                             struct interned_name *type, struct interned_name *name);

/* Starts the interval, and publishes it as open. */
void interval_begin(const struct api_call *call, struct lock_interval *interval, uintptr_t address,
                    struct path_node *facet, uint64_t start);

/* Stops publishing the interval, without counting it. */
static ALWAYS_INLINE void interval_unpublish(const struct lock_interval *interval)
{
    if (interval->published)
        seg_store(interval->published->what, 0);
}

/* Counts a wait, and gives it a span. */
void interval_count_wait(const struct api_call *call, const struct lock_interval *interval,
                         uint64_t end);

static ALWAYS_INLINE uint64_t interval_duration(const struct lock_interval *interval, uint64_t end)
{
    return end > interval->start ? end - interval->start : 0;
}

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
