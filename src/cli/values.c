#include "cli/values.h"

#include <limits.h>

#include "model/data/overview.h"
#include "reader/sampler/sampler.h"
#include "store/recorder.h"
#include "util/parse.h"

enum { MIN_DELAY_NS = 10 * NS_PER_MS };

#define FIELD(type) ((type *)((char *)options + option->field))

static _Noreturn void bad_value(const struct option_info *option, const char *value,
                                const char *wanted)
{
    usage_error("--%s takes %s, not '%s'", option->name, wanted, value);
}

void take_flag(struct options *options, const struct option_info *option, const char *value)
{
    (void)value;
    *FIELD(bool) = true;
}

void take_path(struct options *options, const struct option_info *option, const char *value)
{
    if (!*value)
        bad_value(option, value, "a path");
    *FIELD(const char *) = value;
}

void take_key(struct options *options, const struct option_info *option, const char *value)
{
    if (!*value)
        bad_value(option, value, "a metadata key, such as tenant");
    *FIELD(const char *) = value;
}

void take_glob(struct options *options, const struct option_info *option, const char *value)
{
    vec_push(FIELD(globs), value);
}

void take_time(struct options *options, const struct option_info *option, const char *value)
{
    if (!parse_duration(value, FIELD(int64_t)))
        bad_value(option, value, "a time such as 250ms, 5s, 2m or 1h");
    options->delay_given |= option->field == offsetof(struct options, delay_ns);
    if (options->delay_ns < MIN_DELAY_NS)
        bad_value(option, value, "a time of at least 10ms");
    if (options->duration_ns == 0)
        bad_value(option, value, "a time above zero");
}

void take_count(struct options *options, const struct option_info *option, const char *value)
{
    char *rest;
    *FIELD(long) = strtol(value, &rest, 10);
    if (*rest || *FIELD(long) < 1)
        bad_value(option, value, "a whole number above zero");
}

void take_rate(struct options *options, const struct option_info *option, const char *value)
{
    char *rest = NULL;
    const long hz = value ? strtol(value, &rest, 10) : SAMPLER_USUAL_HZ;
    if ((rest && *rest) || hz < 1 || hz > SAMPLER_MAX_HZ)
        bad_value(option, value, format_word("1 to %d samples a second", SAMPLER_MAX_HZ).text);
    options->stacks_hz = (unsigned)hz;
}

void take_pids(struct options *options, const struct option_info *option, const char *value)
{
    /* Spaces too, for -p "$(pidof server)". */
    static const char separators[] = ", \n";
    const char *at = value;
    do {
        char *rest;
        const long pid = strtol(at, &rest, 10);
        if (pid < 1 || pid > INT_MAX || !strchr(separators, *rest))
            bad_value(option, value, "process ids, with commas between them");
        vec_push(&options->pids, (pid_t)pid);
        at = rest + strspn(rest, separators);
    } while (*at);
}

static bool is_stored(const struct column *column)
{
    return column->field != NULL;
}

void take_column(struct options *options, const struct option_info *option, const char *value)
{
    const bool is_metric = option->field == offsetof(struct options, metric);
    const struct column *const column = *FIELD(const struct column *) = column_with_key(value);
    if (!column || (is_metric && !is_stored(column)))
        usage_error("--%s takes one of %s; not '%s'", option->name,
                    column_keys(is_metric ? is_stored : NULL), value);
}

void take_format(struct options *options, const struct option_info *option, const char *value)
{
    options->format = format_named(value);
    if (options->command == COMMAND_DIFF && strcmp(value, "text") != 0 &&
        strcmp(value, "json") != 0)
        bad_value(option, value, "text or json here");
    if (!options->format)
        bad_value(option, value, "one of the formats that --help lists");
}

void take_color(struct options *options, const struct option_info *option, const char *value)
{
    static const char *const names[] = {"auto", "always", "never"};
    for (options->color = COLOR_AUTO; strcmp(names[options->color], value) != 0; options->color++)
        if (options->color == COLOR_NEVER)
            bad_value(option, value, "auto, always or never");
}

void take_percent(struct options *options, const struct option_info *option, const char *value)
{
    char *rest;
    options->fail_above = strtod(value, &rest);
    if (rest == value || !(options->fail_above >= 0) || (*rest && strcmp(rest, "%") != 0))
        bad_value(option, value, "a percentage such as 10 or 2.5");
}

void take_condition(struct options *options, const struct option_info *option, const char *value)
{
    if (!conditions_add(&options->conditions, value))
        bad_value(option, value,
                  "GLOB>TIME, in quotes as in 'request>100ms', or a warning's code such as stuck, "
                  "starved or deadlock");
}

void take_size(struct options *options, const struct option_info *option, const char *value)
{
    if (!parse_size(value, &options->max_bytes))
        bad_value(option, value, "a size such as 500M or 2G");
    if (options->max_bytes < RECORDER_MIN_BYTES)
        usage_error("--%s %s is too small for the counts: the least is %s; try a size such as 500M",
                    option->name, value, format_bytes(RECORDER_MIN_BYTES).text);
}

void take_time_of_day(struct options *options, const struct option_info *option, const char *value)
{
    if (!overview_is_time(value))
        bad_value(option, value, OVERVIEW_TIME_EXAMPLES);
    options->at = value;
}
