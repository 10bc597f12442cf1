#include "collector/base/live.h"

struct live *live;

static bool is_awake(void)
{
    return !live->standby.is_asleep || !live->standby.shared;
}

/* No lock orders the threads that do this, so each checks that what it stored still holds. */
bool live_publish_counting(void)
{
    for (;;) {
        const bool was_awake = is_awake();
        const uint32_t wanted = was_awake ? live->allowed_epoch : 0;
        if (live->counting_epoch == wanted)
            return was_awake;
        live->counting_epoch = wanted;
    }
}

void live_warn(enum warning warning)
{
    _Atomic uint64_t *const counts =
        seg_load(live->epoch) ? live->header->warnings : live->early_warnings;
    atomic_fetch_add_explicit(&counts[warning], 1, memory_order_relaxed);
}

void live_drop(enum kind kind, enum warning cause)
{
    live_warn(cause);
    if (kind == KIND_TASK || kind == KIND_OVERLAPPED)
        atomic_fetch_add_explicit(seg_load(live->epoch) ? &live->header->dropped
                                                        : &live->early_dropped,
                                  1, memory_order_relaxed);
}
