/*
 * itt-top record: writes the updates of a source to a recording as they come, so memory stays flat.
 * With --when they pass through the flight recorder, which keeps spans only around triggers.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output_file.h"
#include "cli/sources/source.h"
#include "model/data/collect.h"
#include "store/write/flight/flight_recorder.h"
#include "util/complain.h"

/* The first limit is about half a megabyte. The second is meant to let every span through. */
enum { MAX_SPANS_PER_POLL = 1 << 14, MAX_FLIGHT_SPANS_PER_POLL = 1 << 18 };

/* After this long, a --when condition that has matched no task gets a warning. */
#define UNMATCHED_AFTER_NS (60000 * NS_PER_MS)

struct record_state {
    struct source source;
    struct session session; /* It owns the catalog. Only the flight recorder gives it updates. */
    struct recorder *recorder;
    struct flight_recorder *flight; /* Null without --when. */
    char *path;
};

static struct short_text file_size(const char *path)
{
    struct stat status;
    return format_bytes(stat(path, &status) == 0 ? (uint64_t)status.st_size : 0);
}

static void show_progress(const struct record_state *state)
{
    const struct source *const source = &state->source;
    const size_t alive = source->alive_count;
    const uint64_t triggers = state->flight ? flight_recorder_trigger_count(state->flight) : 0;
    /* The cursor returns to the start, so that a launched program's output overwrites the line. */
    fprintf(stderr, "\033[Kitt-top: recording %s, %zu process%s, %s%s; Ctrl-C stops\r",
            format_uptime(source->newest_ns - source->first_ns).text, alive, alive == 1 ? "" : "es",
            state->flight
                ? format_short("%s trigger%s, ", format_count(triggers).text, plural(triggers)).text
                : "",
            file_size(state->path).text);
}

static void print_trigger(const struct trigger *trigger)
{
    char *const description = trigger_describe(trigger, true);
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    complain("trigger at %s in process %d: %s", format_time_of_day(trigger->time_ns).text,
             trigger->pid, description);
    free(description);
}

/* A mistyped name would otherwise look as if nothing was slow. A later match ends the warning. */
static void warn_of_unmatched(struct record_state *state)
{
    struct source *const source = &state->source;
    const condition_list *const conditions = &source->options->conditions;
    for (size_t i = 0; i < conditions->count; i++) {
        const struct condition *const condition = &conditions->items[i];
        if (!condition->glob)
            continue;
        const struct problem problem = {
            PROBLEM_NEVER_MATCHED, !flight_recorder_has_matched(state->flight, i),
            xprintf("no task has matched '%s', so --when '%s' has had nothing to watch",
                    condition->glob, condition->text)};
        if (problems_set(&source->problems, &problem))
            sink_tell_problem(&source->sink, &problem);
        free(problem.message);
    }
}

/*
 * Whether the first moment is only a baseline, which reports start from and do not count. It holds
 * all that a running process did before recording began. For a dead process the first moment is all
 * there is, so it must be counted.
 */
static bool needs_baseline(const struct source *source)
{
    return !source->player && !source->command && !source->options->whole_life &&
           !source->options->all && !source_has_ended(source);
}

/* Until this has succeeded, the recording is a temporary file, and any old file is intact. */
static int start_recording(struct record_state *state)
{
    struct source *const source = &state->source;
    const struct options *const options = source->options;
    if (options->max_bytes)
        recorder_set_cap(state->recorder, options->max_bytes);
    if (options->conditions.count)
        state->flight = flight_recorder_create(
            &(struct flight_recorder_options){&options->conditions, options->delay_ns,
                                              !options->delay_given, print_trigger},
            &state->session, state->recorder);
    const int status = source_start(source,
                                    state->flight ? flight_recorder_sink(state->flight)
                                                  : recorder_sink(state->recorder),
                                    OUTPUT_AS_IS);
    if (status || !(range_has_start(source) || needs_baseline(source)))
        return status;

    if (state->flight)
        source->poll_interval_ns = flight_recorder_poll_ns(state->flight);
    if (range_skip_to_start(source))
        return EXIT_FAILURE;
    if (state->flight)
        flight_recorder_flush(state->flight);
    recorder_set_baseline(state->recorder);
    return 0;
}

static void record_until_end(struct record_state *state)
{
    struct source *const source = &state->source;
    struct flight_recorder *const flight = state->flight;
    const bool has_terminal = isatty(STDERR_FILENO) && !source->player;
    const int64_t end_ns = range_end_ns(source, source->options->duration_ns);
    int64_t last_progress_ns = 0;
    /* A copy of recordings keeps their triggers, unless --when sets new conditions. */
    if (!flight && source->player)
        recorder_copy_triggers(state->recorder, &source->player->overview.triggers,
                               range_start_ns(source), MIN(end_ns, source->player->last_ns));
    /* Shrinking the file can take seconds, so a thread writes while this one goes on polling. */
    if (flight || (source->options->max_bytes && !source->player))
        recorder_start_thread(state->recorder);
    do {
        if (!recorder_holds_paths(state->recorder))
            catalog_collect(&state->session.catalog);
        if (!source->player && source->newest_ns - source->first_ns >= UNMATCHED_AFTER_NS)
            warn_of_unmatched(state);
        source_print_problems(source);
        source->poll_interval_ns = flight ? flight_recorder_poll_ns(flight) : 0;
        if (has_terminal && source->newest_ns - last_progress_ns >= source->options->delay_ns / 2) {
            show_progress(state);
            last_progress_ns = source->newest_ns;
        }
    } while (!recorder_has_failed(state->recorder) && source_advance(source, end_ns));
    source->poll_interval_ns = 0;
    if (has_terminal)
        fputs("\033[K", stderr);
    warn_of_unmatched(state);
}

static int record(struct record_state *state)
{
    const struct source *const source = &state->source;
    char *error = NULL;
    bool has_begun = false;
    state->recorder = recorder_prepare(state->path, source->options->force, &error);
    int status = state->recorder ? start_recording(state) : EXIT_FAILURE;
    if (!status) {
        recorder_publish(state->recorder);
        if ((has_begun = !recorder_has_failed(state->recorder)))
            record_until_end(state);
    }
    if (state->flight)
        flight_recorder_finish(state->flight);
    if (!status)
        error = recorder_close(state->recorder);
    else if (state->recorder)
        recorder_discard(state->recorder);

    if (error)
        complain("cannot record to %s: %s%s", state->path, error,
                 has_begun ? "; what came before is kept" : "");
    else if (has_begun && isatty(STDERR_FILENO) && !source->player)
        complain("recorded %s to %s (%s)", format_uptime(source->newest_ns - source->first_ns).text,
                 state->path, file_size(state->path).text);
    status = error ? EXIT_FAILURE : status;
    free(error);
    return status;
}

static bool is_also_input(const struct options *options, const char *path)
{
    struct stat output, input;
    for (size_t i = 0; i < options->operand_count && stat(path, &output) == 0; i++)
        if (stat(options->operands[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return true;
    return false;
}

int command_record(const struct options *options)
{
    struct record_state state = {.path = output_expand(options->output)};
    if (!state.path || is_also_input(options, state.path))
        usage_error("record needs a file of its own to write to, not '%s'", options->output);

    session_init(&state.session);
    int status =
        source_open(&state.source, options, &state.session.catalog,
                    options->conditions.count ? MAX_FLIGHT_SPANS_PER_POLL : MAX_SPANS_PER_POLL);
    if (!status)
        status = record(&state);
    status = source_close(&state.source, status);
    session_free(&state.session);
    free(state.path);
    return status;
}
