/* itt-top with no command: feeds the full-screen viewer from a source. */
#include <unistd.h>

#include "cli/output.h"
#include "cli/source.h"
#include "model/history/replay.h"
#include "reader/system/timebase.h"
#include "segment/ticks.h"
#include "store/recorder.h"
#include "tui/tui.h"

enum { WATCHED_SPANS = 1 << 15, EARLY_POLL_NS = 200 * NS_PER_MS, EARLY_POLLS = 3 };

struct watching {
    struct feed feed; /* first: the viewer's pointer is ours */
    struct source source;
    struct session session;
};

static void list_problems(struct watching *watching)
{
    const struct source *const source = &watching->source;
    strings *const problems = &watching->feed.problems;
    const size_t hidden = source->is_launch ? 0 : source->watcher.other_users;

    strings_free(problems);
    VEC_EACH (problem, &source->watcher.problems)
        vec_push(problems, xstrcopy(*problem));
    if (source->player.problem)
        vec_push(problems, xstrcopy(source->player.problem));
    if (hidden && !source->options->pids.count)
        vec_push(problems,
                 xprintf("%zu segment%s of other users cannot be read; use sudo to see them",
                         hidden, plural(hidden)));
}

static void update_feed(struct watching *watching)
{
    const struct source *const source = &watching->source;
    const struct options *const options = source->options;
    struct feed *const feed = &watching->feed;
    const int64_t elapsed_ns = source->newest_ns - source->first_ns - MAX(options->skip_ns, 0);
    const bool is_over = options->duration_ns > 0 && elapsed_ns >= options->duration_ns;

    if ((source_has_ended(source) && !source->watcher.alive) || is_over)
        feed->delay_ns = -1;
    else if (source->is_replay)
        feed->delay_ns =
            MIN(player_next_ns(&source->player) - source->newest_ns, options->delay_ns);
    else
        feed->delay_ns = MAX(source->due_ns - timebase_now(), 0);
    /* A command that has just started should not keep the screen empty for a whole interval. */
    if (feed->delay_ns > EARLY_POLL_NS && source->is_launch && source->watcher.polls < EARLY_POLLS)
        feed->delay_ns = EARLY_POLL_NS;

    feed->command_runs = source->launch.running;
    feed->command_status = source->launch.wait_status;
    list_problems(watching);
}

static void step(struct feed *feed)
{
    struct watching *const watching = (struct watching *)feed;
    source_step(&watching->source);
    update_feed(watching);
}

/* History may have been coarsened and its spans let go, so going back means reading again. */
static void seek(struct feed *feed, int64_t time_ns)
{
    struct watching *const watching = (struct watching *)feed;
    struct source *const source = &watching->source;
    const bool goes_back = time_ns < source->newest_ns;
    if (goes_back) {
        session_clear(&watching->session);
        player_rewind(&source->player);
    }
    watching->session.keep_spans_ns = TIME_MAX;
    do {
        source_step(source);
    } while (!source_has_ended(source) && player_next_ns(&source->player) <= time_ns);
    update_feed(watching);
}

struct baselined {
    struct recorder *recorder;
    int64_t baseline_ns;
};

static void record_update(void *context, const struct update *update)
{
    struct recorder *const recorder = ((struct baselined *)context)->recorder;
    recorder_sink(recorder).update(recorder, update);
}

static void record_moment(void *context, int64_t time_ns)
{
    const struct baselined *const target = context;
    recorder_sink(target->recorder).moment(target->recorder, time_ns);
    if (time_ns == target->baseline_ns)
        recorder_set_baseline(target->recorder);
}

static char *save_recording(const struct window *window, const char *path)
{
    char *cause;
    struct baselined target = {recorder_create(path, false, &cause), window->period.from_ns};
    if (target.recorder) {
        session_replay(window->session, window->period,
                       &(struct sink){record_update, record_moment, .context = &target});
        cause = recorder_close(target.recorder);
    }
    char *const problem = cause ? xprintf("cannot write %s: %s", path, cause) : NULL;
    free(cause);
    return problem;
}

struct streamed {
    const struct format *format;
    struct report *report;
};

static void stream_update(void *context, const struct update *update)
{
    const struct streamed *const target = context;
    if (update->snapshot.time_ns > target->report->window->period.from_ns)
        target->format->stream(target->report, update);
}

static char *save_report(const struct window *window, const struct format *format,
                         const struct save_request *request)
{
    struct output output;
    char *const problem = output_open(&output, request->path, false);
    if (problem)
        return problem;

    struct report report = {
        .out = output.file, .window = window, .scope = request->scope, .sort = request->sort};
    if (request->whole_history)
        report.scope = (struct scope){.filter = request->scope.filter};
    if (format->stream)
        session_replay(window->session, window->period,
                       &(struct sink){stream_update, sink_ignore_moment,
                                      .context = &(struct streamed){format, &report}});
    format->write(&report);
    map_free(&report.memo);
    return output_close(&output, true);
}

static char *save(struct feed *feed, const struct save_request *request)
{
    struct session *const session = &((struct watching *)feed)->session;
    const struct format *const format = request->format ? &formats[request->format - 1] : NULL;
    if (access(request->path, F_OK) == 0)
        return xprintf("%s exists; choose another name", request->path);

    struct window window;
    window_open(&window, session);
    if (!request->whole_history)
        window_move(&window, format && format->cumulative ? WHOLE_LIFE : request->period.from_ns,
                    request->period.to_ns);
    char *const problem =
        format ? save_report(&window, format, request) : save_recording(&window, request->path);
    window_close(&window);
    return problem;
}

static struct tui_exit run(struct watching *watching)
{
    struct source *const source = &watching->source;
    const struct options *const options = source->options;
    const char *const no_color = getenv("NO_COLOR");
    struct feed *const feed = &watching->feed;

    *feed = (struct feed){.step = step,
                          .seek = source->is_replay ? seek : NULL,
                          .save = save,
                          .first_ns = source->first_ns,
                          .last_ns = source->player.last_ns,
                          .dir = options->dir,
                          .log_path = options->demo ? NULL : source->launch.log_path,
                          .ask_before_quit = !options->demo};
    vec_push(&feed->formats,
             (struct save_format){"recording", "db", "to replay, or to send to someone"});
    for (size_t i = 0; i < formats_count; i++)
        vec_push(&feed->formats,
                 (struct save_format){formats[i].name, formats[i].extension, formats[i].help});

    if (source_is_ranged(source)) {
        feed->start_ns = source_start_of_range(source);
        if (source->is_replay)
            source_run_until(source, feed->start_ns);
    }
    update_feed(watching);
    const struct tui_exit exit = tui_run(
        &watching->session, feed,
        &(struct tui_options){.ascii = options->ascii || MB_CUR_MAX == 1,
                              .color = options->color == COLOR_ALWAYS ||
                                       (options->color == COLOR_AUTO && !(no_color && *no_color)),
                              .filter = &options->filter,
                              .sort = options->sort});
    vec_free(&feed->formats);
    strings_free(&feed->problems);
    return exit;
}

int command_watch(const struct options *options)
{
    if (!isatty(STDOUT_FILENO) || options->follow || options->windows)
        return command_report(options);

    struct watching watching;
    struct source *const source = &watching.source;
    session_init(&watching.session);
    int status = source_open(source, options, &watching.session.catalog, WATCHED_SPANS);
    if (!status)
        status = output_status(tui_terminal_problem());
    if (!status)
        status = source_start(source, session_sink(&watching.session), OUTPUT_TO_LOG);

    const struct tui_exit exit = status ? (struct tui_exit){0} : run(&watching);
    launch_check(&source->launch);
    const bool leaves = exit.was_asked && !exit.signal_number;
    if (exit.signal_number)
        launch_signal(&source->launch, exit.signal_number);
    if (!status && source->is_launch && options->demo)
        unlink(source->launch.log_path);
    else if (!status && source->is_launch)
        complain("the command%s output is in %s",
                 leaves && source->launch.running
                     ? format_word(" runs on as process %d; its", source->launch.pid).text
                     : "'s",
                 source->launch.log_path);

    status = source_close(source, status, leaves);
    session_free(&watching.session);
    const bool was_killed = exit.signal_number && exit.signal_number != SIGINT && !options->launch;
    return was_killed ? EXIT_SIGNAL_BASE + exit.signal_number : status;
}
