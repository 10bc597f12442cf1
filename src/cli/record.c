/* itt-top record: updates go straight to the file, so memory stays flat however long it runs. */
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/sources/kinds.h"
#include "cli/sources/range.h"
#include "model/data/collect.h"
#include "store/flight/flight.h"
#include "util/complain.h"

/* The most spans to take at one look: about half a megabyte, but a flight recorder needs all. */
enum { RECORDED_SPANS = 1 << 14, FLIGHT_SPANS = 1 << 18 };

/* By then a condition that no task has matched is worth a warning. */
#define UNMATCHED_AFTER_NS (60000 * NS_PER_MS)

struct taping {
    struct source source;
    struct session session; /* it has the paths; only a flight recorder gives it updates */
    struct recorder *recorder;
    struct scribe *scribe; /* null if the recorder is called directly */
    struct flight *flight; /* null without --when */
    char *path;
};

static struct word size_of(const char *path)
{
    struct stat status;
    return format_bytes(stat(path, &status) == 0 ? (uint64_t)status.st_size : 0);
}

static void show_progress(const struct taping *taping)
{
    const struct source *const source = &taping->source;
    const size_t alive = source->alive;
    const uint64_t triggers = taping->flight ? flight_trigger_count(taping->flight) : 0;
    /* The cursor is left at the start, so that a command's own output writes over this. */
    fprintf(stderr, "\033[Kitt-top: recording %s, %zu process%s, %s%s; Ctrl-C stops\r",
            format_uptime(source->newest_ns - source->first_ns).text, alive, alive == 1 ? "" : "es",
            taping->flight
                ? format_word("%s trigger%s, ", format_count(triggers).text, plural(triggers)).text
                : "",
            size_of(taping->path).text);
}

static void announce(const struct trigger *trigger)
{
    char *const description = trigger_describe(trigger);
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    complain("trigger at %s in process %d: %s", format_time_of_day(trigger->time_ns).text,
             trigger->pid, description);
    free(description);
}

/* A mistyped name would otherwise look like a quiet night. A later match ends the warning. */
static void tell_unmatched(struct taping *taping)
{
    struct source *const source = &taping->source;
    const condition_list *const conditions = &source->options->conditions;
    for (size_t i = 0; i < conditions->count; i++) {
        const struct condition *const condition = &conditions->items[i];
        if (!condition->glob)
            continue;
        const struct problem problem = {
            PROBLEM_NEVER_MATCHED, !flight_has_matched(taping->flight, i),
            xprintf("no task has matched '%s', so --when '%s' has had nothing to watch",
                    condition->glob, condition->text)};
        if (problems_set(&source->problems, &problem))
            sink_tell_problem(&source->sink, &problem);
        free(problem.message);
    }
}

/*
 * The first moment of a running process holds its whole life so far, which is no part of the time
 * that was recorded. Of what dead processes left, that life is all there is to record.
 */
static bool starts_in_mid_life(const struct source *source)
{
    return source->operations == &live_source && !source->options->whole_life &&
           !source->options->all && !source_has_ended(source);
}

/* Until this has succeeded, the recording is a draft and an old file is untouched. */
static int start(struct taping *taping)
{
    struct source *const source = &taping->source;
    const struct options *const options = source->options;
    if (options->max_bytes)
        recorder_set_cap(taping->recorder, options->max_bytes);
    /* A compaction can take seconds, in which running processes must still be read. */
    if (options->conditions.count || (options->max_bytes && !source->last_ns))
        taping->scribe = scribe_create(taping->recorder);
    if (options->conditions.count)
        taping->flight =
            flight_create(&(struct flight_plan){&options->conditions, options->delay_ns,
                                                !options->delay_given, announce},
                          &taping->session, taping->scribe);
    const int status = source_start(source,
                                    taping->flight   ? flight_sink(taping->flight)
                                    : taping->scribe ? scribe_sink(taping->scribe)
                                                     : recorder_sink(taping->recorder),
                                    OUTPUT_AS_IS);
    if (status || !(range_has_start(source) || starts_in_mid_life(source)))
        return status;

    if (taping->flight)
        source->look_ns = flight_look_ns(taping->flight);
    if (output_status(range_skip(source)))
        return EXIT_FAILURE;
    if (taping->flight)
        flight_flush(taping->flight);
    recorder_set_baseline(taping->recorder);
    return 0;
}

static void run(struct taping *taping)
{
    struct source *const source = &taping->source;
    struct flight *const flight = taping->flight;
    struct scribe *const scribe = taping->scribe;
    const bool has_terminal = isatty(STDERR_FILENO) && !source->last_ns;
    const int64_t end_ns = range_end_ns(source, source->options->duration_ns);
    int64_t shown_ns = 0;
    /* A recording that is made from others has their triggers, unless it looks for its own. */
    if (!flight && source->overview)
        recorder_copy_triggers(taping->recorder, &source->overview->triggers,
                               range_start_ns(source), MIN(end_ns, source->last_ns));
    if (scribe)
        scribe_start(scribe);
    do {
        if (!(scribe ? scribe_holds_paths(scribe) : recorder_holds_paths(taping->recorder)))
            catalog_collect(source->catalog);
        if (!source->last_ns && source->newest_ns - source->first_ns >= UNMATCHED_AFTER_NS)
            tell_unmatched(taping);
        source_print_problems(source);
        source->look_ns = flight ? flight_look_ns(flight) : 0;
        if (has_terminal && source->newest_ns - shown_ns >= source->options->delay_ns / 2) {
            show_progress(taping);
            shown_ns = source->newest_ns;
        }
    } while (!(scribe ? scribe_has_failed(scribe) : recorder_problem(taping->recorder) != NULL) &&
             source_advance(source, end_ns));
    source->look_ns = 0;
    if (has_terminal)
        fputs("\033[K", stderr);
    tell_unmatched(taping);
}

/* Returns an exit status. */
static int tape(struct taping *taping)
{
    const struct source *const source = &taping->source;
    char *problem = NULL;
    bool has_begun = false;
    taping->recorder = recorder_prepare(taping->path, source->options->force, &problem);
    const int status = taping->recorder ? start(taping) : EXIT_FAILURE;
    if (!status) {
        recorder_publish(taping->recorder);
        if ((has_begun = !recorder_problem(taping->recorder)))
            run(taping);
    }
    if (taping->flight)
        flight_finish(taping->flight);
    if (taping->scribe)
        scribe_finish(taping->scribe);
    if (!status)
        problem = recorder_close(taping->recorder);
    else if (taping->recorder)
        recorder_discard(taping->recorder);

    if (problem)
        complain("cannot record to %s: %s%s", taping->path, problem,
                 has_begun ? "; what came before is kept" : "");
    else if (has_begun && isatty(STDERR_FILENO) && !source->last_ns)
        complain("recorded %s to %s (%s)", format_uptime(source->newest_ns - source->first_ns).text,
                 taping->path, size_of(taping->path).text);
    const bool has_failed = problem != NULL;
    free(problem);
    return has_failed ? EXIT_FAILURE : status;
}

static bool is_being_read(const struct options *options, const char *path)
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
    struct taping taping = {.path = output_expand(options->output)};
    if (!taping.path || is_being_read(options, taping.path))
        usage_error("record needs a file of its own to write to, not '%s'", options->output);

    session_init(&taping.session);
    int status = source_open(&taping.source, source_kind(options), options, &taping.session.catalog,
                             options->conditions.count ? FLIGHT_SPANS : RECORDED_SPANS);
    if (!status)
        status = tape(&taping);
    status = source_close(&taping.source, status);
    session_free(&taping.session);
    free(taping.path);
    return status;
}
