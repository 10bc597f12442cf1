/* itt-top report: one report over a range or a whole life, or one window after another. */
#include "cli/report.h"

#include "cli/output.h"
#include "model/history/replay.h"
#include "segment/ticks.h"

/* A format that lists no spans needs only the newest, to tell whether a thread makes progress. */
enum { FEW_SPANS = 1 << 14, ALL_SPANS = 1 << 22, DEMO_SECONDS = 3 };
enum { LITTLE_BYTES = 1 << 20 };

struct reporter {
    const struct options *options;
    const struct format *format;
    char *path;
    struct source source;
    struct session session;
    struct window window;
    struct output output;
    struct report report;
    bool streaming; /* updates go to the format as they arrive */
};

static void stream_update(void *context, const struct update *update)
{
    struct reporter *const reporter = context;
    if (reporter->format->stream)
        reporter->format->stream(&reporter->report, update);
}

static void take_update(void *context, const struct update *update)
{
    struct reporter *const reporter = context;
    session_sink(&reporter->session).update(&reporter->session, update);
    if (reporter->streaming)
        stream_update(reporter, update);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct reporter *const reporter = context;
    struct session *const session = &reporter->session;
    session_sink(session).moment(session, time_ns);
    window_move(&reporter->window, reporter->window.period.from_ns, time_ns);
}

static int open_output(struct reporter *reporter)
{
    const bool appends = reporter->report.is_stream && !reporter->format->cumulative;
    const int status = output_status(output_open(&reporter->output, reporter->path, appends));
    reporter->report.out = reporter->output.file;
    reporter->report.written += reporter->output.had_content;
    return status;
}

static int write_report(struct reporter *reporter)
{
    struct session *const session = &reporter->session;
    if (!reporter->output.file && open_output(reporter))
        return EXIT_FAILURE;

    source_tell_problems(&reporter->source);
    reporter->format->write(&reporter->report);
    reporter->report.written++;
    if (!reporter->format->cumulative)
        window_move(&reporter->window, session_newest(session), session_newest(session));
    return output_status(reporter->output.temporary ? output_close(&reporter->output, true)
                                                    : output_flush(&reporter->output));
}

/* A recording has nothing finer than its intervals, however long one of them is. */
static int64_t not_before_next(const struct source *source, int64_t time_ns)
{
    return source->is_replay ? MAX(time_ns, player_next_ns(&source->player)) : time_ns;
}

static int write_windows(struct reporter *reporter, int64_t end_ns)
{
    const struct options *const options = reporter->options;
    struct source *const source = &reporter->source;
    int64_t until_ns = source->newest_ns;
    int status = 0;

    for (long count = 0; !status && (!options->windows || count < options->windows);) {
        const int64_t before_ns = source->newest_ns;
        /* On a grid, unless we have fallen behind it. */
        until_ns = MAX(until_ns, before_ns - options->delay_ns / 2) + options->delay_ns;
        until_ns = not_before_next(source, until_ns);
        source_run_until(source, MIN(until_ns, end_ns));
        if (source->newest_ns != before_ns) {
            count++;
            status = reporter->report.is_stream ? write_report(reporter)
                                                : output_status(output_flush(&reporter->output));
        }
        if (until_ns >= end_ns || source->interrupted || source_has_ended(source))
            break;
    }
    return status || reporter->report.written > reporter->output.had_content
               ? status
               : write_report(reporter);
}

char *range_start(struct source *source)
{
    source_run_until(source, source_start_of_range(source));
    if (source->options->skip_ns <= 0 || !source->is_replay || !source_has_ended(source))
        return NULL;
    return xprintf("--skip leaves nothing: the recording is %s long",
                   format_duration((uint64_t)(source->newest_ns - source->first_ns)).text);
}

int64_t range_end_ns(const struct source *source, int64_t length_ns)
{
    return length_ns < 0 ? TIME_MAX : not_before_next(source, source->newest_ns + length_ns);
}

static int run(struct reporter *reporter)
{
    const struct options *const options = reporter->options;
    struct source *const source = &reporter->source;
    const bool windows = options->follow || options->windows;
    const bool ranged = windows || options->duration_ns > 0 || source_is_ranged(source);

    /* A stream must know when the first process began. One look tells that only when it is over. */
    const bool is_one_look = !ranged && !source->is_replay && !source->is_launch;
    if (is_one_look)
        reporter->session.span_budget = SIZE_MAX;
    reporter->streaming = !ranged && !is_one_look;
    reporter->report.first_ns = source->player.begin_ns;
    const int status =
        source_start(source, (struct sink){take_update, take_moment, .context = reporter},
                     reporter->path ? OUTPUT_AS_IS : OUTPUT_TO_STDERR);
    if (status)
        return status;
    if (source->is_launch)
        reporter->report.first_ns = source->first_ns;
    if (is_one_look && reporter->format->stream)
        session_replay(&reporter->session, reporter->window.period,
                       &(struct sink){stream_update, sink_ignore_moment, .context = reporter});
    if (ranged) {
        if (output_status(range_start(source)))
            return EXIT_FAILURE;
        if (!reporter->format->cumulative)
            window_move(&reporter->window, source->newest_ns, source->newest_ns);
        reporter->streaming = true;
    }

    /* With no end of its own, a live source gets one look, or one interval after --skip. */
    int64_t length_ns = options->duration_ns;
    if (length_ns < 0 && !windows && !source->is_replay && !options->launch)
        length_ns = options->demo ? DEMO_SECONDS * NS_PER_SECOND : ranged ? options->delay_ns : 0;
    const int64_t end_ns = range_end_ns(source, length_ns);
    if (windows)
        return write_windows(reporter, end_ns);
    source_run_until(source, end_ns);
    return write_report(reporter);
}

int command_report(const struct options *options)
{
    const struct format *const format = options->format;
    struct reporter reporter = {
        .options = options, .format = format, .path = output_expand(options->output)};
    session_init(&reporter.session);
    window_open(&reporter.window, &reporter.session);
    /* It may run for months beside a service, and never looks back. */
    if (format->cumulative)
        reporter.session.history_budget = reporter.session.span_budget = LITTLE_BYTES;
    reporter.report = (struct report){.window = &reporter.window,
                                      .scope.filter = &options->filter,
                                      .sort = options->sort,
                                      .is_stream = (options->follow || options->windows) &&
                                                   !format->one_document};

    int status = source_open(&reporter.source, options, &reporter.session.catalog,
                             format->stream ? ALL_SPANS : FEW_SPANS);
    if (!status)
        status = open_output(&reporter);
    if (!status)
        status = run(&reporter);
    free(output_close(&reporter.output, false));
    status = source_close(&reporter.source, status, false);

    map_free(&reporter.report.memo);
    window_close(&reporter.window);
    session_free(&reporter.session);
    free(reporter.path);
    return status;
}
