#include "collector/base/collector_state.h"

struct collector_state *collector;

static bool is_awake(void)
{
    return !collector->standby.is_asleep || !collector->standby.shared;
}

/* Threads may run this together with no lock, so each checks that what it stored still holds. */
bool collector_update_counting(void)
{
    for (;;) {
        const bool was_awake = is_awake();
        const uint32_t wanted = was_awake ? collector->allowed_epoch : 0;
        if (collector->counting_epoch == wanted)
            return was_awake;
        collector->counting_epoch = wanted;
    }
}

void collector_warn(enum warning warning)
{
    _Atomic uint64_t *const counts =
        seg_load(collector->epoch) ? collector->header->warnings : collector->early_warnings;
    atomic_fetch_add_explicit(&counts[warning], 1, memory_order_relaxed);
}

void collector_drop(enum kind kind, enum warning cause)
{
    collector_warn(cause);
    if (kind == KIND_TASK || kind == KIND_OVERLAPPED)
        atomic_fetch_add_explicit(seg_load(collector->epoch) ? &collector->header->dropped
                                                             : &collector->early_dropped,
                                  1, memory_order_relaxed);
}
