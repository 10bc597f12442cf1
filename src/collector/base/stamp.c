#include "collector/base/stamp.h"

#include <errno.h>

#include "collector/base/allocator.h"
#include "collector/base/collector_state.h"
#include "collector/base/environment.h"

__extension__ typedef __int128 wide_int;

/* Each clock has several ties, so that a reset can write one while other threads read another. */
enum { TIES = 4 };

/* A tie says what a user clock read at a known moment. */
struct tie {
    _Atomic uint64_t frequency_hz, base, monotonic_ns;
};

struct user_clock {
    __itt_clock_domain handle; /* first, so that a handle can be cast to its user_clock */
    struct user_clock *older;
    uint32_t number;
    _Atomic unsigned ties_made, tie_in_use;
    struct tie ties[TIES];
};

static struct user_clock *_Atomic clocks;
static _Atomic uint32_t last_number;

/* Handed out when memory has run out. Having no frequency, it raises bad_clock. */
static struct user_clock no_clock = {.number = UINT32_MAX};

static uint64_t saturated(wide_int value)
{
    if (value > INT64_MAX)
        return INT64_MAX;
    return (uint64_t)(int64_t)(value < INT64_MIN ? INT64_MIN : value);
}

/* Runs the target's code, so it holds no lock, and leaves errno as that code left it. */
static void tie_to_timeline(struct user_clock *clock)
{
    __itt_clock_info info = {0};
    if (clock->handle.fn)
        clock->handle.fn(&info, clock->handle.fn_data);

    const unsigned index = atomic_fetch_add(&clock->ties_made, 1) % TIES;
    struct tie *const tie = &clock->ties[index];
    seg_store(tie->monotonic_ns, (uint64_t)clock_read_ns(CLOCK_MONOTONIC));
    seg_store(tie->frequency_hz, info.clock_freq);
    seg_store(tie->base, info.clock_base);
    seg_store(clock->tie_in_use, index);
    __atomic_store_n(&clock->handle.info.clock_freq, info.clock_freq, __ATOMIC_RELAXED);
    __atomic_store_n(&clock->handle.info.clock_base, info.clock_base, __ATOMIC_RELAXED);
}

__itt_clock_domain *clock_create(__itt_get_clock_info_fn fn, void *data)
{
    const int saved_errno = errno;
    struct user_clock *const clock = memory_permanent(sizeof *clock);
    errno = saved_errno;
    if (!clock)
        return &no_clock.handle;

    clock->handle.fn = fn;
    clock->handle.fn_data = data;
    clock->number = atomic_fetch_add(&last_number, 1) + 1;
    tie_to_timeline(clock);
    clock->older = atomic_load(&clocks);
    while (!atomic_compare_exchange_weak(&clocks, &clock->older, clock))
        continue;
    return &clock->handle;
}

void clocks_reset(void)
{
    for (struct user_clock *clock = atomic_load(&clocks); clock; clock = clock->older)
        tie_to_timeline(clock);
}

struct stamp stamp_given(const __itt_clock_domain *domain, __itt_timestamp time)
{
    if (!domain)
        return (struct stamp){.value = time, .source = STAMP_GIVEN};

    const struct user_clock *const clock = (const struct user_clock *)domain;
    const struct tie *const tie = &clock->ties[seg_load(clock->tie_in_use)];
    const uint64_t frequency_hz = seg_load(tie->frequency_hz);
    if (frequency_hz == 0)
        return (struct stamp){(uint64_t)clock_read_ns(CLOCK_MONOTONIC), clock->number, STAMP_BAD};

    /* The difference is signed: work is often reported with times from before the last reset. */
    const wide_int elapsed = (int64_t)(time - seg_load(tie->base));
    const wide_int ns = seg_load(tie->monotonic_ns) + elapsed * NS_PER_SECOND / frequency_hz;
    return (struct stamp){saturated(ns), clock->number, STAMP_GIVEN};
}

/* Interpolates between the segment's start and now, so the target never waits to calibrate. */
uint64_t stamp_convert(struct stamp stamp)
{
    if (settings.clock == SEG_CLOCK_MONOTONIC)
        return stamp.value;

    const struct seg_identity *const start = &collector->header->identity;
    const struct clock_pair now = clock_pair_read();
    const wide_int ticks = (int64_t)(now.tsc - start->start_ticks) | 1;
    const wide_int ns = (now.monotonic_ns - start->start_monotonic_ns) | 1;
    if (stamp.clock)
        return saturated(now.tsc +
                         ((int64_t)stamp.value - (wide_int)now.monotonic_ns) * ticks / ns);
    return saturated(now.monotonic_ns + (int64_t)(stamp.value - now.tsc) * ns / ticks);
}

uint64_t clock_ticks_per_ms(void)
{
    if (settings.clock == SEG_CLOCK_MONOTONIC)
        return CLOCK_NS_PER_MS;

    /* The TSC may count during a suspend and the monotonic clock does not, so the old rate stays.
     */
    static _Atomic uint64_t last_rate;
    const struct seg_identity *const start = &collector->header->identity;
    if (last_rate && clock_suspended_ns((struct clock_offsets){0}) >
                         start->start_boot_ns - start->start_monotonic_ns + MIN_SUSPEND_NS)
        return last_rate;

    const struct clock_pair now = clock_pair_read();
    const wide_int ticks = (int64_t)(now.tsc - start->start_ticks);
    const wide_int rate =
        ticks * CLOCK_NS_PER_MS / ((now.monotonic_ns - start->start_monotonic_ns) | 1);
    last_rate = rate > 0 ? saturated(rate) : 1;
    return last_rate;
}

void clock_publish_rate(void)
{
    const struct clock_pair now = clock_pair_read();
    seg_store(collector->header->later_ticks, now.tsc);
    seg_store(collector->header->later_monotonic_ns, now.monotonic_ns);
}
