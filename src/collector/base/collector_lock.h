/*
 * The lock of the slow paths. Signals and cancellation are held off while it is taken, so its
 * holder cannot be suspended or unwound, and a signal handler may take it too. All zeros is
 * unlocked.
 */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

struct collector_lock {
    pthread_mutex_t mutex;
    _Atomic pthread_t holder;
    sigset_t saved_signals;
    int saved_cancel_state;
};

/* Fails if this thread holds it already: the target has instrumented a function that we call. */
bool lock_take(struct collector_lock *lock);
void lock_release(struct collector_lock *lock);
