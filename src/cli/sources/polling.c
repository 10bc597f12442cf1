#include "cli/sources/polling.h"

#include <sys/statvfs.h>

#include "reader/system/timebase.h"

enum { SMALL_DIR_BYTES = 1 << 30, SPACE_CHECK_NS = 20 * NS_PER_MS, SPACE_DIVISOR = 8 };

/* Returns the directory's free bytes, and schedules another check if its file system is small. */
static uint64_t measure_space(struct source *source, uint64_t *total_bytes)
{
    struct polling *const polling = source->state;
    struct statvfs system = {0};
    statvfs(source->options->dir, &system);
    *total_bytes = system.f_blocks * system.f_frsize;
    if (*total_bytes && *total_bytes < SMALL_DIR_BYTES)
        polling->space_timer.due_ns = timebase_now() + SPACE_CHECK_NS;
    return system.f_bavail * system.f_frsize;
}

/*
 * The segments of ended processes stay until the next poll, and the target may need their space. So
 * a poll comes early when another eighth of a small file system has filled.
 */
static void poll_early_if_filling(void *context)
{
    struct source *const source = context;
    const struct polling *const polling = source->state;
    uint64_t total_bytes;
    const uint64_t free_bytes = measure_space(source, &total_bytes);
    if (free_bytes + total_bytes / SPACE_DIVISOR < polling->free_bytes)
        source_hurry(source);
}

static void schedule_sampling(struct polling *polling)
{
    const int64_t due_ns = sampler_due_ns(polling->watcher.sampler);
    polling->sample_timer.due_ns = due_ns == INT64_MAX ? 0 : MAX(due_ns, 1);
}

static void take_samples(void *context)
{
    struct polling *const polling = context;
    watcher_sample(&polling->watcher);
    schedule_sampling(polling);
}

void polling_set_sample_rate(struct source *source, unsigned hz)
{
    struct polling *const polling = source->state;
    sampler_set_rate(polling->watcher.sampler, hz);
    schedule_sampling(polling);
}

void polling_open(struct source *source, const struct launcher_file *launcher)
{
    struct polling *const polling = source->state;
    const struct options *const options = source->options;
    watcher_open(&polling->watcher,
                 &(struct watch_options){.dir = options->dir,
                                         .pids = options->pids,
                                         .launcher = launcher,
                                         .leftovers = options->all,
                                         .wakes = options->command != COMMAND_LIST,
                                         .span_budget = source->span_budget,
                                         .catalog = source->catalog});
    polling->sample_timer =
        (struct loop_handler){.fd = -1, .callback = take_samples, .context = polling};
    polling->space_timer =
        (struct loop_handler){.fd = -1, .callback = poll_early_if_filling, .context = source};
    vec_push(&source->loop.handlers, &polling->sample_timer);
    vec_push(&source->loop.handlers, &polling->space_timer);
    polling_set_sample_rate(source, options->stacks_hz);
}

void polling_step(struct source *source, const struct sink *sink)
{
    struct polling *const polling = source->state;
    watcher_poll(&polling->watcher, sink);
    polling->free_bytes = measure_space(source, &(uint64_t){0});
    source->alive_count = polling->watcher.alive;
    schedule_sampling(polling);
}

/* Polls are due at multiples of the delay after the first poll. A missed poll is skipped. */
int64_t polling_due_ns(const struct source *source, int64_t until_ns)
{
    /* A slow poll is followed by a pause, so that frequent polling never fills a CPU. */
    if (source->poll_interval_ns)
        return MIN(MAX(source->newest_ns + source->poll_interval_ns,
                       timebase_now() + source->poll_interval_ns / 2),
                   until_ns);
    const int64_t delay_ns = source->options->delay_ns;
    const int64_t polls = (source->newest_ns - source->first_ns + delay_ns / 4) / delay_ns + 1;
    return MIN(source->first_ns + polls * delay_ns, until_ns);
}

int64_t polling_delay_ns(const struct source *source)
{
    const int64_t left_ns = polling_due_ns(source, TIME_MAX) - timebase_now();
    return MAX(left_ns, 0);
}
