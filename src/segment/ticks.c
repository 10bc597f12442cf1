#include "segment/ticks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "segment/files.h"

struct clock_pair clock_pair_read(void)
{
    struct clock_pair best = {0};
    uint64_t narrowest = UINT64_MAX;

    /* An interrupt can fall between the two reads of the TSC, so the closest pair of three wins. */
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

/* Reads a line such as "monotonic 86400 0", and moves past it. */
static int64_t parse_offset(char **text)
{
    *text += strcspn(*text, " ");
    const int64_t seconds = strtoll(*text, text, 10);
    return seconds * NS_PER_SECOND + strtoll(*text, text, 10);
}

struct clock_offsets clock_offsets_read(void)
{
    char lines[128], *rest = lines;
    seg_read_file("/proc/self/timens_offsets", lines, sizeof lines);
    const int64_t monotonic_ns = parse_offset(&rest), boot_ns = parse_offset(&rest);

    /* The file describes the namespace for children, which after unshare(2) is not our own. */
    struct stat own, children;
    if ((monotonic_ns || boot_ns) && stat("/proc/self/ns/time", &own) == 0 &&
        stat("/proc/self/ns/time_for_children", &children) == 0 && own.st_ino == children.st_ino)
        return (struct clock_offsets){monotonic_ns, boot_ns};
    return (struct clock_offsets){0};
}

int64_t clock_suspended_ns(struct clock_offsets offsets)
{
    const int64_t boot_ns = clock_read_ns(CLOCK_BOOTTIME) - offsets.boot_ns;
    return boot_ns - (clock_read_ns(CLOCK_MONOTONIC) - offsets.monotonic_ns);
}

bool schedstat_parse(const char *line, struct schedstat *stat)
{
    char *rest;
    stat->cpu_ns = strtoull(line, &rest, 10);
    stat->ready_ns = strtoull(rest, &rest, 10);
    stat->timeslices = strtoull(rest, NULL, 10);
    /* A kernel that keeps nothing prints zeros. */
    return stat->timeslices > 0;
}
