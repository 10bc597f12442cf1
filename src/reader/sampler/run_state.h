/*
 * Works out whether a thread was running, ready (waiting for a CPU) or blocked at each tick. The
 * ticks are the multiples of the sampling period. This file is arithmetic alone: sampled_thread.c
 * supplies what the kernel says.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum run_state { RUN_UNKNOWN, RUN_ON_CPU, RUN_READY, RUN_BLOCKED, RUN_ENDED };

/* Follows a thread whose context switches are recorded. The caller sets `state` at each switch. */
struct state_tracker {
    int64_t period_ns;
    enum run_state state;
    int64_t until_ns;         /* how far the thread has been followed */
    int64_t next_tick;        /* the number of the first tick that has not been counted */
    int64_t stop_before_tick; /* unless zero, ticks from this number on are not yet counted */
    int64_t ran_ns;           /* CPU time since the kernel's last sample; the caller resets it */
    int64_t sample_due_ns;    /* when the kernel's next sample was due */
};

/*
 * Advances towards `time_ns`, and stops at each sample that the kernel does not take: a tick off
 * the CPU, or a running sample that never came because the thread was in kernel code. Returns false
 * once there are no more.
 */
bool tracker_advance(struct state_tracker *tracker, int64_t time_ns, int64_t *sample_ns);

/*
 * The time of a polled thread that samples have yet to account for. The caller adds the time that
 * the thread's schedstat file reports, and each sample deducts one period.
 */
struct state_balance {
    int64_t running_ns, ready_ns;
};

/* What else is known about the thread at one tick. */
enum state_evidence {
    EVIDENCE_SEEN_BLOCKED,
    EVIDENCE_SEEN_RUNNABLE,   /* in a task that is known to sleep */
    EVIDENCE_TASK_SLEEPS,     /* not polled at this tick, and its task is known to sleep */
    EVIDENCE_NONE,            /* not polled at this tick */
    EVIDENCE_SURELY_RUNNABLE, /* it cannot have slept, or was seen in a task that never has */
};

/* Chooses a tick's state, and deducts it. The poll has `ticks_left` to go, counting this one. */
enum run_state balance_take(struct state_balance *balance, enum state_evidence evidence,
                            int64_t ticks_left, int64_t period_ns);

/* Whether a thread switches so often that recording each switch would slow it noticeably. */
struct switch_rate {
    int64_t since_ns;
    uint64_t count; /* since then; the caller adds to it */
    bool is_high;
    double per_second; /* when `is_high` was last decided */
};

void switch_rate_update(struct switch_rate *rate, int64_t now_ns);
