#include "segment/ticks.h"

#include <string.h>

#include "segment/files.h"

struct clock_pair clock_pair_read(void)
{
    struct clock_pair best = {0};
    uint64_t narrowest = UINT64_MAX;

    /* An interrupt can widen one bracket, but hardly three. */
    for (int attempt = 0; attempt < 3; attempt++) {
        const uint64_t before = tsc_read();
        const int64_t monotonic_ns = clock_read_ns(CLOCK_MONOTONIC);
        const uint64_t width = tsc_read() - before;
        if (width <= narrowest) {
            narrowest = width;
            best = (struct clock_pair){before + width / 2, monotonic_ns};
        }
    }
    return best;
}

bool tsc_is_trusted(void)
{
    char source[16];
    seg_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                  sizeof source);
    return HAVE_TSC && strcmp(source, "tsc\n") == 0;
}
