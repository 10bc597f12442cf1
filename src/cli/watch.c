/* itt-top with no command: feeds the full-screen viewer from a source. */
#include <unistd.h>

#include "cli/output.h"
#include "cli/save.h"
#include "cli/source.h"
#include "reader/system/timebase.h"
#include "segment/ticks.h"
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

static char *save(struct feed *feed, const struct save_request *request)
{
    return save_session(&((struct watching *)feed)->session, request);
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
    save_list_formats(feed);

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
