#include "model/data/overview.h"

#include <ctype.h>
#include <time.h>

#include "util/wall_clock.h"

#define SECOND (1000 * NS_PER_MS)

static void latency_add(struct latency *sum, const struct latency *more)
{
    sum->count = amount_add(sum->count, more->count);
    sum->sum_ns = amount_add(sum->sum_ns, more->sum_ns);
    if (more->till_ns && (!sum->till_ns || more->max_ns > sum->max_ns)) {
        sum->max_ns = more->max_ns;
        sum->from_ns = more->from_ns;
        sum->till_ns = more->till_ns;
    }
}

/* Finds or adds a series. If the list is full, it replaces the least busy or returns null. */
static struct latency_series *series_of(struct overview *overview, const struct path *flat,
                                        uint64_t sum_ns)
{
    struct latency_series *smallest = overview->series.items;
    VEC_EACH (series, &overview->series) {
        if (series->path == flat)
            return series;
        smallest = series->whole.sum_ns < smallest->whole.sum_ns ? series : smallest;
    }
    if (overview->series.count < OVERVIEW_MAX_SERIES)
        smallest = vec_push(&overview->series, (struct latency_series){0});
    else if (smallest->whole.sum_ns >= sum_ns)
        return NULL;
    free(smallest->bins);
    *smallest =
        (struct latency_series){flat, .bins = xzalloc(OVERVIEW_BINS, sizeof *smallest->bins)};
    return smallest;
}

static size_t bin_of(const struct overview *overview, int64_t time_ns)
{
    const double share = (double)(time_ns - overview->first_ns) /
                         (double)MAX(overview->last_ns - overview->first_ns, 1);
    return (size_t)CLAMP(share * OVERVIEW_BINS, 0, OVERVIEW_BINS - 1);
}

void overview_add(struct overview *overview, const struct path *flat, struct latency latency)
{
    struct latency_series *const series = series_of(overview, flat, latency.sum_ns);
    if (!series)
        return;
    latency_add(&series->whole, &latency);

    const size_t first = bin_of(overview, latency.from_ns);
    const size_t end =
        latency.till_ns >= overview->last_ns ? OVERVIEW_BINS : bin_of(overview, latency.till_ns);
    const size_t count = end > first ? end - first : 1;
    for (size_t i = 0; i < count; i++) {
        struct latency part = latency;
        part.count = latency.count / count + (i < latency.count % count);
        part.sum_ns =
            (uint64_t)((double)latency.sum_ns * (double)part.count / (double)MAX(latency.count, 1));
        latency_add(&series->bins[first + i], &part);
    }
}

void overview_finish(struct overview *overview)
{
    vec_sort_by(series, &overview->series, DESCENDING(series->whole.sum_ns));
}

struct latency overview_cell(const struct latency_series *series, int cell, int width)
{
    const int first = cell * OVERVIEW_BINS / width;
    const int end = MAX((cell + 1) * OVERVIEW_BINS / width, first + 1);
    struct latency sum = {0};
    for (int bin = first; bin < end; bin++)
        latency_add(&sum, &series->bins[bin]);
    return sum;
}

void overview_free(struct overview *overview)
{
    VEC_EACH (series, &overview->series)
        free(series->bins);
    vec_free(&overview->series);
    triggers_free(&overview->triggers);
}

/* Takes "07:28", "07:28:10" or "07:28:10.120". Returns what follows, or null. */
static const char *parse_clock(const char *text, struct tm *parts, int64_t *fraction_ns)
{
    const char *const rest = strptime(text, "%H:%M", parts);
    text = rest && *rest == ':' ? strptime(rest, ":%S", parts) : rest;
    if (text && text != rest && *text == '.' && isdigit((unsigned char)text[1])) {
        text++;
        for (int64_t unit = SECOND / 10; isdigit((unsigned char)*text); unit /= 10)
            *fraction_ns += (*text++ - '0') * unit;
    }
    return text;
}

static int64_t ns_of(time_t seconds, int64_t fraction_ns)
{
    return CLAMP(seconds, 0, TIME_MAX / SECOND - 1) * SECOND + fraction_ns;
}

static bool parse_iso(const char *text, int64_t *time_ns)
{
    struct tm parts = {.tm_isdst = -1};
    int64_t fraction_ns = 0;
    text = strptime(text, "%Y-%m-%d", &parts);
    if (!text || (*text != 'T' && *text != ' ') ||
        !(text = parse_clock(text + 1, &parts, &fraction_ns)))
        return false;
    if (!*text) {
        *time_ns = ns_of(mktime(&parts), fraction_ns);
        return true;
    }
    text = strptime(text, "%z", &parts);
    const long offset = parts.tm_gmtoff;
    *time_ns = ns_of(timegm(&parts) - offset, fraction_ns);
    return text && !*text;
}

/* Finds the latest time, up to `last_ns`, at which the local clock showed this time of day. */
static bool parse_time_of_day(const char *text, int64_t last_ns, int64_t *time_ns)
{
    struct tm day;
    int64_t fraction_ns = 0;
    if (!localtime_r(&(time_t){last_ns / SECOND}, &day))
        return false;
    day.tm_sec = 0;
    if (!(text = parse_clock(text, &day, &fraction_ns)) || *text)
        return false;
    for (int days_back = 0; days_back == 0 || (days_back < 2 && *time_ns > last_ns); days_back++) {
        struct tm parts = day;
        parts.tm_mday -= days_back;
        parts.tm_isdst = -1;
        *time_ns = ns_of(mktime(&parts), fraction_ns);
    }
    return true;
}

bool overview_is_time(const char *text)
{
    int64_t time_ns;
    return parse_iso(text, &time_ns) || parse_time_of_day(text, 0, &time_ns);
}

static struct short_text format_local(int64_t ns)
{
    struct short_text formatted = {""};
    struct tm parts;
    ns = wall_clock_at(ns);
    strftime(formatted.text, sizeof formatted.text, "%F %T",
             localtime_r(&(time_t){ns / SECOND}, &parts));
    return formatted;
}

char *overview_parse_time(const struct overview *overview, const char *text, int64_t *time_ns)
{
    if (!parse_iso(text, time_ns) &&
        !parse_time_of_day(text, wall_clock_at(overview->last_ns), time_ns))
        return xprintf("'%s' is not " OVERVIEW_TIME_EXAMPLES, text);
    *time_ns = wall_clock_to_timeline(*time_ns);
    /* The second in which the recording starts is shown as its start, so it counts as inside. */
    if (*time_ns < overview->first_ns / SECOND * SECOND || *time_ns > overview->last_ns)
        return xprintf("%s is outside the recording, which runs from %s to %s, local time", text,
                       format_local(overview->first_ns).text, format_local(overview->last_ns).text);
    *time_ns = MAX(*time_ns, overview->first_ns);
    return NULL;
}
