/* itt-top report: one report over a range or a whole life, or one window after another. */
#include <unistd.h>

#include "cli/output.h"
#include "cli/sources/kinds.h"
#include "cli/sources/range.h"
#include "model/history/replay.h"
#include "util/complain.h"

/* A format that lists no spans needs only the newest, to tell whether a thread makes progress. */
enum { FEW_SPANS = 1 << 14, ALL_SPANS = 1 << 22 };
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
    bool has_woken; /* a process from standby, which has nothing to show yet */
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
    reporter->has_woken |= update->snapshot.state == PROCESS_ALIVE &&
                           update->snapshot.collection == COLLECTION_STANDBY;
    if (reporter->streaming)
        stream_update(reporter, update);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct reporter *const reporter = context;
    struct session *const session = &reporter->session;
    session_sink(session).moment(session, time_ns);
    window_move(&reporter->window, reporter->window.period.from_ns, time_ns);
    if (reporter->format->cumulative)
        catalog_collect(&session->catalog);
}

static void take_problem(void *context, const struct problem *problem)
{
    const struct sink sink = session_sink(&((struct reporter *)context)->session);
    sink_tell_problem(&sink, problem);
}

static int open_output(struct reporter *reporter)
{
    const bool appends = reporter->report.is_stream && !reporter->format->cumulative;
    const int status = output_status(output_open(&reporter->output, reporter->path, appends));
    reporter->report.out = reporter->output.file;
    reporter->report.written += reporter->output.had_content;
    return status;
}

/* The source prints its problems itself. A stream says each of the other reasons once. */
static void tell_loss(struct report *report, const struct loss_reason *loss)
{
    if (problem_with_code(loss->code) < PROBLEM_KINDS)
        return;
    bool *const is_told = map_get(&report->memo, loss->code, strlen(loss->code), sizeof *is_told);
    if (!*is_told)
        complain("the report is not whole: %s: %s", loss->code, loss->message);
    *is_told = true;
}

static int write_report(struct reporter *reporter)
{
    struct session *const session = &reporter->session;
    if (!reporter->output.file && open_output(reporter))
        return EXIT_FAILURE;

    source_print_problems(&reporter->source);
    format_write(reporter->format, &reporter->report, tell_loss);
    reporter->report.written++;
    if (!reporter->format->cumulative)
        window_move(&reporter->window, session_newest(session), session_newest(session));
    return output_status(reporter->output.temporary ? output_close(&reporter->output, true)
                                                    : output_flush(&reporter->output));
}

static int write_windows(struct reporter *reporter, int64_t end_ns)
{
    const struct options *const options = reporter->options;
    struct source *const source = &reporter->source;
    int64_t until_ns = source->newest_ns;
    int status = 0;

    for (long count = 0; !status && (!options->windows || count < options->windows);) {
        const int64_t before_ns = source->newest_ns;
        /* Windows keep to a grid, unless we have fallen behind it, and each has a moment. */
        until_ns = MAX(until_ns, before_ns - options->delay_ns / 2) + options->delay_ns;
        until_ns = MAX(until_ns, source->next_ns);
        source_run_until(source, MIN(until_ns, end_ns));
        if (source->newest_ns != before_ns) {
            count++;
            status = reporter->report.is_stream ? write_report(reporter)
                                                : output_status(output_flush(&reporter->output));
        }
        if (until_ns >= end_ns || source->interruption || source_has_ended(source))
            break;
    }
    return status || reporter->report.written > reporter->output.had_content
               ? status
               : write_report(reporter);
}

static int run(struct reporter *reporter)
{
    const struct options *const options = reporter->options;
    struct source *const source = &reporter->source;
    const bool windows = options->follow || options->windows;
    const bool ranged = windows || options->duration_ns > 0 || range_has_start(source);

    /*
     * A format that streams must know when the first process began. A single look at live
     * processes tells that only afterwards, so its updates are kept, and streamed from the session.
     */
    const bool is_one_look = !ranged && !source->usual_length_ns;
    if (is_one_look)
        reporter->session.span_budget = SIZE_MAX;
    reporter->streaming = !ranged && !is_one_look;
    reporter->report.first_ns = source->begin_ns;
    reporter->report.triggers = source->overview ? &source->overview->triggers : NULL;
    const int status = source_start(
        source, (struct sink){take_update, take_moment, reporter, .problem = take_problem},
        reporter->path ? OUTPUT_AS_IS : OUTPUT_TO_STDERR);
    if (status)
        return status;
    if (source->begin_ns)
        reporter->report.first_ns = source->begin_ns;
    if (ranged) {
        if (output_status(range_skip(source)))
            return EXIT_FAILURE;
        if (!reporter->format->cumulative)
            window_move(&reporter->window, source->newest_ns, source->newest_ns);
        reporter->streaming = true;
    }

    /* A live source gets one look, or one interval for a start, for stacks, or after standby. */
    const bool needs_interval =
        !source->usual_length_ns && (ranged || options->stacks_hz || reporter->has_woken);
    int64_t length_ns = options->duration_ns;
    if (length_ns < 0 && !windows)
        length_ns = needs_interval ? options->delay_ns : source->usual_length_ns;
    const int64_t end_ns = range_end_ns(source, length_ns);
    if (windows)
        return write_windows(reporter, end_ns);
    source_run_until(source, end_ns);
    if (is_one_look && reporter->format->stream)
        session_replay(&reporter->session, reporter->window.period,
                       &(struct sink){stream_update, sink_ignore_moment, .context = reporter});
    return write_report(reporter);
}

int command_report(const struct options *options)
{
    const struct format *const format = options->format;
    struct reporter reporter = {
        .options = options, .format = format, .path = output_expand(options->output)};
    if (format->is_binary && !reporter.path && isatty(STDOUT_FILENO))
        usage_error("-f %s is not text; write it to a file with -o", format->name);
    session_init(&reporter.session);
    window_open(&reporter.window, &reporter.session);
    /* An exporter of running totals may run for months, and has no use for history. */
    if (format->cumulative) {
        session_make_light(&reporter.session);
        reporter.session.history_budget = reporter.session.span_budget = LITTLE_BYTES;
        reporter.session.keep_dead_ns = 0;
    }
    reporter.report = (struct report){.window = &reporter.window,
                                      .scope.filter = &options->filter,
                                      .sort = options->sort,
                                      .by = options->by,
                                      .slow = (size_t)options->slow,
                                      .wants_stacks = options->stacks_hz > 0,
                                      .is_stream = (options->follow || options->windows) &&
                                                   !format->one_document};

    int status = source_open(&reporter.source, source_kind(options), options,
                             &reporter.session.catalog, format->stream ? ALL_SPANS : FEW_SPANS);
    if (!status)
        status = open_output(&reporter);
    if (!status)
        status = run(&reporter);
    /* A replacement that is still open is unfinished. Other files may fail only as they close. */
    if (output_status(output_close(&reporter.output, !status && !reporter.output.temporary)))
        status = EXIT_FAILURE;
    status = source_close(&reporter.source, status);

    map_free(&reporter.report.memo);
    window_close(&reporter.window);
    session_free(&reporter.session);
    free(reporter.path);
    return status;
}
