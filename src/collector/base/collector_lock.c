#include "collector/base/collector_lock.h"

#include <stdatomic.h>

bool lock_take(struct collector_lock *lock)
{
    if (atomic_load_explicit(&lock->holder, memory_order_relaxed) == pthread_self())
        return false;

    /* A blocked fault is fatal, and sandboxes answer system calls through SIGSYS. */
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
