/*
 * Lists in updates the threads that a segment does not list, and keeps a thread one thread when it
 * makes its first ITT call.
 *
 * A segment calls a thread by its serial, which an unmarked thread does not have yet. So the
 * sampler calls every thread by a key of its own. In updates a thread has its serial, unless an
 * update has listed it before it had one. Then it keeps its key, and the serial is replaced.
 */
#pragma once

#include "reader/sampler/segment_tasks.h"
#include "reader/system/procfs.h"

struct thread_row {
    uint32_t key;
    uint32_t serial;           /* zero until its first ITT call */
    pid_t tid;                 /* in our PID namespace */
    struct thread_state state; /* as /proc last gave it; its id is zero until its first update */
    struct schedstat start;    /* the kernel's counts at `state.begin_ns` */
    struct schedstat unmarked; /* how far they grew from then until its first ITT call */
    int64_t times_read_ns;     /* when its CPU time was last read */
    bool was_unmarked; /* it was sampled before that call, so its life counts from earlier */
    bool is_ignored;   /* it called __itt_thread_ignore */
    bool is_named;     /* it called __itt_thread_set_name */
    char python_name[LIMIT_THREAD_NAME_BYTES + 1]; /* it replaces the kernel's name; or empty */
    bool is_sampled;                               /* a sampled_thread points to it */
};

/* The rows of one process. The caller sets `pid` and `begin_ns`, and frees `by_key` at the end. */
struct thread_table {
    pid_t pid;
    int64_t begin_ns;  /* of the process */
    struct map by_key; /* struct thread_row */
};

/* Finds or adds the row of a living thread. `inner_tid` is its id in its own PID namespace. */
struct thread_row *thread_rows_get(struct thread_table *table, pid_t tid, pid_t inner_tid,
                                   const struct proc_stat *status);
/* Reads the thread's CPU time and run-queue wait, which are gone once it has ended. */
void thread_row_read_times(const struct thread_table *table, struct thread_row *row);
/* Reads its name and state too, or notes that it has ended. */
void thread_row_read(const struct thread_table *table, struct thread_row *row);
void thread_row_mark(struct thread_row *row, const struct task_thread *marked);

/* Completes the threads of an update that has no samples yet, and gives them their lasting ids. */
void thread_rows_fill(struct thread_table *table, struct update *update);
/* The id that the thread with this key has in that update, or EXITED_THREADS. */
uint32_t thread_rows_id(const struct thread_table *table, uint32_t key);
