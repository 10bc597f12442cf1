/* The source that launches a program, or the demo, and follows all of its descendants. */
#include <errno.h>
#include <unistd.h>

#include "cli/doctor/diagnosis.h"
#include "cli/setup.h"
#include "cli/sources/polling.h"
#include "segment/ticks.h"
#include "util/complain.h"

enum {
    DEMO_SECONDS = 3,
    EARLY_POLL_NS = 200 * NS_PER_MS,
    EARLY_POLLS = 3,
    MAX_NAMED_DESCENDANTS = 5
};

struct launched_state {
    struct polling polling;
    struct launcher_file launcher;
    struct launch launch;
    bool follows;        /* Descendants are followed after the program has ended. */
    bool is_over;        /* Nothing was left to follow before the newest moment. */
    bool has_unfollowed; /* Some descendants outlived the program, and were not followed. */
};

static int launched_open(struct source *source)
{
    const struct options *const options = source->options;
    struct launched_state *const launched = source->state = xzalloc(1, sizeof *launched);
    source->command = &launched->launch;
    source->default_duration_ns = options->demo ? DEMO_SECONDS * NS_PER_SECOND : -1;
    launched->launcher.fd = -1;
    polling_open(source, &launched->launcher);

    char *error = setup_check_dir(options->dir);
    if (!error && !launcher_file_create(&launched->launcher, options->dir))
        error = xstrcopy(strerror(errno));
    if (!error)
        return 0;
    complain("cannot keep segments in %s: %s; choose another directory with --dir", options->dir,
             error);
    free(error);
    return EXIT_LAUNCHER_FAILED;
}

static int launched_start(struct source *source, enum launch_output output)
{
    struct launched_state *const launched = source->state;
    const struct options *const options = source->options;
    launched->follows = options->wait || options->duration_ns > 0 || output == OUTPUT_TO_LOG;
    source->begin_ns = source->first_ns;
    return launch_start(&launched->launch, options, launched->launcher.id, output,
                        &source->loop.inherited_mask);
}

/* Returns allocated text such as "2 processes that the command started go on: 41 (a), 42 (b)". */
static char *name_descendants(const process_list *descendants)
{
    const size_t count = descendants->count;
    char *text = xprintf("%zu process%s that the command started go%s on:", count,
                         count == 1 ? "" : "es", count == 1 ? "es" : "");
    for (size_t i = 0; i < MIN(count, MAX_NAMED_DESCENDANTS); i++) {
        const bool is_cut = i + 1 == MAX_NAMED_DESCENDANTS && count > MAX_NAMED_DESCENDANTS;
        char *const longer =
            xprintf("%s%s %d (%s)%s", text, i ? "," : "", descendants->items[i].pid,
                    descendants->items[i].status.name, is_cut ? " and others" : "");
        free(text);
        text = longer;
    }
    return text;
}

static void warn_of_unfollowed(struct launched_state *launched, const struct sink *sink)
{
    const process_list *const descendants = &launched->launch.descendants;
    char *const names = name_descendants(descendants);
    char *const message =
        xprintf("%s; later tasks are missing%s", names,
                launched->follows ? "" : "; add --wait to follow descendants until they end");
    sink_tell_problem(sink, &(struct problem){PROBLEM_NOT_FOLLOWED, descendants->count, message});
    launched->has_unfollowed = true;
    free(message);
    free(names);
}

static void launched_step(struct source *source, const struct sink *sink)
{
    struct launched_state *const launched = source->state;
    struct launch *const launch = &launched->launch;
    launch_check(launch);
    if (launch->pid && !launch->running && !launched->is_over) {
        const bool gives_up = !launched->follows || (source->stop_signal && !source->is_on_screen);
        launched->is_over = gives_up || !launch->descendants.count;
        if (gives_up && launch->descendants.count)
            warn_of_unfollowed(launched, sink);
    }
    polling_step(source, sink);
}

/* The first polls come early, so that the screen does not stay empty for a whole delay. */
static int64_t launched_delay_ns(const struct source *source)
{
    const int64_t delay_ns = polling_delay_ns(source);
    return source->steps < EARLY_POLLS ? MIN(delay_ns, EARLY_POLL_NS) : delay_ns;
}

/* A process that a server started for the program is not a descendant, but is followed if seen. */
static bool launched_has_ended(const struct source *source)
{
    const struct launched_state *const launched = source->state;
    return launched->is_over && !(launched->follows && source->alive_count);
}

/* While the program runs, a stop signal is passed on, and itt-top ends when the program does. */
static bool launched_take_signal(struct source *source, const struct caught_signal *caught)
{
    struct launch *const launch = source->command;
    const bool was_running = launch->running;
    launch_check(launch);
    if (!launch->running && (was_running || !launch->descendants.count))
        source_hurry(source);
    if (caught->number == SIGCHLD || !launch->running || source->is_on_screen)
        return false;

    /* A program in our process group has already had the signal from the terminal. */
    if (!caught->from_terminal || launch->own_session)
        launch_signal(launch, caught->was_ignored ? SIGTERM : caught->number);
    return true;
}

static void print_log_and_descendants(const struct launch *launch)
{
    const bool runs_on = launch->running && launch->is_left_running;
    complain("the command%s output is in %s",
             runs_on ? format_short(" runs on as process %d; its", launch->pid).text : "'s",
             launch->log_path);
    if (launch->descendants.count) {
        char *const names = name_descendants(&launch->descendants);
        complain("%s", names);
        free(names);
    }
}

static bool must_wait(const struct source *source, int status)
{
    const struct launch *const launch = source->command;
    if (launch->running)
        return !launch->is_left_running;
    return source->options->wait && !status && !source->stop_signal && !source_has_ended(source);
}

static void wait_for_command(struct source *source, int status)
{
    struct launched_state *const launched = source->state;
    struct launch *const launch = &launched->launch;
    polling_set_sample_rate(source, 0);
    launch_check(launch);
    if (source->options->demo) {
        launch->is_left_running = false;
        launch_signal(launch, SIGTERM);
    }
    if (launch->log_path && source->options->demo)
        unlink(launch->log_path);
    else if (launch->log_path)
        print_log_and_descendants(launch);

    while (must_wait(source, status))
        source_step_at(source, polling_due_ns(source, TIME_MAX));
    /* Processes that exited before the release left their segments, which a last poll removes. */
    launcher_file_release(&launched->launcher);
    launched->is_over = true;
    source_step(source);
}

/* A failure of the program decides the status. Otherwise missed processes count as our failure. */
static int exit_status(const struct source *source, int status)
{
    const struct launched_state *const launched = source->state;
    const struct launch *const launch = &launched->launch;
    const struct options *const options = source->options;
    if (options->demo)
        return status;
    if (launch->running || (status && !launch->wait_status))
        return status == EXIT_FAILURE ? EXIT_LAUNCHER_FAILED : status;
    if (launch->wait_status)
        return launch_exit_status(launch);
    if (watcher_is_partial(&launched->polling.watcher))
        return EXIT_LAUNCHER_FAILED;
    if (launched->polling.watcher.seen)
        return EXIT_SUCCESS;

    char *const reason =
        launched->has_unfollowed
            ? xprintf("%s made no ITT call before it ended", options->launch_argv[0])
            : doctor_explain_silence(options->launch_argv, options->dir);
    complain("%s", reason);
    free(reason);
    return EXIT_LAUNCHER_FAILED;
}

static int launched_close(struct source *source, int status)
{
    struct launched_state *const launched = source->state;
    if (launched->launch.pid)
        wait_for_command(source, status);
    status = exit_status(source, status);
    watcher_close(&launched->polling.watcher);
    launcher_file_close(&launched->launcher);
    launch_free(&launched->launch);
    free(launched);
    return status;
}

const struct source_operations launched_source = {
    .open = launched_open,
    .start = launched_start,
    .step = launched_step,
    .due_ns = polling_due_ns,
    .delay_ns = launched_delay_ns,
    .has_ended = launched_has_ended,
    .take_signal = launched_take_signal,
    .close = launched_close,
};
