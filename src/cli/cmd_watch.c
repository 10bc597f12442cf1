/*
 * itt-top with no subcommand: runs the full-screen viewer. The viewer does no I/O of its own, so
 * this file gives it a feed: callbacks that step, seek, add a process and save to a file.
 */
#include <errno.h>
#include <unistd.h>

#include "cli/output_file.h"
#include "cli/settings_file.h"
#include "cli/setup.h"
#include "cli/sources/source.h"
#include "reader/busiest.h"
#include "reader/sampler/refusals.h"
#include "reader/system/timebase.h"
#include "store/write/excerpt.h"
#include "tui/tui.h"

enum { MAX_SPANS_PER_POLL = 1 << 15 };

struct watch_state {
    struct feed feed; /* It comes first, so that a callback can cast the feed to this struct. */
    struct source source;
    struct session session;
    struct busiest busiest;
    struct tui *tui;
    int64_t due_ns; /* When the next moment is due, or zero if there is none. */
};

static void update_feed(struct watch_state *state)
{
    const struct source *const source = &state->source;
    const struct options *const options = source->options;
    struct feed *const feed = &state->feed;
    const int64_t elapsed_ns = source->newest_ns - range_start_ns(source);
    const bool is_past_duration = options->duration_ns > 0 && elapsed_ns >= options->duration_ns;

    feed->delay_ns = is_past_duration || source_has_ended(source) ? -1 : source_delay_ns(source);
    state->due_ns = feed->delay_ns < 0 ? 0 : timebase_now() + feed->delay_ns;
    feed->can_interrupt = source->live && sampler_can_interrupt(source->live->watcher.sampler);
    if (source->command) {
        feed->command_runs = source->command->running;
        feed->command_status = source->command->wait_status;
    }
}

static void step(struct feed *feed)
{
    struct watch_state *const state = (struct watch_state *)feed;
    source_step(&state->source);
    update_feed(state);
}

/*
 * Old history may have been downsampled and lost its spans, so any seek but a short step forward
 * reloads the session.
 */
static void seek(struct feed *feed, int64_t time_ns)
{
    struct watch_state *const state = (struct watch_state *)feed;
    struct source *const source = &state->source;
    if (time_ns < source->newest_ns ||
        time_ns > MAX(source->newest_ns + SOURCE_LEAD_NS, source->next_ns)) {
        session_clear(&state->session);
        player_rewind(source->player, time_ns, SOURCE_LEAD_NS);
    }
    state->session.keep_spans_ns = TIME_MAX;
    do {
        source_step(source);
    } while (!source_has_ended(source) && source->next_ns <= time_ns);
    update_feed(state);
}

static void interrupt(struct feed *feed)
{
    sampler_use_interrupts(((struct watch_state *)feed)->source.live->watcher.sampler);
    feed->can_interrupt = false;
}

static void list_busiest(struct feed *feed)
{
    busiest_refresh(&((struct watch_state *)feed)->busiest);
}

static char *watch_process(struct feed *feed, int32_t pid)
{
    char *const error = live_add_target(((struct watch_state *)feed)->source.live, pid);
    if (!error) {
        /* Its first update holds its whole life so far, which no earlier window may include. */
        session_clear(&((struct watch_state *)feed)->session);
        step(feed);
    }
    return error;
}

static char *save_recording(const struct report *report, const char *path)
{
    char *const cause = excerpt_write(report->window, &report->scope, report->triggers, path);
    char *const error = cause ? xprintf("cannot write %s: %s", path, cause) : NULL;
    free(cause);
    return error;
}

static char *save_report(const struct format *format, struct report *report, const char *path)
{
    struct output_file output;
    char *const error = output_open(&output, path, false);
    if (error)
        return error;
    report->out = output.file;
    format_replay(format, report);
    format_write(format, report, NULL);
    map_free(&report->memo);
    return output_close(&output, true);
}

/* Format zero is a recording, and the others follow the order of `formats`. */
static char *save(struct feed *feed, const struct save_request *request)
{
    struct session *const session = &((struct watch_state *)feed)->session;
    const struct format *const format = request->format ? &formats[request->format - 1] : NULL;
    if (access(request->path, F_OK) == 0)
        return xprintf("%s exists; choose another name", request->path);

    const struct period period = session_enclosing_moments(session, request->period);
    struct window window;
    window_open(&window, session);
    struct report report = {.window = &window,
                            .scope = request->scope,
                            .sort = request->sort,
                            .by = request->by,
                            .triggers = feed->overview ? &feed->overview->triggers : NULL};
    /* Saving all history ignores the screen's selection, but keeps the command line's filters. */
    if (request->whole_history)
        report.scope = (struct scope){.filter = request->scope.filter};
    else
        window_move(&window, format && format->cumulative ? WHOLE_LIFE : period.from_ns,
                    period.to_ns);
    char *const error = format ? save_report(format, &report, request->path)
                               : save_recording(&report, request->path);
    window_close(&window);
    return error;
}

static void open_feed(struct watch_state *state)
{
    struct source *const source = &state->source;
    const struct options *const options = source->options;
    const bool has_log = source->command && !options->demo;
    const bool is_every_process = source->live && !source->command && !options->pids.count;
    struct feed *const feed = &state->feed;

    *feed =
        (struct feed){.step = step,
                      .seek = source->player ? seek : NULL,
                      .interrupt = interrupt,
                      .is_sampling = !source->player && options->stacks_hz,
                      .list_busiest = is_every_process && options->stacks_hz ? list_busiest : NULL,
                      .watch = watch_process,
                      .busiest = &state->busiest.list,
                      .perf_remedy = refusals_perf_remedy(),
                      .save = save,
                      .first_ns = source->first_ns,
                      .dir = options->dir,
                      .log_path = has_log ? source->command->log_path : NULL,
                      .ask_before_quit = !options->demo};
    vec_push(&feed->formats,
             (struct save_format){"recording", "db", "to replay, or to send to someone"});
    for (size_t i = 0; i < formats_count; i++)
        vec_push(&feed->formats,
                 (struct save_format){formats[i].name, formats[i].extension, formats[i].help});
    if (source->player) {
        source_tell_problem(source, PROBLEM_UNREADABLE, player_read_latency(source->player));
        feed->overview = &source->player->overview;
        feed->last_ns = source->player->last_ns;
    }
    if (range_has_start(source)) {
        feed->start_ns = range_start_ns(source);
        if (feed->seek)
            source_run_until(source, feed->start_ns);
    }
    update_feed(state);
}

static void run_loop(struct watch_state *state)
{
    struct source *const source = &state->source;
    source->is_on_screen = true;
    for (bool must_draw = true, is_open = true; is_open && !source->stop_signal;) {
        if (must_draw)
            tui_draw(state->tui);
        const unsigned long steps = source->steps;
        source->due_ns = tui_is_paused(state->tui) ? 0 : state->due_ns;
        must_draw = source_wait(source, tui_descriptor(state->tui));
        if (must_draw)
            is_open = tui_take_input(state->tui);
        if (source->steps != steps ||
            (source->command && source->command->running != state->feed.command_runs)) {
            update_feed(state);
            tui_note_change(state->tui);
            must_draw = true;
        }
    }
}

static int watch(struct watch_state *state)
{
    struct source *const source = &state->source;
    const struct options *const options = source->options;
    struct settings settings;
    char *const settings_error = settings_load(&settings);
    const struct tui_options wanted = {.settings = &settings,
                                       .first_message = settings_error,
                                       .ascii = options->ascii,
                                       .color = options->color,
                                       .no_mouse = options->no_mouse,
                                       .filter = &options->filter,
                                       .sort = options->sort,
                                       .by = options->by,
                                       .skips_overview = options->at || options->skip_ns >= 0};

    int status = 0;
    struct tui_exit exit = {.signal_number = SIGHUP};
    char *const saved = setup_add_terminfo();
    state->tui = tui_open(&state->session, &state->feed, &wanted);
    setup_restore_terminfo(saved);
    if (state->tui) {
        run_loop(state);
        exit = tui_close(state->tui);
    } else {
        status = print_error(xprintf("cannot use the terminal: %s", strerror(errno)));
    }
    print_error(settings_error ? settings_error : settings_save(&settings));
    settings_free(&settings);

    const int signal_number = source->stop_signal ? source->stop_signal : exit.signal_number;
    if (source->command && signal_number)
        launch_signal(source->command, signal_number);
    else if (source->command)
        source->command->is_left_running = exit.is_user_choice;

    const bool was_killed = signal_number && signal_number != SIGINT && !options->launch_argv;
    return was_killed && !status ? EXIT_SIGNAL_BASE + signal_number : status;
}

static int check_terminal(void)
{
    char *const saved = setup_add_terminfo();
    const int status = print_error(tui_check_terminal());
    setup_restore_terminfo(saved);
    return status;
}

int command_watch(const struct options *options)
{
    if (!options->is_viewer)
        return command_report(options);

    struct watch_state state = {0};
    struct source *const source = &state.source;
    session_init(&state.session);
    session_set_long_running(&state.session);
    int status = source_open(source, options, &state.session.catalog, MAX_SPANS_PER_POLL);
    if (!status)
        status = check_terminal();
    if (!status)
        status = source_start(source, session_sink(&state.session), OUTPUT_TO_LOG);
    if (!status) {
        open_feed(&state);
        status = watch(&state);
        vec_free(&state.feed.formats);
        busiest_free(&state.busiest);
    }
    status = source_close(source, status);
    session_free(&state.session);
    return status;
}
