/* itt-top with no command: feeds the full-screen viewer from a source. */
#include <errno.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/save.h"
#include "cli/sources/kinds.h"
#include "cli/sources/range.h"
#include "reader/sampler/sampler.h"
#include "reader/system/timebase.h"

enum { WATCHED_SPANS = 1 << 15 };

struct watching {
    struct feed feed; /* first, so that the viewer's pointer to it is also a pointer to this */
    struct source source;
    struct session session;
    struct tui *tui;
    int64_t due_ns; /* of the next moment; zero if there is none */
    bool must_draw, is_closing;
};

static void update_feed(struct watching *watching)
{
    const struct source *const source = &watching->source;
    const struct options *const options = source->options;
    struct feed *const feed = &watching->feed;
    const int64_t elapsed_ns = source->newest_ns - range_start_ns(source);
    const bool is_over = options->duration_ns > 0 && elapsed_ns >= options->duration_ns;

    feed->delay_ns =
        is_over || source_has_ended(source) ? -1 : source->operations->delay_ns(source);
    watching->due_ns = feed->delay_ns < 0 ? 0 : timebase_now() + feed->delay_ns;
    if (source->command) {
        feed->command_runs = source->command->running;
        feed->command_status = source->command->wait_status;
    }
}

static void step(struct feed *feed)
{
    struct watching *const watching = (struct watching *)feed;
    source_step(&watching->source);
    update_feed(watching);
}

/* History may have been coarsened and its spans let go, so any but a short step starts again. */
static void seek(struct feed *feed, int64_t time_ns)
{
    struct watching *const watching = (struct watching *)feed;
    struct source *const source = &watching->source;
    if (time_ns < source->newest_ns ||
        time_ns > MAX(source->newest_ns + SOURCE_VIEWER_LEAD_NS, source->next_ns)) {
        session_clear(&watching->session);
        source->operations->rewind(source, time_ns, SOURCE_VIEWER_LEAD_NS);
    }
    watching->session.keep_spans_ns = TIME_MAX;
    do {
        source_step(source);
    } while (!source_has_ended(source) && source->next_ns <= time_ns);
    update_feed(watching);
}

static void sample(struct feed *feed)
{
    struct source *const source = &((struct watching *)feed)->source;
    if (!feed->is_sampling)
        source->operations->sample(source, SAMPLER_USUAL_HZ);
    feed->is_sampling = true;
}

static char *save(struct feed *feed, const struct save_request *request)
{
    return save_session(&((struct watching *)feed)->session, request,
                        feed->overview ? &feed->overview->triggers : NULL);
}

static void open_feed(struct watching *watching)
{
    struct source *const source = &watching->source;
    const struct options *const options = source->options;
    const bool has_log = source->command && !options->demo;
    struct feed *const feed = &watching->feed;

    *feed = (struct feed){.step = step,
                          .seek = source->operations->rewind ? seek : NULL,
                          .sample = source->operations->sample ? sample : NULL,
                          .is_sampling = source->operations->sample && options->stacks_hz,
                          .save = save,
                          .first_ns = source->first_ns,
                          .last_ns = source->last_ns,
                          .dir = options->dir,
                          .log_path = has_log ? source->command->log_path : NULL,
                          .ask_before_quit = !options->demo};
    save_list_formats(feed);
    if (source->operations->survey)
        source->operations->survey(source);
    feed->overview = source->overview;
    if (range_has_start(source)) {
        feed->start_ns = range_start_ns(source);
        if (feed->seek)
            source_run_until(source, feed->start_ns);
    }
    update_feed(watching);
}

static void take_input(void *context)
{
    struct watching *const watching = context;
    watching->is_closing = !tui_take_input(watching->tui);
    watching->must_draw = true;
}

static void run_loop(struct watching *watching)
{
    struct source *const source = &watching->source;
    struct waiter input = {tui_descriptor(watching->tui), .wake = take_input, .context = watching};
    loop_add(&source->loop, &input);
    source->is_on_screen = watching->must_draw = true;

    while (!watching->is_closing && !source->interruption) {
        if (watching->must_draw)
            tui_draw(watching->tui);
        watching->must_draw = false;

        const unsigned long steps = source->steps;
        source->timer.due_ns = tui_is_paused(watching->tui) ? 0 : watching->due_ns;
        loop_turn(&source->loop);
        if (source->steps != steps ||
            (source->command && source->command->running != watching->feed.command_runs)) {
            update_feed(watching);
            tui_note_change(watching->tui);
            watching->must_draw = true;
        }
    }
    loop_remove(&source->loop, &input);
}

static int watch(struct watching *watching)
{
    struct source *const source = &watching->source;
    const struct options *const options = source->options;
    const char *const no_color = getenv("NO_COLOR");
    const struct tui_options wanted = {
        .ascii = options->ascii || MB_CUR_MAX == 1,
        .color = options->color == COLOR_ALWAYS ||
                 (options->color == COLOR_AUTO && !(no_color && *no_color)),
        .no_mouse = options->no_mouse,
        .filter = &options->filter,
        .sort = options->sort,
        .by = options->by,
        .skips_overview = options->at || options->skip_ns >= 0};

    int status = 0;
    struct tui_exit exit = {.signal_number = SIGHUP};
    watching->tui = tui_open(&watching->session, &watching->feed, &wanted);
    if (watching->tui) {
        run_loop(watching);
        exit = tui_close(watching->tui);
    } else {
        status = output_status(xprintf("cannot use the terminal: %s", strerror(errno)));
    }
    const int signal_number = source->interruption ? source->interruption : exit.signal_number;
    if (source->command && signal_number)
        launch_signal(source->command, signal_number);
    else if (source->command)
        source->command->is_left_running = exit.was_asked;

    const bool was_killed = signal_number && signal_number != SIGINT && !options->launch;
    return was_killed && !status ? EXIT_SIGNAL_BASE + signal_number : status;
}

int command_watch(const struct options *options)
{
    if (!isatty(STDOUT_FILENO) || options->follow || options->windows)
        return command_report(options);

    struct watching watching = {0};
    struct source *const source = &watching.source;
    session_init(&watching.session);
    session_make_light(&watching.session);
    int status = source_open(source, source_kind(options), options, &watching.session.catalog,
                             WATCHED_SPANS);
    if (!status)
        status = output_status(tui_terminal_problem());
    if (!status)
        status = source_start(source, session_sink(&watching.session), OUTPUT_TO_LOG);
    if (!status) {
        open_feed(&watching);
        status = watch(&watching);
        vec_free(&watching.feed.formats);
    }
    status = source_close(source, status);
    session_free(&watching.session);
    return status;
}
