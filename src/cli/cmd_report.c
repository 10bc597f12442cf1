/*
 * itt-top report: feeds a source into a session, and writes the session in one format. It writes
 * one report over a range or a whole life, or with --follow or -n one report for each window.
 */
#include <unistd.h>

#include "cli/output_file.h"
#include "cli/sources/source.h"
#include "segment/ticks.h"
#include "util/complain.h"

/* Spans to take in one poll. Formats without spans need only a few, to tell if a task is stuck. */
enum { FEW_SPANS = 1 << 14, ALL_SPANS = 1 << 22 };
enum { EXPORTER_BUDGET_BYTES = 1 << 20, DEMO_SECONDS = 3 };

struct reporter {
    const struct options *options;
    const struct format *format;
    char *path;
    struct source source;
    struct session session;
    struct window window;
    struct output_file output;
    struct report report;
    bool streaming;      /* Updates go to the format as they arrive. */
    bool was_in_standby; /* Our poll woke a process from standby, so it has no tasks yet. */
};

static void take_update(void *context, const struct update *update)
{
    struct reporter *const reporter = context;
    session_sink(&reporter->session).update(&reporter->session, update);
    reporter->was_in_standby |= update->snapshot.state == PROCESS_ALIVE &&
                                update->snapshot.collection == COLLECTION_STANDBY;
    if (reporter->streaming && reporter->format->stream)
        reporter->format->stream(&reporter->report, update);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct reporter *const reporter = context;
    struct session *const session = &reporter->session;
    session_sink(session).moment(session, time_ns);
    window_move(&reporter->window, reporter->window.period.from_ns, time_ns);
    if (reporter->format->cumulative || reporter->report.is_stream)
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
    const int status = print_error(output_open(&reporter->output, reporter->path, appends));
    reporter->report.out = reporter->output.file;
    reporter->report.written += reporter->output.had_content;
    return status;
}

/* Prints each reason why reports are incomplete, once. The source prints its own problems. */
static void print_loss(struct report *report, const struct loss_reason *loss)
{
    if (problem_with_code(loss->code) < PROBLEM_KINDS)
        return;
    bool *const is_printed =
        map_get(&report->memo, loss->code, strlen(loss->code), sizeof *is_printed);
    if (!*is_printed)
        complain("the report is not whole: %s: %s", loss->code, loss->message);
    *is_printed = true;
}

static int write_report(struct reporter *reporter)
{
    struct session *const session = &reporter->session;
    if (!reporter->output.file && open_output(reporter))
        return EXIT_FAILURE;

    source_print_problems(&reporter->source);
    const bool had_estimated_self = reporter->report.has_estimated_self;
    format_write(reporter->format, &reporter->report, print_loss);
    if (reporter->report.has_estimated_self && !had_estimated_self)
        complain(ESTIMATED_SELF_NOTE);
    reporter->report.written++;
    if (!reporter->format->cumulative)
        window_move(&reporter->window, session_newest(session), session_newest(session));
    return print_error(reporter->output.temporary ? output_close(&reporter->output, true)
                                                  : output_flush(&reporter->output));
}

/* Writes each window as it ends. If none was written, writes one report at the end. */
static int write_windows(struct reporter *reporter, int64_t end_ns)
{
    const struct options *const options = reporter->options;
    struct source *const source = &reporter->source;
    int64_t until_ns = source->newest_ns;
    int status = 0;

    for (long count = 0; !status && (!options->window_count || count < options->window_count);) {
        const int64_t before_ns = source->newest_ns;
        /* Windows end at multiples of the delay, unless we fall behind. Each holds a moment. */
        until_ns = MAX(until_ns, before_ns - options->delay_ns / 2) + options->delay_ns;
        until_ns = MAX(until_ns, source->next_ns);
        source_run_until(source, MIN(until_ns, end_ns));
        if (source->newest_ns != before_ns) {
            count++;
            status = reporter->report.is_stream ? write_report(reporter)
                                                : print_error(output_flush(&reporter->output));
        }
        if (until_ns >= end_ns || source->stop_signal || source_has_ended(source))
            break;
    }
    return status || reporter->report.written > reporter->output.had_content
               ? status
               : write_report(reporter);
}

static int run_report(struct reporter *reporter)
{
    const struct options *const options = reporter->options;
    struct source *const source = &reporter->source;
    const bool is_attached = !source->player && !source->command;
    const bool has_range = options->follow || options->duration_ns > 0 || range_has_start(source);

    /*
     * A streaming format must know when the first process began. A single poll of live processes
     * tells that only afterwards, so its updates are kept, and replayed from the session.
     */
    const bool is_single_poll = !has_range && is_attached;
    if (is_single_poll)
        reporter->session.span_budget = SIZE_MAX;
    reporter->streaming = !has_range && !is_single_poll;
    reporter->report.first_ns = source->begin_ns;
    reporter->report.triggers = source->player ? &source->player->overview.triggers : NULL;
    const int status = source_start(
        source, (struct sink){take_update, take_moment, reporter, .problem = take_problem},
        reporter->path ? OUTPUT_AS_IS : OUTPUT_TO_STDERR);
    if (status)
        return status;
    if (source->begin_ns)
        reporter->report.first_ns = source->begin_ns;
    if (has_range) {
        if (range_skip_to_start(source))
            return EXIT_FAILURE;
        if (!reporter->format->cumulative)
            window_move(&reporter->window, source->newest_ns, source->newest_ns);
        reporter->streaming = true;
    }

    /*
     * Running processes are polled once. They are watched for one --delay instead if a range or
     * stacks are wanted, or if one was in standby.
     */
    int64_t duration_ns = options->duration_ns;
    if (duration_ns < 0 && !options->follow) {
        if (is_attached)
            duration_ns =
                has_range || options->stacks_hz || reporter->was_in_standby ? options->delay_ns : 0;
        else if (options->demo)
            duration_ns = DEMO_SECONDS * NS_PER_SECOND;
    }
    const int64_t end_ns = range_end_ns(source, duration_ns);
    if (options->follow)
        return write_windows(reporter, end_ns);
    source_run_until(source, end_ns);
    if (is_single_poll)
        format_replay(reporter->format, &reporter->report);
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
    reporter.report = (struct report){.window = &reporter.window,
                                      .scope.filter = &options->filter,
                                      .sort = options->sort,
                                      .by = options->by,
                                      .slow = (size_t)options->slow_count,
                                      .wants_stacks = options->stacks_hz > 0,
                                      .is_stream = options->follow && !format->one_document};
    /*
     * An exporter of running totals may run for months, and needs no history. In any other stream,
     * dead processes are merged once their window is written.
     */
    if (format->cumulative || reporter.report.is_stream) {
        session_set_long_running(&reporter.session);
        reporter.session.keep_dead_ns = format->cumulative ? 0 : 2 * options->delay_ns;
    }
    if (format->cumulative)
        reporter.session.history_budget = reporter.session.span_budget = EXPORTER_BUDGET_BYTES;

    int status = source_open(&reporter.source, options, &reporter.session.catalog,
                             format->stream ? ALL_SPANS : FEW_SPANS);
    if (!status)
        status = open_output(&reporter);
    if (!status)
        status = run_report(&reporter);
    /* A temporary file that is still open is unfinished. Other files can still fail on closing. */
    if (print_error(output_close(&reporter.output, !status && !reporter.output.temporary)))
        status = EXIT_FAILURE;
    status = source_close(&reporter.source, status);

    map_free(&reporter.report.memo);
    window_close(&reporter.window);
    session_free(&reporter.session);
    free(reporter.path);
    return status;
}
