#include "cli/sources/range.h"

bool range_has_start(const struct source *source)
{
    return source->options->skip_ns >= 0 || source->baseline_ns || source->at_ns;
}

int64_t range_start_ns(const struct source *source)
{
    if (source->at_ns)
        return source->at_moment_ns;
    return MAX(source->first_ns, source->baseline_ns) + MAX(source->options->skip_ns, 0);
}

char *range_skip(struct source *source)
{
    source_run_until(source, range_start_ns(source));
    if (source->options->skip_ns <= 0 || !source->last_ns || !source_has_ended(source))
        return NULL;
    return xprintf("--skip leaves nothing: the recording is %s long",
                   format_duration((uint64_t)(source->newest_ns - source->first_ns)).text);
}

/* A recording has nothing finer than its intervals, so a range takes at least the next one. */
int64_t range_end_ns(const struct source *source, int64_t length_ns)
{
    const int64_t start_ns = MAX(source->newest_ns, source->at_ns);
    return length_ns < 0 ? TIME_MAX : MAX(start_ns + length_ns, source->next_ns);
}
