/* What the sampler remembers between ticks, for all processes, each process and each thread. */
#pragma once

#include "model/data/collect.h"
#include "reader/sampler/blocked.h"
#include "reader/sampler/interrupter.h"
#include "reader/sampler/kernel_time.h"
#include "reader/sampler/run_state.h"
#include "reader/sampler/stack_paths.h"
#include "reader/sampler/thread_rows.h"
#include "reader/sampler/unmarked_process.h"
#include "reader/sampler/wait_state.h"

struct sampler {
    struct map processes; /* struct sampled_process, by a running number */
    struct map by_pid;    /* a pointer to the entry for the program that each process now runs */
    uint64_t processes_added;
    pid_t newest_id;            /* procfs_newest_id at the last tick */
    int64_t newest_id_ns;       /* when that last changed */
    int64_t period_ns;          /* zero while sampling is off */
    int64_t now_ns, due_ns;     /* of this tick and the next */
    int64_t first_update_ns;    /* zero before that update */
    int64_t perf_shift_ns;      /* add this to perf's times to get the viewer's */
    int64_t namespace_shift_ns; /* the part of that shift which is due to our time namespace */
    bool is_for_update;         /* an update follows this tick, so no sample may be put off */
    size_t ring_bytes;          /* of all threads */
    int wake_fd;                /* see sampler_wake_fd; zero until it is needed */
    bool lacks_ring_memory;     /* the kernel has refused to lock more */
    struct interrupter interrupter;
    bool interrupts; /* the user has chosen to use it */
    struct stack_paths paths;
    struct address_space own_space; /* keeps the modules that sampler_preload has read */
    struct catalog_user catalog_user;
    struct wait_caches wait_caches;

    unsigned refusals;          /* a bit for each enum refusal that has happened */
    uint64_t late_reads;        /* how often we came too late for a thread's samples */
    uint64_t missed_threads;    /* they began and ended between two ticks */
    bool has_switching_threads; /* some have switched too often to keep their rings */
    uint64_t python_stacks, unread_python_stacks;
    problem_list problems;
};

struct sampled_process {
    struct sampler *sampler;
    const struct process_origin *origin; /* its segment's, or that in `unmarked` */
    struct unmarked_process unmarked;    /* in use until it has a segment */
    bool is_target;                      /* it is wanted even without a segment */
    bool has_left_segment;               /* it has called exec since it made its segment */
    struct thread_table rows;
    struct task_source tasks;
    struct address_space space;
    struct process_access access;
    struct process_waits waits;
    struct python_process *python; /* null until a sample has shown an interpreter */
    struct map threads;            /* struct sampled_thread, by tid in its own PID namespace */
    struct map sums;               /* struct totals since the last update, by struct sample_key */
    stack_samples samples;         /* the same samples, with their times */
    uint64_t jit_cursor;           /* how many events of the JIT log have been read */
    int64_t listed_ns;    /* when its threads were last listed at the present rate, or zero */
    bool is_perf_refused; /* at the present rate */
};

struct sample_key {
    const struct path *stack;
    uint64_t thread_key;
};

/* The sleep that a thread is in. Its stack is unwound once, and checked ever less often. */
struct sampled_sleep {
    const struct path *calls; /* null until the stack has been copied */
    const struct path *stack; /* `calls`, with what it waits on */
    struct task_at task;
    struct thread_wait wait;
    int64_t seen_ns, next_check_ns; /* when its stack was taken, and when to check it again */
    bool is_woken;                  /* the sleep is over, but the thread has had no CPU yet */
};

struct sampled_thread {
    struct sampled_process *process;
    struct task_thread id;
    struct thread_row *row;
    int64_t started_ns;            /* when we began to sample it */
    pid_t tid;                     /* in our PID namespace */
    bool is_gone;                  /* the last list of its process's threads lacked it */
    int64_t next_visit_ns;         /* a thread in a long sleep is left alone until then */
    const struct path *last_stack; /* or null */
    size_t newest_sample;          /* where in its process's `samples` it last added one */
    struct map tasks;              /* struct task_samples, for each task that it was seen in */
    struct kernel_time kernel_time;

    struct perf_ring ring;
    int cpu;                 /* of the ring's last record, or -1 */
    int64_t ring_retry_ns;   /* when to ask again, after there was no memory for a ring */
    int64_t first_sample_ns; /* when the ring was asked for a first sample that has not come */
    size_t unprobed_ticks;   /* over all its tasks */
    int64_t probe_pause_ns;  /* how long it must still run before its next probe */
    int64_t extra_probe_ns;  /* when it last had one out of turn */

    struct state_tracker tracker;
    struct state_balance balance;
    struct switch_rate switches;
    /* The last reading. While switches are recorded, ready samples are added to it instead. */
    struct schedstat schedstat;
    struct sampled_sleep sleep;
    int64_t snapshot_cpu_ns; /* its CPU time in the last update */
    bool is_known_asleep;    /* since that update, by the one that is being made */
    struct thread_waits waits;
    struct python_history *python; /* or null */
};
