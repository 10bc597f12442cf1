#include "collector/base/live.h"

struct live *live;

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
