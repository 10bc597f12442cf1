/*
 * ITT's clock domains, which are clocks that the program brings with it, such as a GPU's. The
 * program's callback gives the clock's frequency and present value. We pair that value with
 * CLOCK_MONOTONIC, and use this sync point to convert the clock's times to nanoseconds.
 */
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/handles.h"

/*
 * Each clock has several sync points, so that a reset can write one while other threads read
 * another.
 */
enum { SYNC_POINTS = 4 };

struct user_clock_sync {
    _Atomic uint64_t frequency_hz, base, monotonic_ns;
};

struct user_clock {
    __itt_clock_domain handle; /* first, so that a handle can be cast to its user_clock */
    struct user_clock *older;
    uint32_t number;
    _Atomic unsigned sync_count, current_sync;
    struct user_clock_sync syncs[SYNC_POINTS];
};

static struct user_clock *_Atomic clocks;
static _Atomic uint32_t last_number;

/* Handed out when memory has run out. It has no frequency, so its times get a warning. */
static struct user_clock no_clock = {.number = UINT32_MAX};

/* This runs the program's code, so it holds no lock, and leaves errno as that code left it. */
static void synchronise(struct user_clock *clock)
{
    __itt_clock_info info = {0};
    if (clock->handle.fn)
        clock->handle.fn(&info, clock->handle.fn_data);

    const unsigned index = clock->sync_count++ % SYNC_POINTS;
    seg_store(clock->syncs[index].monotonic_ns, ticks_monotonic());
    seg_store(clock->syncs[index].frequency_hz, info.clock_freq);
    seg_store(clock->syncs[index].base, info.clock_base);
    seg_store(clock->current_sync, index);
    __atomic_store_n(&clock->handle.info.clock_freq, info.clock_freq, __ATOMIC_RELAXED);
    __atomic_store_n(&clock->handle.info.clock_base, info.clock_base, __ATOMIC_RELAXED);
}

__itt_clock_domain *call_clock_domain_create(__itt_get_clock_info_fn fn, void *data)
{
    struct user_clock *const clock = memory_permanent(sizeof *clock);
    if (!clock)
        return &no_clock.handle;

    clock->handle.fn = fn;
    clock->handle.fn_data = data;
    clock->number = ++last_number;
    synchronise(clock);
    while (!atomic_compare_exchange_weak(&clocks, &clock->older, clock))
        continue;
    return &clock->handle;
}

void call_clock_domain_reset(void)
{
    for (struct user_clock *clock = clocks; clock; clock = clock->older)
        synchronise(clock);
}

__itt_timestamp call_get_timestamp(void)
{
    return ticks_now();
}

struct stamp stamp_given(const __itt_clock_domain *domain, __itt_timestamp time)
{
    if (!domain)
        return (struct stamp){.value = time, .source = STAMP_GIVEN};

    const struct user_clock *const clock = (const struct user_clock *)domain;
    const struct user_clock_sync *const sync = &clock->syncs[seg_load(clock->current_sync)];
    const uint64_t frequency_hz = seg_load(sync->frequency_hz);
    if (frequency_hz == 0)
        return (struct stamp){ticks_monotonic(), clock->number, STAMP_BAD};

    /* The difference is signed: work is often reported with times from before the last reset. */
    const wide_int elapsed = (int64_t)(time - seg_load(sync->base));
    const wide_int ns = seg_load(sync->monotonic_ns) + elapsed * NS_PER_SECOND / frequency_hz;
    return (struct stamp){clamp_to_int64(ns), clock->number, STAMP_GIVEN};
}
