#include "util/wall_clock.h"

#include "util/vec.h"

/* Offsets may come from a damaged recording, and adding one to a time must not overflow. */
#define MAX_OFFSET_NS (INT64_C(1) << 61)

/* The array never moves, because a recorder's writer thread reads it without a lock. */
static struct clock_step {
    _Atomic int64_t from_ns, offset_ns;
} steps[16384];
static _Atomic size_t step_count;

void wall_clock_set_offset(int64_t from_ns, int64_t offset_ns)
{
    if (offset_ns == wall_clock_offset(from_ns) ||
        (step_count && from_ns <= steps[step_count - 1].from_ns))
        return;
    const size_t index = MIN(step_count, LENGTH(steps) - 1);
    steps[index].from_ns = from_ns;
    steps[index].offset_ns = CLAMP(offset_ns, -MAX_OFFSET_NS, MAX_OFFSET_NS);
    step_count = index + 1;
}

int64_t wall_clock_offset(int64_t time_ns)
{
    for (size_t i = step_count; i-- > 0;)
        if (steps[i].from_ns <= time_ns)
            return steps[i].offset_ns;
    return 0;
}

int64_t wall_clock_to_timeline(int64_t wall_ns)
{
    int64_t until_ns = INT64_MAX;
    for (size_t i = step_count; i-- > 0; until_ns = steps[i].from_ns)
        if (steps[i].from_ns <= wall_ns - steps[i].offset_ns)
            return MIN(wall_ns - steps[i].offset_ns, until_ns);
    return MIN(wall_ns, until_ns);
}
