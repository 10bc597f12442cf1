/* What the sampler remembers between ticks. Private to this folder. */
#pragma once

#include "reader/sampler/perf.h"
#include "reader/sampler/refusals.h"
#include "reader/sampler/stacks.h"
#include "reader/sampler/waits.h"

/* What all threads of all processes share. */
struct sampling {
    int64_t period_ns;          /* zero while it is off */
    int64_t now_ns;             /* of this tick */
    int64_t monotonic_shift_ns; /* from perf's times to the viewer's */
    struct stacks stacks;
    struct refusals refusals;
    uint64_t overflows; /* how often we came too late for a thread's samples */
};

/* What the threads of one process share. */
struct sampled_process {
    struct sampling *sampling;
    struct segment *segment;
    struct space space;
    struct map sums; /* struct totals, by struct sum_key; since the last update */
};

struct sum_key {
    const struct path *stack;
    uint64_t thread;
};

enum thread_doing { DOING_UNKNOWN, DOING_RUNNING, DOING_READY, DOING_BLOCKED, DOING_ENDED };

struct sampled_thread {
    struct sampled_process *process;
    struct slot_user user;
    pid_t outer_tid;
    struct perf_ring ring;
    const struct path *newest; /* its stack now, or null */

    enum thread_doing doing;
    int64_t next_visit_ns; /* thread_sample may be left out until then */
    int64_t until_ns;      /* how far it has been sampled */
    struct map tasks;      /* the stacks last seen in each task */

    /* With a ring: how long it has run since a sample was due, and when the next one was. */
    int64_t ran_ns, missed_ns;
    /* The scheduler's sums at the last look. With a ring, `ready_ns` grows by the ready samples. */
    struct schedule schedule;
    /* Without a ring: moving sums that give its share of ready time, and a part of a sample owed.
     */
    double recent_ready_ns, recent_runnable_ns, ready_carry;
    int64_t runnable_owed_ns; /* the scheduler's sums, less the samples that stand for them */

    /* Its present sleep. It is not unwound again, and is looked at ever less often. */
    const struct path *asleep_in;
    struct task_at asleep_task;
    int64_t asleep_since_ns, next_look_ns;
    bool is_woken; /* but has had no CPU yet */
};
