#include "cli/sources/source.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/doctor/executable.h"
#include "cli/output_file.h"
#include "reader/system/timebase.h"
#include "util/complain.h"
#include "util/text.h"

enum { EARLY_POLL_NS = 200 * NS_PER_MS, EARLY_POLLS = 3 };

/* Returns true, after an error message, if the first operand is a program and not a recording. */
static bool reject_program(const struct options *options)
{
    const char *const first = options->operands[0];
    char *const program = recording_has_magic(first) ? NULL : executable_find(first);
    if (!program)
        return false;
    char *const quoted = text_shell_quote(first);
    complain("%s is a program, not a recording; did you mean `itt-top %s%s-- %s%s`?", first,
             commands[options->command].name, options->command == COMMAND_WATCH ? "" : " ", quoted,
             options->operand_count > 1 ? " ..." : "");
    free(quoted);
    free(program);
    return true;
}

static int seek_to_start(struct source *source)
{
    const struct options *const options = source->options;
    struct player *const player = source->player;
    if (options->at) {
        char *const error = overview_parse_time(&player->overview, options->at, &source->at_ns);
        if (error) {
            complain("--at %s", error);
            free(error);
            return EXIT_FAILURE;
        }
        source->at_ns += MAX(options->skip_ns, 0);
        /*
         * A range starts after a moment. If --at names the very last one, the range would be empty,
         * so it starts after the moment before.
         */
        source->at_moment_ns =
            player_moment_before(player, source->at_ns - (source->at_ns == player->last_ns));
    }
    /* Loading begins before the range, since screens and findings look at what led to it. */
    if (range_has_start(source))
        player_rewind(player, range_start_ns(source), SOURCE_LEAD_NS);
    return 0;
}

static int open_recordings(struct source *source, struct catalog *catalog)
{
    const struct options *const options = source->options;
    if (reject_program(options))
        return EXIT_USAGE;

    /* Each recording takes descriptors, and an MPI job may have left one for each rank. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    struct player *const player = source->player = xzalloc(1, sizeof *player);
    player_open(player, catalog, options->operands, options->operand_count);
    if (player->error)
        return print_error(xstrcopy(player->error));
    source->begin_ns = player->begin_ns;
    source->baseline_ns = options->whole_life ? 0 : player->baseline_ns;
    source->first_ns = player_next_ns(player);
    return seek_to_start(source);
}

int source_open(struct source *source, const struct options *options, struct catalog *catalog,
                size_t span_budget)
{
    *source = (struct source){.options = options};
    source->signal_fd = signals_open(&source->inherited_mask);
    if (source->signal_fd < 0)
        return print_error(xprintf("cannot wait for signals: %s", strerror(errno)));
    if (options->operand_count)
        return open_recordings(source, catalog);
    if (options->launch_argv || options->demo) {
        source->command = xzalloc(1, sizeof *source->command);
        source->live = live_open(options, catalog, span_budget, &source->command->file);
        return launch_prepare(source->command, options, source->live->tracer);
    }
    if (!options->pids.count) {
        DIR *const dir = opendir(options->dir);
        if (!dir)
            return print_error(
                xprintf("cannot look for processes in %s: %s", options->dir, strerror(errno)));
        closedir(dir);
    }
    source->live = live_open(options, catalog, span_budget, NULL);
    return 0;
}

static void pass_update(void *context, const struct update *update)
{
    const struct sink *const sink = &((struct source *)context)->sink;
    if (sink->update)
        sink->update(sink->context, update);
}

static void pass_moment(void *context, int64_t time_ns)
{
    struct source *const source = context;
    source->newest_ns = time_ns;
    if (!source->first_ns)
        source->first_ns = time_ns;
    if (source->sink.moment)
        source->sink.moment(source->sink.context, time_ns);
}

static void pass_problem(void *context, const struct problem *problem)
{
    struct source *const source = context;
    problems_set(&source->problems, problem);
    sink_tell_problem(&source->sink, problem);
}

void source_tell_problem(struct source *source, enum problem_kind kind, char *message)
{
    if (message)
        pass_problem(source, &(struct problem){kind, 1, message});
    free(message);
}

void source_step(struct source *source)
{
    const struct sink sink = {pass_update, pass_moment, source, .problem = pass_problem};
    struct player *const player = source->player;
    source->steps++;
    if (player) {
        player_step(player, &sink);
        source->next_ns = player_next_ns(player);
        if (player->error)
            source_tell_problem(source, PROBLEM_UNREADABLE,
                                xprintf("%s; what came before that is shown", player->error));
        return;
    }
    if (source->command)
        launch_check_finished(source->command, source->stop_signal && !source->is_on_screen, &sink);
    live_poll(source->live, &sink);
    source->alive_count = source->live->watcher.alive;
}

int source_start(struct source *source, struct sink sink, enum launch_output output)
{
    source->sink = sink;
    source_step(source);
    if (source->command) {
        source->begin_ns = source->first_ns;
        return launch_start(source->command, output, &source->inherited_mask);
    }
    if (source->player)
        return 0;
    const bool may_get_tasks = live_diagnose_pids(
        source->live, source->options, &(struct sink){.problem = pass_problem, .context = source});
    if (source->live->uncollected.count)
        source_print_problems(source);
    return may_get_tasks ? 0 : EXIT_FAILURE;
}

/* Returns whether the next moment should be taken at once. */
static bool take_signal(struct source *source, const struct caught_signal *caught)
{
    struct launch *const launch = source->command;
    const bool was_running = launch && launch->running;
    if (launch)
        launch_check(launch);
    if (caught->number == SIGCHLD)
        return launch && !launch->running && (was_running || !launch->descendants.count);
    if (!launch || !launch->running || source->is_on_screen) {
        source->stop_signal = caught->number;
        return true;
    }
    /*
     * While the program runs, a stop signal is passed on, and itt-top ends when the program does.
     * A program in our process group has already had the signal from the terminal.
     */
    if (!caught->from_terminal || launch->log_path)
        launch_signal(launch, caught->was_ignored ? SIGTERM : caught->number);
    return false;
}

bool source_wait(struct source *source, int input_fd)
{
    const int wake_fd = source->live ? sampler_wake_fd(source->live->watcher.sampler) : -1;
    struct pollfd polled[] = {
        {source->signal_fd, POLLIN, 0}, {input_fd, POLLIN, 0}, {wake_fd, POLLIN, 0}};
    const int64_t live_due_ns = source->live ? live_next_due_ns(source->live) : TIME_MAX;
    const int64_t wake_ns = source->due_ns ? MIN(source->due_ns, live_due_ns) : live_due_ns;
    const int64_t now_ns = timebase_now(), left_ns = MAX(wake_ns - now_ns, 0);
    ppoll(polled, LENGTH(polled),
          &(struct timespec){left_ns / NS_PER_SECOND, left_ns % NS_PER_SECOND}, NULL);

    bool must_step_now = source->live && live_sample_and_check(source->live);
    for (struct caught_signal caught; signals_take(source->signal_fd, &caught);)
        must_step_now |= take_signal(source, &caught);
    if (source->due_ns && (must_step_now || source->due_ns <= timebase_now())) {
        source->due_ns = 0;
        source_step(source);
    }
    return polled[1].revents;
}

static void step_at(struct source *source, int64_t due_ns)
{
    source->due_ns = due_ns;
    while (source->due_ns)
        source_wait(source, -1);
}

/* Polls are due at multiples of the delay after the first poll. A missed poll is skipped. */
static int64_t next_poll_ns(const struct source *source)
{
    /* A slow poll is followed by a pause, so that frequent polling never fills a CPU. */
    if (source->poll_interval_ns)
        return MAX(source->newest_ns + source->poll_interval_ns,
                   timebase_now() + source->poll_interval_ns / 2);
    const int64_t delay_ns = source->options->delay_ns;
    const int64_t polls = (source->newest_ns - source->first_ns + delay_ns / 4) / delay_ns + 1;
    return source->first_ns + polls * delay_ns;
}

int64_t source_delay_ns(const struct source *source)
{
    if (source->player)
        return MIN(source->next_ns - source->newest_ns, source->options->delay_ns);
    /* The first polls of a program come early, so that the screen does not stay empty. */
    const bool is_early = source->command && source->steps < EARLY_POLLS;
    const int64_t left_ns = next_poll_ns(source) - timebase_now();
    return CLAMP(left_ns, 0, is_early ? EARLY_POLL_NS : TIME_MAX);
}

bool source_has_ended(const struct source *source)
{
    if (source->player)
        return !source->next_ns;
    /*
     * A process that a server started for the program is not a descendant, so the count of live
     * processes is checked too.
     */
    if (source->command)
        return source->command->is_finished &&
               !(source->command->follows_descendants && source->alive_count);
    VEC_EACH (pid, &source->options->pids) {
        struct proc_stat status;
        if (procfs_stat(*pid, 0, &status) && process_is_running(&status))
            return false;
    }
    return source->options->pids.count && !source->alive_count;
}

bool source_advance(struct source *source, int64_t until_ns)
{
    if (source->stop_signal || source_has_ended(source) || source->newest_ns >= until_ns)
        return false;
    /* Playback stops at the moment that is nearest to `until_ns`. */
    if (source->player && source->next_ns - until_ns > until_ns - source->newest_ns)
        return false;
    step_at(source, source->player ? timebase_now() : MIN(next_poll_ns(source), until_ns));
    return true;
}

void source_run_until(struct source *source, int64_t until_ns)
{
    while (source_advance(source, until_ns))
        continue;
}

/* A problem whose count keeps growing is written when it first appears, and again at the end. */
static void print_problems(struct source *source, bool is_end)
{
    VEC_EACH (problem, &source->problems) {
        uint64_t *const printed_count = map_get(&source->printed_counts, problem->message,
                                                strlen(problem->message), sizeof *printed_count);
        if (*printed_count && (!is_end || *printed_count == problem->count))
            continue;
        const bool omits_count = problem->count == 1 || isdigit((unsigned char)problem->message[0]);
        complain("%s%s", problem->message,
                 omits_count ? "" : format_short(" (%" PRIu64 " in all)", problem->count).text);
        *printed_count = problem->count;
    }
}

void source_print_problems(struct source *source)
{
    print_problems(source, false);
}

static void wait_for_command(struct source *source, int status)
{
    struct launch *const launch = source->command;
    const bool waits_for_all = source->options->wait && !status;
    sampler_set_rate(source->live->watcher.sampler, 0);
    launch_end_watching(launch);
    while (launch->running ? !launch->is_left_running
                           : waits_for_all && !source->stop_signal && !source_has_ended(source))
        step_at(source, next_poll_ns(source));
    /*
     * Processes left their segments while the launcher's file was locked. A last poll removes them.
     */
    launcher_file_release(&launch->file);
    launch->is_finished = true;
    source_step(source);
}

static bool has_failed(const struct source *source)
{
    if (!source->live)
        return source->player && source->player->error;
    const struct watcher *const watcher = &source->live->watcher;
    return watcher_missed_a_process(watcher) ||
           (watcher->losses.unreadable.count && !watcher->seen);
}

int source_close(struct source *source, int status)
{
    source->sink = (struct sink){0};
    source->is_on_screen = false;
    source_print_problems(source);
    if (source->command && source->command->pid)
        wait_for_command(source, status);
    if (source->command)
        status = launch_exit_status(source->command, &source->live->watcher, status);
    else if (!status && has_failed(source))
        status = EXIT_FAILURE;
    print_problems(source, true);

    if (source->player)
        player_close(source->player);
    if (source->live)
        live_close(source->live);
    if (source->command)
        launch_free(source->command);
    free(source->player);
    free(source->command);
    problems_free(&source->problems);
    map_free(&source->printed_counts);
    close(source->signal_fd);
    return status;
}

bool range_has_start(const struct source *source)
{
    return source->options->skip_ns >= 0 || source->baseline_ns || source->at_ns;
}

int64_t range_start_ns(const struct source *source)
{
    if (source->at_ns)
        return source->at_moment_ns;
    return MAX(source->first_ns, source->baseline_ns) + MAX(source->options->skip_ns, 0);
}

int range_skip_to_start(struct source *source)
{
    source_run_until(source, range_start_ns(source));
    if (source->options->skip_ns <= 0 || !source->player || !source_has_ended(source))
        return 0;
    complain("--skip leaves nothing: the recording is %s long",
             format_duration((uint64_t)(source->newest_ns - source->first_ns)).text);
    return EXIT_FAILURE;
}

/* A recording has nothing finer than its moments, so a range includes at least the next one. */
int64_t range_end_ns(const struct source *source, int64_t duration_ns)
{
    const int64_t start_ns = MAX(source->newest_ns, source->at_ns);
    return duration_ns < 0 ? TIME_MAX : MAX(start_ns + duration_ns, source->next_ns);
}
