/*
 * What each thread of a session waited on in a window, and whether it waited for work or for an
 * answer. It feeds idle.h and the rules about waits.
 *
 * The evidence is the sampled stacks. A process that has none still has the measured blocked time
 * of its tasks, which is shared among the system calls that its snapshots saw them in.
 */
#pragma once

#include "model/query/row.h"

enum wait_purpose {
    PURPOSE_UNCLEAR, /* such a wait is neither idle nor blamed */
    PURPOSE_WORK,    /* the thread has nothing to do */
    PURPOSE_ANSWER,  /* the wait holds up work that has begun */
};

struct observed_wait {
    const struct path *stack; /* null if a snapshot saw it */
    const char *call;         /* the system call, if a snapshot saw it */
    struct wait wait;
    uint64_t count, ns; /* of samples, or snapshots */
    enum wait_purpose purpose;
};

/* The self time of one thread in one task, or outside any. */
struct task_time {
    const struct thread_time *owner;
    const struct path *task;
    uint64_t all_ns;
    uint64_t working_ns; /* on a CPU, and surely not as a part of a wait */
    uint64_t ready_ns;
    uint64_t unseen_ns;     /* in sleeps that were too short to identify */
    bool holds_lock;        /* one that other threads wait for */
    bool takes_marked_lock; /* and waits long for it */
    VEC(struct observed_wait) waits;
    /* The thread that ends its waits for a handoff, if that is busy all through them. */
    const struct thread_time *producer;
};

struct thread_time {
    const struct process *process;
    const struct thread *thread;
    bool is_sampled;
    bool may_be_driver; /* it has no marks in a program that has, so it may only make the load */
    bool may_have_producer; /* it has no stacks, and its process is busy enough to be feeding it */
    struct map tasks;       /* struct task_time, by task */
    uint64_t all_ns;
    uint64_t free_ns;                  /* in waits that are not for an answer */
    uint64_t blocked_ns, sleep_ns;     /* in all of its known waits; in those that are sleeps */
    uint64_t woken_ns;                 /* in waits that another thread keeps ending */
    const struct task_time *main_time; /* where it spends most time, apart from waits for work */
    /* A producer that it waits for in more than a seventh of its time; or null. */
    const struct thread_time *upstream;
};

struct wait_survey {
    const struct window *window;
    const globs *idle_globs;      /* or null */
    const struct map *idle_marks; /* or null */
    bool has_marks;               /* some process has tasks */
    struct map threads;           /* struct thread_time, by its thread */
    struct map long_waits;        /* the set of open tasks that are late only for want of work */
};

/*
 * The scope gives only the user's marks, since the end of a wait may be in any thread or process.
 * The survey is good until the window moves.
 */
void wait_survey_build(struct wait_survey *survey, const struct window *window,
                       const struct scope *scope);
void wait_survey_free(struct wait_survey *survey);

/* Null if nothing is known of the thread. */
const struct thread_time *wait_survey_thread(const struct wait_survey *survey,
                                             const struct thread *thread);

/* Whether the thread hardly ever waits for work. */
static inline bool thread_is_saturated(const struct thread_time *time)
{
    return time->is_sampled && time->free_ns < time->all_ns / 7;
}

/* Null if the thread, which may be null, had no time in the task. A null task is outside any. */
static inline const struct task_time *thread_time_in(const struct thread_time *thread,
                                                     const struct path *task)
{
    return thread ? MAP_FIND(struct task_time, &thread->tasks, task) : NULL;
}

/* The purpose of the thread's waits in a stack. */
enum wait_purpose thread_wait_purpose(const struct thread_time *thread, const struct path *stack);

uint64_t task_time_waits_ns(const struct task_time *time, enum wait_purpose purpose);

typedef bool wait_filter(const struct wait *wait);
uint64_t thread_waits_ns(const struct thread_time *thread, wait_filter *passes);

/* Whether nearly all of its time is in waits for other threads. */
bool thread_hardly_works(const struct thread_time *thread);

/* Sets each wait's `purpose`, and all that follows from those. Defined in wait_purpose.c. */
void wait_survey_classify(struct wait_survey *survey);

/* Adds to `long_waits`. This and the next two are defined in long_waits.c. */
void wait_survey_find_long_waits(struct wait_survey *survey, const struct process *process);
/* Whether a task at the end of the window has been open far longer than usual, and is not idle. */
bool open_task_is_stuck(const struct wait_survey *survey, const struct open_task *task);
/* A thread's state at one moment can mislead, as when a fatal signal has just woken it. */
bool open_task_mostly_runs(const struct open_task *task, const struct thread_state *thread);

enum idle_mark { IDLE_UNMARKED, IDLE_MARKED, IDLE_MARKED_NOT };

/* What the user says of a task, or of the tasks around it. Outside any, of the thread's name. */
enum idle_mark wait_survey_mark(const struct wait_survey *survey, const struct path *task,
                                const struct thread *thread);
