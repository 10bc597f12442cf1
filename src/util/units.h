/* Formats numbers and times for people. Results are returned by value, so nothing needs freeing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_MS INT64_C(1000000)

struct short_text {
    char text[40];
};

/* Whether to write "us" for microseconds, and "x" for the sign of multiplication. */
void units_use_ascii(bool ascii);
const char *units_times(void);

/* Three significant digits: 840ns, 2.60ms, 12.5s, 3.20h. */
struct short_text format_duration(uint64_t ns);
/* The same, or "-" for a time that is negative or NaN, which means that it is unknown. */
struct short_text format_duration_if_known(double ns);
/* 7, 12.5, 1.20k, 31.0M. */
struct short_text format_quantity(double value);
struct short_text format_count(uint64_t count);
struct short_text format_bytes(uint64_t size);
/* 00:09:12, or 3d 00:09:12. */
struct short_text format_uptime(int64_t ns);
/* A timeline time (wall_clock.h), as 2026-12-25T17:00:09.120Z or, in local time, as 17:00:09. */
struct short_text format_utc(int64_t ns);
struct short_text format_time_of_day(int64_t ns);
/* As format_utc, for a reading of the wall clock itself. */
struct short_text format_wall_utc(int64_t ns);
struct short_text format_short(const char *format, ...) __attribute__((format(printf, 1, 2)));

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
