/*
 * One thread's open lock waits, lock holds and OpenMP teams, and the counting of a wait or a hold
 * when it ends. Only threads that use locks or OpenMP get this state.
 */
#pragma once

#include "collector/core/api_call.h"

/* One place among the open facets is left for a barrier. */
enum { MAX_LOCK_USES = SEG_OPEN_FACETS - 1, MAX_TEAMS = 8 };

/* A wait or a hold that is going on. */
struct lock_interval {
    uintptr_t address;          /* of the lock or the barrier */
    struct path_node *node;     /* null if it is not counted, as in a pause */
    struct seg_open *published; /* or null */
    uint64_t start;
};

struct lock_use {
    struct lock_interval interval;
    uint32_t releases; /* the lock's count when this began */
    uint32_t depth;    /* zero for a wait; for a hold, how often the lock was taken */
};

/* An OpenMP team that the thread is in. */
struct openmp_team {
    uintptr_t join;       /* the barrier that ends the region */
    uintptr_t join_alias; /* the address by which the thread left that barrier to run a task */
    struct interned_name *join_name, *join_type, *work;
    bool is_master;
    bool is_working; /* its task of work is open */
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

struct runtime_thread {
    /* A new thread in the slot starts with these zeroed. */
    struct {
        uint32_t serial;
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

    /* How a master finds its workers, and ends their waits; see openmp_teams.c. */
    _Alignas(SEG_ALIGN) _Atomic uintptr_t parked_at;
    uint64_t released_ticks;
    struct runtime_thread *next_worker;
    bool is_listed;
};

/* The slow half of runtime_thread_of. */
struct runtime_thread *runtime_thread_start(struct thread_slot *slot);

/* Null if the calling thread can have none. */
static ALWAYS_INLINE struct runtime_thread *runtime_thread_of(const struct api_call *call)
{
    struct thread_slot *const slot = call_slot(call);
    if (unlikely(!slot))
        return NULL;
    return likely(slot->runtimes && slot->runtimes->own.serial == slot->tree.serial)
               ? slot->runtimes
               : runtime_thread_start(slot);
}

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

/*
 * Counts a hold, for the innermost task that was open for all of it. Programs often take a lock in
 * a short task of its own, which marks the wait.
 */
void interval_count_hold(const struct api_call *call, const struct lock_interval *interval,
                         uint64_t end);

static ALWAYS_INLINE uint64_t interval_duration(const struct lock_interval *interval, uint64_t end)
{
    return end > interval->start ? end - interval->start : 0;
}
