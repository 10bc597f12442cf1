/*
 * The collector's process-wide state, which belongs to the present segment, and the counting of
 * warnings. A fork zeroes this state in the child, which makes its own segment at its next call.
 */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

#include "collector/base/viewer_check.h"
#include "segment/layout.h"

/*
 * The mutex of the slow paths. Signals and cancellation are blocked while it is held, so its holder
 * cannot be interrupted, and a signal handler may take it too. All zeros is unlocked.
 */
struct collector_lock {
    pthread_mutex_t mutex;
    _Atomic pthread_t holder;
    sigset_t saved_signals;
    int saved_cancel_state;
};

/* Fails if this thread holds it already, as when the target instruments a libc function. */
bool lock_take(struct collector_lock *lock);
void lock_release(struct collector_lock *lock);

/* One mapping, from which allocator.c hands out memory. */
struct memory_chunk {
    struct memory_chunk *older;
    char *base;
    size_t size;
    _Atomic size_t used;
    seg_offset offset; /* of `base` in the file, for a shared chunk */
    bool has_spare;    /* a spare page still follows it; see allocator.c */
};

struct memory_arena {
    struct memory_chunk *_Atomic newest;
    _Atomic size_t allocated_bytes;
    _Atomic bool exhausted;
    enum warning cause; /* why it could not grow; set before `exhausted` */
};

enum { VALUE_SET_HEADS = 256 };

struct collector_state {
    /* Counts up with each new segment; zero if there is none. Threads copy it to notice a fork. */
    _Atomic uint32_t epoch;
    /* The epoch while tasks are being counted, or else zero. Fast paths test only this. */
    _Atomic uint32_t counting_epoch;
    _Atomic uint32_t unpaused_epoch; /* the epoch, or zero if paused or detached */
    struct viewer_check standby;
    struct seg_header *header;
    struct id_cache *_Atomic ids;
    struct async_table *_Atomic async_table;
    struct slow_table *_Atomic slow;
    struct open_task_list *_Atomic open_lists;

    _Alignas(SEG_ALIGN) struct collector_lock setup_lock; /* taken before memory_lock */
    struct collector_lock values_lock;                    /* likewise */
    struct collector_lock memory_lock;
    _Atomic size_t group_bytes; /* allocated for groups */
    struct memory_arena private, shared;
    size_t capacity_bytes;
    enum warning capacity_cause;    /* what keeps the file from being larger */
    _Atomic uint32_t causes_raised; /* a bit for each enum warning */
    uint64_t id;                    /* random, and part of the file's name */
    _Atomic bool failed;            /* the segment could not be made */

    struct value_set *_Atomic value_sets[VALUE_SET_HEADS]; /* a hash table; see group_values.c */

    /* The thread slots, under setup_lock. */
    struct thread_slot *slots, *next_exit_check;
    struct thread_slot *oldest_exited, *newest_exited; /* a queue, linked by `next_exited` */
    struct pending_name *pending_names;
    bool no_memory_for_slots;
    _Atomic unsigned running_threads;
    uint32_t last_serial;

    /* These belong to the ITT source. They are here so that a fork resets them. */
    struct runtime_thread *_Atomic openmp_workers;
    _Atomic uint64_t ignored_calls; /* a bit for each unsupported call that was reported */

    /* An overlapped task may have begun in standby or before a fork, so its end is no error. */
    _Atomic bool has_unseen_begins;

    /* Lost tasks and warnings that were counted before there was a segment to hold the counts. */
    _Atomic uint64_t early_dropped_tasks, early_warnings[COLLECTOR_WARNINGS];
};

/* Null only if the collector could not get one page of memory. No handler is installed then. */
extern struct collector_state *collector_state HIDDEN;

/* Sets `counting_epoch` from `unpaused_epoch` and standby. Returns false if asleep in standby. */
bool collector_update_counting(void);

static inline bool collector_is_counting(void)
{
    if (unlikely(seg_load_relaxed(collector_state->standby.shared))) {
        standby_refresh(&collector_state->standby);
        return collector_update_counting() && seg_load_relaxed(collector_state->unpaused_epoch);
    }
    return atomic_load_explicit(&collector_state->counting_epoch, memory_order_relaxed) != 0;
}

void collector_warn(enum warning warning);

/* Raises a warning for a begin that cannot be recorded. A task also counts as dropped. */
void collector_drop(enum kind kind, enum warning cause);
