#include "cli/sources/source.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "util/complain.h"

static void take_signals(void *context)
{
    struct source *const source = context;
    for (struct caught_signal caught; loop_take_signal(&source->loop, &caught);) {
        const bool is_handled =
            source->operations->take_signal && source->operations->take_signal(source, &caught);
        if (!is_handled && caught.number != SIGCHLD) {
            source->stop_signal = caught.number;
            source_hurry(source);
        }
    }
}

static void take_timer(void *source)
{
    source_step(source);
}

int source_open(struct source *source, const struct options *options, struct catalog *catalog,
                size_t span_budget)
{
    *source = (struct source){
        .operations = options->operand_count                  ? &recorded_source
                      : options->launch_argv || options->demo ? &launched_source
                                                              : &live_source,
        .options = options,
        .catalog = catalog,
        .span_budget = span_budget,
        .signal_handler = {.callback = take_signals, .context = source},
        .timer = {.fd = -1, .callback = take_timer, .context = source},
    };
    if (!loop_open(&source->loop)) {
        complain("cannot wait for signals: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    source->signal_handler.fd = source->loop.signal_fd;
    vec_push(&source->loop.handlers, &source->signal_handler);
    vec_push(&source->loop.handlers, &source->timer);
    return source->operations->open(source);
}

static void pass_update(void *context, const struct update *update)
{
    const struct sink *const sink = &((struct source *)context)->sink;
    if (sink->update)
        sink->update(sink->context, update);
}

static void pass_moment(void *context, int64_t time_ns)
{
    struct source *const source = context;
    source->newest_ns = time_ns;
    if (!source->first_ns)
        source->first_ns = time_ns;
    if (source->sink.moment)
        source->sink.moment(source->sink.context, time_ns);
}

void source_tell_problem(struct source *source, const struct problem *problem)
{
    problems_set(&source->problems, problem);
    sink_tell_problem(&source->sink, problem);
}

static void pass_problem(void *source, const struct problem *problem)
{
    source_tell_problem(source, problem);
}

void source_step(struct source *source)
{
    source->steps++;
    source->operations->step(
        source, &(struct sink){pass_update, pass_moment, source, .problem = pass_problem});
}

int source_start(struct source *source, struct sink sink, enum launch_output output)
{
    source->sink = sink;
    source_step(source);
    return source->operations->start ? source->operations->start(source, output) : 0;
}

void source_hurry(struct source *source)
{
    source->timer.due_ns = MIN(source->timer.due_ns, 1);
}

void source_step_at(struct source *source, int64_t due_ns)
{
    source->timer.due_ns = due_ns;
    while (source->timer.due_ns)
        loop_run_once(&source->loop);
}

bool source_has_ended(const struct source *source)
{
    return source->operations->has_ended(source);
}

bool source_advance(struct source *source, int64_t until_ns)
{
    if (source->stop_signal || source_has_ended(source) || source->newest_ns >= until_ns)
        return false;
    const int64_t due_ns = source->operations->due_ns(source, until_ns);
    source_step_at(source, due_ns);
    return due_ns != 0;
}

void source_run_until(struct source *source, int64_t until_ns)
{
    while (source_advance(source, until_ns))
        continue;
}

static uint64_t printed_count(const struct source *source, const struct problem *problem)
{
    VEC_EACH (printed, &source->printed)
        if (strcmp(printed->message, problem->message) == 0)
            return printed->count;
    return 0;
}

/* A problem whose count keeps growing is written when it first appears, and again at the end. */
static void print_problems(struct source *source, bool is_end)
{
    VEC_EACH (problem, &source->problems) {
        const uint64_t printed = printed_count(source, problem);
        if (printed && (!is_end || printed == problem->count))
            continue;
        const bool has_count = problem->count == 1 || isdigit((unsigned char)problem->message[0]);
        complain("%s%s", problem->message,
                 has_count ? "" : format_short(" (%" PRIu64 " in all)", problem->count).text);
        problems_set(&source->printed, problem);
    }
}

void source_print_problems(struct source *source)
{
    print_problems(source, false);
}

int source_close(struct source *source, int status)
{
    source->sink = (struct sink){0};
    source->is_on_screen = false;
    source_print_problems(source);
    if (source->state)
        status = source->operations->close(source, status);
    print_problems(source, true);

    problems_free(&source->problems);
    problems_free(&source->printed);
    vec_free(&source->loop.handlers);
    close(source->loop.signal_fd);
    return status;
}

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

int range_skip(struct source *source)
{
    source_run_until(source, range_start_ns(source));
    if (source->options->skip_ns <= 0 || !source->player || !source_has_ended(source))
        return 0;
    complain("--skip leaves nothing: the recording is %s long",
             format_duration((uint64_t)(source->newest_ns - source->first_ns)).text);
    return EXIT_FAILURE;
}

/* A recording has nothing finer than its moments, so a range includes at least the next one. */
int64_t range_end_ns(const struct source *source, int64_t duration_ns)
{
    const int64_t start_ns = MAX(source->newest_ns, source->at_ns);
    return duration_ns < 0 ? TIME_MAX : MAX(start_ns + duration_ns, source->next_ns);
}
