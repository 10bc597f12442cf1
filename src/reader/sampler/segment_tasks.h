/*
 * What the sampler reads from a segment: which threads have tasks, which task was innermost on
 * a thread at a time, and the names that the process gave its threads.
 *
 * A sample is read some milliseconds after it was taken, when its task may have ended. So the
 * search covers both the thread's stack of open tasks and its rings of spans.
 */
#pragma once

#include "model/data/update.h"
#include "segment/terms.h"

/* Spans whose times the program gave say nothing about samples. This spares reading them twice. */
struct ring_cursor {
    uint64_t given_from, given_until; /* the spans in this range all have given times */
};

/* A thread that has made no ITT call has a `tid` alone. */
struct task_thread {
    struct segment *segment;
    const struct seg_slot *slot;
    uint32_t serial;
    pid_t tid;       /* in the process's own PID namespace */
    bool is_ignored; /* it called __itt_thread_ignore */
    bool is_named;   /* it called __itt_thread_set_name */
    bool has_exited;
    uint64_t start_cpu_ns, start_ready_ns; /* what it had used by its first ITT call */
    struct ring_cursor cursors[TIERS];
};

/* The caller sets `segment` if the process has one, and frees `threads` at the end. */
struct task_source {
    struct segment *segment;
    VEC(struct task_thread) threads; /* those that live, or are new since the last list */
    uint32_t newest_serial;          /* of any thread so far */
};

/* The innermost task of a thread at one time. */
struct task_at {
    const struct path *path; /* null outside any task */
    bool may_be_in_child;    /* the thread may have been in a child whose span is overwritten */
    int64_t begin_ns;        /* of this instance */
};

/* Whether the process's thread ids are those of another PID namespace. */
bool tasks_are_in_other_pid_namespace(const struct segment *segment);

/* Fills `threads`. Returns how many threads have both begun and ended since the last call. */
uint32_t tasks_list_threads(struct task_source *source);

/* The thread's innermost task at a recent time. */
struct task_at tasks_find(struct task_thread *thread, int64_t time_ns);

/*
 * Returns the title of a thread's present task, or null if it is in none. The thread need not
 * have called ITT. Sets `name` to the name that it gave itself through ITT, or to "".
 */
const char *tasks_describe_thread(const struct task_source *source, pid_t tid,
                                  char name[LIMIT_METADATA_BYTES + 1]);
