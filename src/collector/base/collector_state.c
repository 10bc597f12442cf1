#include "collector/base/collector_state.h"

#include <stdatomic.h>

struct collector_state *collector_state;

/* Threads may run this together with no lock, so each checks that what it stored still holds. */
bool collector_update_counting(void)
{
    for (;;) {
        const bool was_awake =
            !collector_state->standby.is_asleep || !collector_state->standby.shared;
        const uint32_t wanted = was_awake ? collector_state->unpaused_epoch : 0;
        if (collector_state->counting_epoch == wanted)
            return was_awake;
        collector_state->counting_epoch = wanted;
    }
}

void collector_warn(enum warning warning)
{
    _Atomic uint64_t *const counts = seg_load(collector_state->epoch)
                                         ? collector_state->header->warnings
                                         : collector_state->early_warnings;
    atomic_fetch_add_explicit(&counts[warning], 1, memory_order_relaxed);
}

void collector_drop(enum kind kind, enum warning cause)
{
    collector_warn(cause);
    if (kind == KIND_TASK || kind == KIND_OVERLAPPED)
        atomic_fetch_add_explicit(seg_load(collector_state->epoch)
                                      ? &collector_state->header->dropped
                                      : &collector_state->early_dropped_tasks,
                                  1, memory_order_relaxed);
}

bool lock_take(struct collector_lock *lock)
{
    if (atomic_load_explicit(&lock->holder, memory_order_relaxed) == pthread_self())
        return false;

    /* Two signals stay open: a blocked SIGSEGV kills, and sandboxes emulate calls on SIGSYS. */
    sigset_t blocked, saved;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSYS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &saved);

    pthread_mutex_lock(&lock->mutex);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &lock->saved_cancel_state);
    lock->saved_signals = saved;
    atomic_store_explicit(&lock->holder, pthread_self(), memory_order_relaxed);
    return true;
}

void lock_release(struct collector_lock *lock)
{
    const sigset_t signals = lock->saved_signals;
    const int cancel_state = lock->saved_cancel_state;

    atomic_store_explicit(&lock->holder, 0, memory_order_relaxed);
    pthread_mutex_unlock(&lock->mutex);
    pthread_setcancelstate(cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
}
