#include "cli/sources/polling.h"

#include "reader/system/timebase.h"

static void schedule_sampling(struct polling *polling)
{
    const int64_t due_ns = sampler_due_ns(polling->watcher.sampler);
    polling->sampling.due_ns = due_ns == INT64_MAX ? 0 : MAX(due_ns, 1);
}

static void take_samples(void *context)
{
    struct polling *const polling = context;
    watcher_sample(&polling->watcher);
    schedule_sampling(polling);
}

void polling_sample(struct source *source, unsigned hz)
{
    struct polling *const polling = source->state;
    sampler_set_rate(polling->watcher.sampler, hz);
    schedule_sampling(polling);
}

void polling_open(struct source *source, const struct claim *claim)
{
    struct polling *const polling = source->state;
    const struct options *const options = source->options;
    watcher_open(&polling->watcher, &(struct watch){.dir = options->dir,
                                                    .pids = options->pids,
                                                    .claim = claim,
                                                    .leftovers = options->all,
                                                    .wakes = options->command != COMMAND_LIST,
                                                    .span_budget = source->span_budget,
                                                    .catalog = source->catalog});
    polling->sampling = (struct waiter){.fd = -1, .wake = take_samples, .context = polling};
    loop_add(&source->loop, &polling->sampling);
    polling_sample(source, options->stacks_hz);
}

void polling_close(struct source *source)
{
    struct polling *const polling = source->state;
    loop_remove(&source->loop, &polling->sampling);
    watcher_close(&polling->watcher);
}

void polling_step(struct source *source, const struct sink *sink)
{
    struct polling *const polling = source->state;
    watcher_poll(&polling->watcher, sink);
    source->alive = polling->watcher.alive;
    schedule_sampling(polling);
}

/* Polls keep to a grid that starts at the first, and those that were missed are not made up for. */
int64_t polling_due_ns(const struct source *source, int64_t until_ns)
{
    /* A look that itself takes long is followed by a rest, so that looks never fill a CPU. */
    if (source->look_ns)
        return MIN(MAX(source->newest_ns + source->look_ns, timebase_now() + source->look_ns / 2),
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
