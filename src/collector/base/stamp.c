#include "collector/base/stamp.h"

#include "collector/base/collector_state.h"

/* Interpolates between the segment's start and now, so the target never waits to calibrate. */
uint64_t stamp_convert(struct stamp stamp)
{
    if (settings.clock == SEG_CLOCK_MONOTONIC)
        return stamp.value;

    const struct seg_identity *const start = &collector_state->header->identity;
    const struct clock_pair now = clock_pair_read();
    const wide_int ticks = (int64_t)(now.tsc - start->start_ticks) | 1;
    const wide_int ns = (now.monotonic_ns - start->start_monotonic_ns) | 1;
    if (stamp.clock)
        return clamp_to_int64(now.tsc +
                              ((int64_t)stamp.value - (wide_int)now.monotonic_ns) * ticks / ns);
    return clamp_to_int64(now.monotonic_ns + (int64_t)(stamp.value - now.tsc) * ns / ticks);
}

uint64_t clock_ticks_per_ms(void)
{
    if (settings.clock == SEG_CLOCK_MONOTONIC)
        return CLOCK_NS_PER_MS;

    /* After a suspend, keep the old rate: the TSC may have run on, unlike the monotonic clock. */
    static _Atomic uint64_t last_rate;
    const struct seg_identity *const start = &collector_state->header->identity;
    if (last_rate && clock_suspended_ns((struct clock_offsets){0}) >
                         start->start_boot_ns - start->start_monotonic_ns + MIN_SUSPEND_NS)
        return last_rate;

    const struct clock_pair now = clock_pair_read();
    const wide_int ticks = (int64_t)(now.tsc - start->start_ticks);
    const wide_int rate =
        ticks * CLOCK_NS_PER_MS / ((now.monotonic_ns - start->start_monotonic_ns) | 1);
    last_rate = rate > 0 ? clamp_to_int64(rate) : 1;
    return last_rate;
}

void clock_publish_rate(void)
{
    const struct clock_pair now = clock_pair_read();
    seg_store(collector_state->header->later_ticks, now.tsc);
    seg_store(collector_state->header->later_monotonic_ns, now.monotonic_ns);
}
