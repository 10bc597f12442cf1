#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "util/alloc.h"
#include "util/wall_clock.h"

#define SECOND INT64_C(1000000000)

struct unit_scale {
    double size;
    const char *name;
};

static bool ascii_only;

void units_use_ascii(bool ascii)
{
    ascii_only = ascii;
}

const char *units_times(void)
{
    return ascii_only ? "x" : "×";
}

struct short_text format_short(const char *format, ...)
{
    struct short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

/* Uses the first unit in which the value has at most three digits. */
static struct short_text scaled(double value, const struct unit_scale *units, size_t count)
{
    const struct unit_scale *unit = units;
    while (unit < units + count - 1 && fabs(value) / unit->size >= 999.5)
        unit++;
    value /= unit->size;
    const int decimals = (fabs(value) < 9.995) + (fabs(value) < 99.95);
    return format_short(fabs(value) < 1e6 ? "%.*f%s" : "%.*e%s", decimals, value, unit->name);
}

struct short_text format_duration(uint64_t ns)
{
    const struct unit_scale units[] = {{1e3, ascii_only ? "us" : "µs"},
                                       {1e6, "ms"},
                                       {1e9, "s"},
                                       {60e9, "m"},
                                       {3600e9, "h"},
                                       {86400e9, "d"}};
    return ns < 1000 ? format_short("%" PRIu64 "%s", ns, ns ? "ns" : "")
                     : scaled((double)ns, units, LENGTH(units));
}

struct short_text format_duration_if_known(double ns)
{
    return ns >= 0 ? format_duration((uint64_t)fmin(ns, (double)INT64_MAX)) : format_short("-");
}

struct short_text format_quantity(double value)
{
    static const struct unit_scale units[] = {{1, ""},     {1e3, "k"},  {1e6, "M"}, {1e9, "G"},
                                              {1e12, "T"}, {1e15, "P"}, {1e18, "E"}};
    if (fabs(value) < 1000 && value == trunc(value))
        return format_short("%.0f", value);
    return fabs(value) < 0.01 ? format_short("%.1g", value) : scaled(value, units, LENGTH(units));
}

struct short_text format_count(uint64_t count)
{
    return count < 100000 ? format_short("%" PRIu64, count) : format_quantity((double)count);
}

struct short_text format_bytes(uint64_t size)
{
    static const struct unit_scale units[] = {{1e3, " kB"}, {1e6, " MB"}, {1e9, " GB"}};
    return scaled((double)size, units, LENGTH(units));
}

struct short_text format_uptime(int64_t ns)
{
    const int64_t seconds = ns > 0 ? ns / SECOND : 0;
    const struct short_text days = format_short("%" PRId64 "d ", seconds / 86400);
    return format_short("%s%02d:%02d:%02d", seconds >= 86400 ? days.text : "",
                        (int)(seconds / 3600 % 24), (int)(seconds / 60 % 60), (int)(seconds % 60));
}

struct short_text format_wall_utc(int64_t ns)
{
    struct short_text date = {""};
    struct tm parts;
    strftime(date.text, sizeof date.text, "%FT%T", gmtime_r(&(time_t){ns / SECOND}, &parts));
    return format_short("%s.%03dZ", date.text, (int)(ns % SECOND / NS_PER_MS));
}

struct short_text format_utc(int64_t ns)
{
    return format_wall_utc(wall_clock_at(ns));
}

struct short_text format_time_of_day(int64_t ns)
{
    struct short_text result = {""};
    struct tm parts;
    ns = wall_clock_at(ns);
    strftime(result.text, sizeof result.text, "%T", localtime_r(&(time_t){ns / SECOND}, &parts));
    return result;
}
