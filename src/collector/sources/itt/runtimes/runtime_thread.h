/* What one thread is doing with locks and in OpenMP. Only threads that use either have this. */
#pragma once

#include "collector/core/api_call.h"
#include "collector/core/thread_slot.h"

/* One place among the open facets is left for a barrier. */
enum { MAX_LOCK_USES = SEG_OPEN_FACETS - 1, MAX_TEAMS = 8 };

/* A wait or a hold that is going on. */
struct stay {
    uintptr_t address;      /* of the lock or the barrier */
    struct path_node *node; /* null if it is not counted, as in a pause */
    struct seg_open *shown; /* or null */
    uint64_t start;
};

struct lock_use {
    struct stay stay;
    uint32_t releases; /* the lock's count when this began */
    uint32_t depth;    /* zero for a wait; for a hold, how often the lock was taken */
};

/* An OpenMP team that the thread is in. */
struct team {
    uintptr_t join;   /* the barrier that ends the region */
    uintptr_t detour; /* the address by which the thread left that barrier to run a task */
    struct interned_name *join_name, *join_type, *work;
    bool is_master;
    bool is_working; /* its task of work is open */
};

/* Time that OpenMP's threads spent at barriers, in ticks, which no frame has been given yet. */
struct imbalance {
    uint64_t of_barrier, of_region;
    uint64_t begin, last_begin; /* of the first and the last stretch that `of_region` includes */
};

/* What the kernel had counted for the thread at one time. */
struct thread_usage {
    uint64_t ticks, cpu_ns, sleeps;
};

struct runtime_thread {
    /* A new thread in the slot starts with these zeroed. */
    struct {
        uint32_t serial;
        unsigned use_count, team_count;
        bool is_parked;          /* it is a worker, and has arrived at its join barrier */
        uintptr_t stray_address; /* its newest wait for an address that was never created */
        uint64_t stray_start;
        uint64_t last_prepare;     /* of a lock whose waits are told by `usage` */
        struct thread_usage usage; /* as of that call, or shortly before */
        struct imbalance imbalance;
        struct stay barrier;
    } own;
    struct lock_use uses[MAX_LOCK_USES];
    struct team teams[MAX_TEAMS];

    /* How a master finds its workers, and ends their waits; see teams.c. */
    _Alignas(SEG_ALIGN) _Atomic uintptr_t parked_at;
    uint64_t released_ticks;
    struct runtime_thread *next_worker;
    bool is_listed;
};

/* The slow half of thread_of. */
struct runtime_thread *thread_start(struct thread_slot *slot);

/* Null if the calling thread can have none. */
static ALWAYS_INLINE struct runtime_thread *thread_of(const struct api_call *call)
{
    struct thread_slot *const slot = call_slot(call);
    if (unlikely(!slot))
        return NULL;
    return likely(slot->runtimes && slot->runtimes->own.serial == slot->tree.serial)
               ? slot->runtimes
               : thread_start(slot);
}

/* The facet of the thread's innermost task for this lock. Null if it is not to be counted. */
struct path_node *thread_facet(const struct api_call *call, enum kind kind,
                               struct interned_name *type, struct interned_name *name);

/* Shows the stay to viewers. */
void stay_begin(const struct api_call *call, struct stay *stay, uintptr_t address,
                struct path_node *facet, uint64_t start);

/* Stops showing it, without counting it. */
static ALWAYS_INLINE void stay_hide(const struct stay *stay)
{
    if (stay->shown)
        seg_store(stay->shown->what, 0);
}

/* Counts a wait, and gives it a span. */
void stay_count_wait(const struct api_call *call, const struct stay *stay, uint64_t end);

/*
 * Counts a hold, for the innermost task that was open for all of it. Programs often take a lock in
 * a short task of its own, which marks the wait.
 */
void stay_count_hold(const struct api_call *call, const struct stay *stay, uint64_t end);

static ALWAYS_INLINE uint64_t stay_duration(const struct stay *stay, uint64_t end)
{
    return end > stay->start ? end - stay->start : 0;
}
