/*
 * A slot holds one thread's call tree, task stack and span rings. A thread takes a slot at its
 * first call and is its only writer. The slot passes to a new thread only once the kernel says that
 * the old thread is gone, because the program's thread destructors may make calls after ours has
 * run.
 */
#pragma once

#include <errno.h>
#include <sys/types.h>
#include <time.h>

#include "collector/base/local_state.h"
#include "collector/core/record.h"
#include "collector/core/wait_accounting.h"

struct thread_slot {
    struct path_tree tree;
    struct wait_accounting waits;
    struct task_stack stack;
    struct span_rings rings;
    struct seg_slot *shared;
    struct path_node **recent_groups; /* made on first use; see task_tags.h */
    struct task_tags *marker_tags;    /* made on first use, and reused by each marker */
    struct runtime_thread *runtimes;  /* its state for locks and OpenMP, made on first use */
    /* Under the setup lock. */
    struct thread_slot *next_slot, *next_exited;
    pid_t tid;
    clockid_t cpu_clock;
    bool exited;
    char name[LIMIT_THREAD_NAME_BYTES + 1]; /* as the program set it; a forked child keeps it */
};

/* Registers a destructor, to learn when threads exit. */
void slots_setup(void);

/* Why a thread has no slot. */
enum warning slot_refusal_cause(void);

/* Stores each running thread's CPU time and run-queue wait. Call with the setup lock held. */
void slots_store_cpu_times(void);

/*
 * Entering and leaving the collector. A signal handler, or an allocator that the program has
 * instrumented, may call the API in the middle of another call on the same thread. A per-thread
 * `busy` flag detects that, and the inner call then touches nothing.
 */
struct api_call {
    struct local_state *local;
    int saved_errno;
};

/* The slow half of call_slot. Makes the segment, a slot, and entries for skipped tasks. */
struct thread_slot *call_attach(const struct api_call *call);

/* Does what call_attach does, for a caller that has not called call_enter. */
void thread_attach(void);

static ALWAYS_INLINE void local_set_busy(struct local_state *local, bool busy)
{
    /* Only this thread's signal handlers read the flag, so only the compiler must keep order. */
    atomic_signal_fence(memory_order_seq_cst);
    local->busy = busy;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Saves errno. Returns false if the call has interrupted another. */
static ALWAYS_INLINE bool call_enter(struct api_call *call)
{
    call->local = local_get();
    if (unlikely(!call->local || call->local->busy))
        return false;
    local_set_busy(call->local, true);
    call->saved_errno = errno;
    return true;
}

/* The same for a begin, which is counted as dropped if it is refused. */
static ALWAYS_INLINE bool call_enter_to_begin(struct api_call *call, enum kind kind)
{
    if (call_enter(call))
        return true;
    if (collector_is_counting() || !seg_load_relaxed(collector_state->epoch))
        collector_drop(kind, WARNING_INTERRUPTED);
    return false;
}

static ALWAYS_INLINE void call_leave(const struct api_call *call)
{
    errno = call->saved_errno;
    local_set_busy(call->local, false);
}

/* The calling thread's slot, taken on first use. Null if it cannot have one. */
static ALWAYS_INLINE struct thread_slot *call_slot(const struct api_call *call)
{
    if (likely(call->local->epoch == seg_load_relaxed(collector_state->epoch) &&
               !call->local->skipped_count))
        return call->local->slot;
    return call_attach(call);
}

/* Whether something that begins now, in this domain, is to be counted. */
static ALWAYS_INLINE bool call_is_counted(const struct api_call *call,
                                          const struct interned_name *domain)
{
    return collector_is_counting() && !domain->hidden && !call->local->ignored;
}

static ALWAYS_INLINE void fast_leave(struct local_state *local)
{
    local_set_busy(local, false);
}

/*
 * Enters for a fast path, which must leave errno alone. It succeeds only if the thread has a slot
 * in the present segment and, with `must_count`, if collection is on.
 */
static ALWAYS_INLINE bool fast_enter(struct local_state *local, bool must_count)
{
    if (unlikely(local->busy))
        return false;
    local_set_busy(local, true);
    if (likely(local->fast_epoch == (must_count ? seg_load_relaxed(collector_state->counting_epoch)
                                                : seg_load_relaxed(collector_state->epoch))))
        return true;
    fast_leave(local);
    return false;
}
