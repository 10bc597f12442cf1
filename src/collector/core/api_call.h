/* What every general call does first and last: guard against re-entry, and keep errno. */
#pragma once

#include <errno.h>

#include "collector/base/collector_state.h"
#include "collector/base/compiler.h"
#include "collector/base/local_state.h"
#include "collector/core/name_table.h"

struct api_call {
    struct local_state *local;
    int saved_errno;
};

/* Asks to hear when threads exit. */
void call_setup(void);

/* The slow half of call_slot: makes the segment, a slot, and levels that standby skipped. */
struct thread_slot *call_attach(const struct api_call *call);

static ALWAYS_INLINE void local_set_busy(struct local_state *local, bool busy)
{
    /* Only this thread's signal handlers look, so only the compiler has to keep the order. */
    atomic_signal_fence(memory_order_seq_cst);
    local->busy = busy;
    atomic_signal_fence(memory_order_seq_cst);
}

/* False if the call has interrupted another on this thread. It must then touch nothing. */
static ALWAYS_INLINE bool call_enter(struct api_call *call)
{
    call->local = local_get();
    if (unlikely(!call->local || call->local->busy))
        return false;
    local_set_busy(call->local, true);
    call->saved_errno = errno;
    return true;
}

static ALWAYS_INLINE void call_leave(const struct api_call *call)
{
    errno = call->saved_errno;
    local_set_busy(call->local, false);
}

/* The calling thread's slot, taken on first use. Null if it cannot have one. */
static ALWAYS_INLINE struct thread_slot *call_slot(const struct api_call *call)
{
    if (likely(call->local->epoch == seg_own(collector->epoch) && !call->local->skipped_count))
        return call->local->slot;
    return call_attach(call);
}

/* Whether something that begins now, in this domain, is to be counted. */
static ALWAYS_INLINE bool call_counts(const struct api_call *call,
                                      const struct interned_name *domain)
{
    return collector_is_counting() && !domain->hidden && !call->local->ignored;
}

/* Accounts for a begin that call_enter refused. */
static inline void call_drop_interrupted(enum kind kind)
{
    if (collector_is_counting() || !seg_own(collector->epoch))
        collector_drop(kind, WARNING_INTERRUPTED);
}
