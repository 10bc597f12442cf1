/* Formats numbers and times for people. Results are returned by value, so nothing needs freeing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_MS INT64_C(1000000)

struct word {
    char text[40];
};

/* Whether to write "us" for microseconds. */
void units_use_ascii(bool ascii);

/* Three significant digits: 840ns, 2.60ms, 12.5s, 3.20h. */
struct word format_duration(uint64_t ns);
/* 7, 12.5, 1.20k, 31.0M. */
struct word format_quantity(double value);
struct word format_count(uint64_t count);
struct word format_bytes(uint64_t size);
/* 00:09:12, or 3d 00:09:12. */
struct word format_uptime(int64_t ns);
/* A time on the timeline, as 2026-12-25T17:00:09.120Z or, in local time, as 17:00:09. */
struct word format_utc(int64_t ns);
struct word format_time_of_day(int64_t ns);
/* As format_utc, for a reading of the wall clock itself. */
struct word format_wall_utc(int64_t ns);
struct word format_word(const char *format, ...) __attribute__((format(printf, 1, 2)));

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
