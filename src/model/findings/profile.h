/*
 * The evidence that the rules share: one process over a window, divided into subjects. A subject is
 * a task's row or, outside tasks, a pool of like threads. So a rule that is written for subjects
 * works on programs with and without marks.
 */
#pragma once

#include "model/query/calls.h"
#include "model/query/idle.h"

/* Threads that have the same name but for its digits, and started in the same function. */
struct thread_pool {
    char *name; /* "worker-3" for one thread, and "worker-*" for several */
    VEC(const struct thread *) threads;
    uint64_t cpu_ns; /* sampled */
    size_t index;    /* among the pools of its process */
};

/* The samples of one stack on one thread. */
struct sampled_stack {
    const struct path *path; /* its innermost entry */
    const struct thread *thread;
    const struct thread_pool *pool;
    struct totals samples; /* `count` is the number of samples; see totals_split */
};

struct rule_subject {
    const struct process *process;
    const char *name;
    const struct row *row;          /* null outside any task */
    const struct thread_pool *pool; /* set outside any task */
    const struct thread *thread;    /* set outside any task: the pool's thread that ran most */

    uint64_t total_ns;  /* with the tasks in it; findings give their shares of this */
    struct totals self; /* measured for a row, and sampled outside any task */

    VEC(struct sampled_stack) stacks; /* of its self time */
    struct totals sampled;            /* their sum */
    bool has_short_tasks;             /* some samples may belong to tasks nested in it */
    struct estimate estimate;
    VEC(const struct task_time *) times; /* its self time on each thread, with its waits */
    bool is_idle; /* it only waits for work, so the judge drops any claim about it */
};

struct profile {
    const struct window *window;
    struct scope scope; /* this process, and tasks of any name */
    const struct process *process;
    const struct snapshot *snapshot; /* at the end of the window */
    struct table table;              /* a tree */
    bool has_stacks;
    bool has_biased_stacks; /* they are of unusual moments only, so they give no task's shares */

    VEC(struct rule_subject) subjects;  /* the table's rows in their order, and then the pools */
    const struct rule_subject *busiest; /* the one that ran most; null if there is none */
    struct map pools;                   /* struct thread_pool, of the threads that were sampled */
    struct map pool_by_thread, thread_by_tid, task_by_title;
    struct filter *filter;

    /* Every process that is being judged, this one too. */
    struct {
        const struct profile *items;
        size_t count;
    } all;
    const struct wait_survey *waits; /* shared by all of them */
    struct claim_list *claims;
};

typedef VEC(struct profile) profile_list;

/* One for each process of the scope that lived in the survey's window. */
profile_list profiles_build(const struct wait_survey *waits, const struct scope *scope,
                            struct claim_list *claims);
void profiles_free(profile_list *profiles);

/* The subject of a task, by any of its paths. Null if it had no time in the window. */
const struct rule_subject *profile_task(const struct profile *profile, const struct path *task);
/* The largest subject among the tasks with this title; or null. */
const struct rule_subject *profile_task_titled(const struct profile *profile, const char *title);
/* The subject of a thread's time outside any task. Null if none of that was sampled. */
const struct rule_subject *profile_outside(const struct profile *profile,
                                           const struct thread *thread);

/* The newest thread with this id in its own PID namespace; or null. */
const struct thread *profile_thread(const struct profile *profile, int32_t tid);
/* Null if the thread is null, or was not sampled. */
const struct thread_pool *profile_pool(const struct profile *profile, const struct thread *thread);

/* Its name; or if it was never named, that of its pool, which says where it started. */
const char *profile_thread_name(const struct profile *profile, const struct thread *thread);

/* How long all its threads together waited for a CPU. Zero if unknown. */
uint64_t profile_ready_ns(const struct profile *profile);

/* Whether the thread only has the name of its process, as one that was never named does. */
bool thread_is_unnamed(const struct process *process, const struct thread *thread);

/* The time that some of the subject's samples stand for, in any state. */
uint64_t subject_estimate_ns(const struct rule_subject *subject, const struct totals *samples);
