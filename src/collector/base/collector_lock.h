/*
 * The mutex of the slow paths. Signals and cancellation are blocked while it is held, so its holder
 * cannot be interrupted, and a signal handler may take it too. All zeros is unlocked.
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

/* Fails if this thread holds it already, as when the target instruments a libc function. */
bool lock_take(struct collector_lock *lock);
void lock_release(struct collector_lock *lock);
