/*
 * The figures of a task that add up over its instances, beside their count and their duration.
 * The reader, the model and recordings handle every measure in this list alike.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * X(name, whether it is a time, the first recording format that has it)
 *
 * Each measure of a task includes the tasks nested in it. `measured_ns` is the duration of those
 * instances for which the collector read CPU time. Of that, `ready_ns` had no CPU, `blocked_ns` was
 * asleep, and the rest ran. `imbalance_ns` is how long the threads of an OpenMP region waited at
 * its barrier.
 */
#define MEASURES(X)          \
    X(measured_ns, true, 2)  \
    X(ready_ns, true, 2)     \
    X(blocked_ns, true, 2)   \
    X(page_faults, false, 2) \
    X(imbalance_ns, true, 2)

#define MEASURE_INDEX(name, is_time, since) MEASURE_##name,
#define MEASURE_TIME_BIT(name, is_time, since) | (unsigned)(is_time) << MEASURE_##name
#define MEASURE_FIELD(name, is_time, since) uint64_t name;

enum measure { MEASURES(MEASURE_INDEX) MEASURE_COUNT };

union measures {
    struct {
        MEASURES(MEASURE_FIELD)
    };
    uint64_t all[MEASURE_COUNT];
};

static inline bool measure_is_duration(enum measure measure)
{
    return (0 MEASURES(MEASURE_TIME_BIT)) >> measure & 1;
}
