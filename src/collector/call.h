/* What every general call does first and last: guard against re-entry, and keep errno. */
#pragma once

#include <errno.h>

#include "collector/calls.h"
#include "collector/clock.h"
#include "collector/process.h"
#include "collector/self.h"
#include "collector/thread.h"

struct call {
    struct self *self;
    int saved_errno;
};

static ALWAYS_INLINE void self_set_busy(struct self *self, bool busy)
{
    /* Only this thread's signal handlers look, so only the compiler has to keep the order. */
    atomic_signal_fence(memory_order_seq_cst);
    self->busy = busy;
    atomic_signal_fence(memory_order_seq_cst);
}

/* False if the call has interrupted another on this thread. It must then touch nothing. */
static ALWAYS_INLINE bool call_enter(struct call *call)
{
    call->self = self_get();
    if (unlikely(!call->self || call->self->busy))
        return false;
    self_set_busy(call->self, true);
    call->saved_errno = errno;
    return true;
}

static ALWAYS_INLINE void call_leave(const struct call *call)
{
    errno = call->saved_errno;
    self_set_busy(call->self, false);
}

/* The calling thread's slot, taken on first use. Null if it cannot have one. */
static ALWAYS_INLINE struct thread *call_thread(const struct call *call)
{
    if (likely(call->self->epoch == seg_own(live->epoch)))
        return call->self->thread;
    return thread_attach(call->self);
}

/* Whether something that begins now, in this domain, is to be counted. */
static ALWAYS_INLINE bool call_counts(const struct call *call, const struct name *domain)
{
    return process_is_counting() && !domain->hidden && !call->self->ignored;
}

/* Accounts for a begin that call_enter refused. */
static inline void call_drop_interrupted(enum kind kind)
{
    if (process_is_counting() || !seg_own(live->epoch))
        process_drop(kind, WARNING_INTERRUPTED);
}
