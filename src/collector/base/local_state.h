/*
 * The calling thread's own state, in thread-local storage.
 *
 * Usually the loader finds room for it in the static TLS block, at a fixed distance from the thread
 * pointer, so that reaching it takes no call. If that block is full, a thread's first access calls
 * malloc, which the target may have instrumented; then every access goes through local_get_guarded,
 * which notices the recursion.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "collector/base/compiler.h"

/* An epoch numbers a segment (see collector_state.h). This value matches none, not even zero. */
#define NO_EPOCH UINT32_MAX

enum { LOCAL_MAX_SKIPPED = 8 };

struct local_state {
    struct thread_slot *slot; /* its slot, if `epoch` is current */
    volatile bool busy;       /* it is inside the collector; see thread_slot.h */
    bool ignored;             /* the program asked that this thread be ignored */
    uint8_t drop_cause;       /* enum warning: why the outermost dropped task was dropped */
    uint32_t fast_epoch;      /* `epoch`, or NO_EPOCH while calls must take the general path */
    uint32_t epoch;
    uint32_t refused_calls;   /* calls since it was last refused a slot */
    uint64_t dropped_depth;   /* open tasks that got no stack entry; they end first */
    uint64_t handshake_ticks; /* when it last ran ITT's handshake; see metadata_calls.c */
    /* The domains of its innermost tasks, if standby skipped them; see standby_skip.h. */
    size_t skipped_count;
    const struct interned_name *skipped[LOCAL_MAX_SKIPPED];
};

/* The state's distance from the thread pointer, or zero if TLS is dynamic. */
extern ptrdiff_t local_offset HIDDEN;

/* Sets `local_offset`. Call it once, when the collector loads. */
void local_setup(void);

/* Null if this thread is in the middle of its first access. */
struct local_state *local_get_guarded(void);

/* Call after changing `epoch`, `ignored` or `dropped_depth`. */
static inline void local_update_fast_epoch(struct local_state *local)
{
    local->fast_epoch = local->ignored || local->dropped_depth ? NO_EPOCH : local->epoch;
}

static inline char *thread_pointer(void)
{
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ < 11
    char *pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
#else
    return __builtin_thread_pointer();
#endif
}

static inline bool tls_is_static(void)
{
    return local_offset != 0;
}

static inline struct local_state *local_get_static(void)
{
    return (struct local_state *)(thread_pointer() + local_offset);
}

static inline struct local_state *local_get(void)
{
    return likely(tls_is_static()) ? local_get_static() : local_get_guarded();
}
