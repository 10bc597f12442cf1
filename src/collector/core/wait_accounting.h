/*
 * Attributes a thread's ready time, blocked time and page faults to its open tasks.
 *
 * Asking the kernel (a reading; see usage_reader.h) costs about a microsecond, forty times an empty
 * task, so it is done seldom. A boundary is the begin or end of a nested task. The same tasks are
 * open throughout the interval between two boundaries, and an interval can hold no wait longer than
 * itself. So its length says what it needs:
 *
 *   tiny     Under 200 ns, too short even for a page fault. It is ignored.
 *   short    Under 180 us. These are added up, and a reading is taken before they reach
 *            180 us, or 720 us if recent ones neither slept nor faulted ("quiet").
 *   notable  Short, but 3 us or more, so it may hold a wait. It gets a reading at both ends
 *            while a rate limit allows. Then a random one in N does, and counts N times.
 *   long     It gets a reading at its end. A long wait cannot have been in earlier intervals.
 *
 * Whether an interval is sampled is decided before it starts, so the estimate has no bias, and a
 * task that never waits is never charged. A reading is added to every open task, so a child never
 * waits longer than its parent.
 */
#pragma once

#include "collector/base/usage_reader.h"
#include "collector/core/task_stack.h"

/* Lengths are in ticks. */
struct wait_accounting {
    struct seg_slot *shared;
    uint64_t tiny, notable, longest_short, max_unread; /* the limits that are described above */
    uint64_t unread; /* the short intervals since the last reading, added up */

    uint64_t unread_notable;   /* those of them that were notable */
    uint64_t shortest_wait;    /* the usual value of `notable` */
    uint64_t faulting_until;   /* until then `notable` is `tiny`, to find page faults */
    uint64_t mean_notable;     /* a moving average */
    uint64_t readings_due;     /* the state of the rate limit on readings */
    uint64_t random;           /* the state of a random number generator */
    uint32_t weight;           /* how many times the next notable interval counts; often zero */
    uint32_t weight_if_long;   /* its weight if it turns out to be long */
    struct usage_delta recent; /* a moving average over recent short intervals */
    uint64_t recent_ticks;     /* the length of those intervals, averaged likewise */
    struct usage_reader reader;
};

/* Starts on the calling thread, which has just taken the slot. */
void waits_start(struct wait_accounting *waits, struct seg_slot *shared);

/* The slow half of a boundary. Returns the time after it. Leaves errno alone. */
uint64_t waits_account(struct wait_accounting *waits, struct task_stack *stack, uint64_t now);

/* The fast half of a boundary. If it returns false it has changed nothing: call waits_account. */
static ALWAYS_INLINE bool waits_try_fast(struct wait_accounting *waits, uint64_t now)
{
    const uint64_t length = now - seg_load_relaxed(waits->shared->boundary_ticks);
    if (length > waits->tiny) {
        if (unlikely(length >= waits->notable || waits->unread + length > waits->max_unread))
            return false;
        waits->unread += length;
    }
    seg_store(waits->shared->boundary_ticks, now);
    return true;
}

/*
 * A boundary at which a task ends. Call it while that task is still on the stack. Returns its end.
 *
 * Reading the CPU clock makes the kernel notice that a time slice is used up, so a thread often
 * loses its CPU in a reading. That wait belongs to the task that used up the slice, and not to the
 * one around it, so the task ends after the wait.
 */
static inline uint64_t waits_at_end(struct wait_accounting *waits, struct task_stack *stack,
                                    uint64_t now)
{
    if (waits_try_fast(waits, now))
        return now;
    const uint64_t after = waits_account(waits, stack, now);
    if (after - now <= waits->longest_short)
        return now;
    waits_account(waits, stack, after);
    return after;
}

/* A boundary at which a task begins. Returns its start, so that no reading counts in the task. */
static inline uint64_t waits_at_begin(struct wait_accounting *waits, struct task_stack *stack,
                                      uint64_t now)
{
    /* A reading can itself lose the CPU, which takes another to account for. */
    for (int round = 0; round < 2 && !waits_try_fast(waits, now); round++)
        now = waits_account(waits, stack, now);
    return now;
}

/* Marks the time between `given`, which the program supplied, and `now` as having unknown waits. */
void waits_add_unmeasured(const struct wait_accounting *waits, struct task_stack *stack,
                          struct stack_entry *entry, uint64_t given, uint64_t now);
