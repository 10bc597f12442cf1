/* What the sampler remembers in order to say what waits are on. It is a part of sampler_state.h. */
#pragma once

#include "model/data/path.h"
#include "reader/system/cpu_quota.h"
#include "reader/system/pipe_ends.h"
#include "reader/system/run_queues.h"
#include "reader/system/sockets.h"

struct wait_caches {
    struct socket_cache sockets;
    struct pipe_cache pipes;
    struct run_queues run_queues;
};

/* The address of a stack's path. It is only compared, so the catalog may free the path. */
typedef uintptr_t stack_id;

/* From a thread's wakeup until its next sleep. */
struct awake_period {
    int64_t from_ns, until_ns;
    stack_id woke_in; /* zero if that sleep was not seen */
    pid_t tid;
};

struct process_waits {
    VEC(struct awake_period) periods; /* the latest that have ended, in a ring */
    size_t oldest_period;
    struct map objects;     /* a set of the distinct things that it has waited on */
    struct map event_loops; /* by epoll descriptor, until when it counts as an event loop's */

    struct cpu_quota quota;
    int64_t quota_ns; /* when that was read */
    bool is_throttled;
};

struct waker_guess {
    pid_t tid;        /* zero for none */
    int64_t awake_ns; /* how long it had been awake */
};

/* How a thread's recent waits in one stack have ended. */
struct wait_history {
    stack_id stack;
    enum wait_type type;
    enum wait_outcome outcome;
    int64_t ended_ns, length_ns;
    struct waker_guess wakers[3]; /* the newest first */
    unsigned waker_count;
};

struct thread_waits {
    struct awake_period awake; /* `until_ns` is zero while it goes on */

    /* Of the present sleep, if it has been seen. */
    stack_id stack;
    int64_t deadline_ns; /* zero for none */
    bool needs_waker;    /* a thread of the process will end it, and nothing says which */

    struct wait_history histories[4];
    struct awake_period unexplained; /* the time range of a wakeup whose waker is still sought */
    struct schedstat schedstat;      /* when a waker was last sought */

    struct wait rival;          /* who has its CPU */
    int64_t rival_ns, ready_ns; /* when that was looked up; the time of its last ready sample */
};

static inline void wait_caches_free(struct wait_caches *caches)
{
    map_free(&caches->sockets.by_inode);
    map_free(&caches->pipes.ends);
    run_queues_free(&caches->run_queues);
}

static inline void process_waits_free(struct process_waits *waits)
{
    vec_free(&waits->periods);
    map_free(&waits->objects);
    map_free(&waits->event_loops);
}
