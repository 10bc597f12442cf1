/* What the sampler remembers between ticks. Private to this folder. */
#pragma once

#include "reader/sampler/blocked.h"
#include "reader/sampler/perf_ring.h"
#include "reader/sampler/refusals.h"
#include "reader/sampler/run_state.h"
#include "reader/sampler/stack_paths.h"

/* What all threads of all processes share. */
struct sampling {
    int64_t period_ns;          /* zero while it is off */
    int64_t now_ns;             /* of this tick */
    int64_t monotonic_shift_ns; /* from perf's times to the viewer's */
    bool is_for_update;         /* so nothing may be left for a later tick */
    struct stacks stacks;
    struct refusals refusals;
    uint64_t overflows;         /* how often we came too late for a thread's samples */
    uint64_t missed_threads;    /* they began and ended between two ticks */
    uint64_t switching_threads; /* how often one had to go without records of its switches */
};

/* What the threads of one process share. */
struct sampled_process {
    struct sampling *sampling;
    struct segment *segment;
    struct space space;
    struct wait_access access;
    struct map sums; /* struct totals, by struct sample_key; since the last update */
};

struct sample_key {
    const struct path *stack;
    uint64_t thread;
};

/* The sleep that a thread is in. It is unwound once, and checked ever less often. */
struct sampled_sleep {
    const struct path *calls; /* null until it has been seen */
    const struct path *stack; /* the same, and the holder of the mutex that it waits for */
    struct task_at task;
    int64_t seen_ns, next_check_ns;
    bool has_had_holder;
    bool is_woken; /* but the thread has had no CPU yet */
};

struct sampled_thread {
    struct sampled_process *process;
    struct slot_user user;
    pid_t outer_tid;
    struct perf_ring ring;
    int cpu;                   /* of the ring's last record, or -1 */
    const struct path *newest; /* its stack now, or null */
    int64_t next_visit_ns;     /* thread_sample may be left out until then */
    int64_t first_sample_ns;   /* when the ring was asked for a first sample that has not come */
    struct map tasks;          /* struct task_samples */

    struct state_tracker tracker;
    struct state_balance balance;
    struct switch_rate switches;
    /* The scheduler's sums as last read. With records of switches, ready samples add to them. */
    struct schedstat schedule;
    struct sampled_sleep sleep;
};
