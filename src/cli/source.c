#include "cli/source.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor.h"
#include "reader/system/timebase.h"
#include "segment/ticks.h"
#include "util/text.h"

static sigset_t awaited_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        /* One that we were told to ignore, as by nohup, stays ignored. */
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, numbers[i]);
    }
    return signals;
}

static void take_over_process(struct inheritance *inheritance)
{
    /* With these two blocked, a closed pipe or a file size limit is a write error to report. */
    signal(SIGCHLD, SIG_DFL);
    sigset_t blocked = awaited_signals();
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &inheritance->signal_mask);

    /* Each live process, and each recording, takes a descriptor. */
    getrlimit(RLIMIT_NOFILE, &inheritance->open_files);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){inheritance->open_files.rlim_max, inheritance->open_files.rlim_max});
}

static int open_recordings(struct source *source, struct catalog *catalog)
{
    const struct options *const options = source->options;
    const char *const first = options->operands[0];
    char *const program = recording_has_magic(first) ? NULL : doctor_find_program(first);
    if (program) {
        char *const quoted = text_shell_quote(first);
        complain("%s is a program, not a recording; did you mean `itt-top %s%s-- %s%s`?", first,
                 commands[options->command].name, options->command == COMMAND_WATCH ? "" : " ",
                 quoted, options->operand_count > 1 ? " ..." : "");
        free(quoted);
        free(program);
        return EXIT_USAGE;
    }
    player_open(&source->player, catalog, options->operands, options->operand_count);
    if (source->player.problem)
        complain("%s", source->player.problem);
    source->problems_told = source->player.problem != NULL;
    return source->player.problem ? EXIT_FAILURE : 0;
}

int source_open(struct source *source, const struct options *options, struct catalog *catalog,
                size_t span_budget)
{
    *source = (struct source){.options = options,
                              .is_replay = options->operand_count > 0,
                              .is_launch = options->launch || options->demo};
    take_over_process(&source->inheritance);
    if (source->is_replay)
        return open_recordings(source, catalog);

    int status = source->is_launch ? launch_prepare(&source->launch, options) : 0;
    struct stat dir;
    if (!source->is_launch && !options->pids.count &&
        (stat(options->dir, &dir) != 0 || (errno = ENOTDIR, !S_ISDIR(dir.st_mode)) ||
         access(options->dir, R_OK) != 0)) {
        complain("cannot look for processes in %s: %s", options->dir, strerror(errno));
        status = EXIT_FAILURE;
    }
    watcher_open(&source->watcher, &(struct watch){options->dir, options->pids, source->launch.id,
                                                   options->all, span_budget, catalog});
    return status;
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
    if (source->sink.moment)
        source->sink.moment(source->sink.context, time_ns);
}

void source_step(struct source *source)
{
    const struct sink sink = {pass_update, pass_moment, .context = source};
    if (source->is_replay) {
        player_step(&source->player, &sink);
        return;
    }
    launch_check(&source->launch);
    source->saw_end = source->launch.pid && !source->launch.running;
    watcher_poll(&source->watcher, &sink);

    /* Polls keep to their grid, and those that were missed are not made up for. */
    const int64_t delay_ns = source->options->delay_ns;
    if (!source->first_ns)
        source->first_ns = source->newest_ns;
    const int64_t polls = (source->newest_ns - source->first_ns + delay_ns / 4) / delay_ns + 1;
    source->due_ns = source->first_ns + polls * delay_ns;
}

/* A process that -p names, and that shows nothing, is an error unless it may yet. */
static int check_pids(struct source *source)
{
    const struct options *const options = source->options;
    const bool can_wait = options->command != COMMAND_REPORT || options->duration_ns > 0 ||
                          options->follow || options->windows;
    bool hopeless = true;
    if (!options->pids.count || source->watcher.seen)
        return 0;

    source_tell_problems(source);
    VEC_EACH (pid, &options->pids) {
        const struct diagnosis diagnosis = doctor_examine(*pid, options->dir);
        complain("%s", diagnosis.message);
        hopeless &= !diagnosis.may_come || !can_wait;
        free(diagnosis.message);
    }
    return hopeless ? EXIT_FAILURE : 0;
}

int source_start(struct source *source, struct sink sink, enum launch_output output)
{
    source->sink = sink;
    source_step(source);
    source->first_ns = source->newest_ns;
    if (source->is_launch)
        return launch_start(&source->launch, source->options, output, &source->inheritance);
    return check_pids(source);
}

bool source_is_ranged(const struct source *source)
{
    return source->options->skip_ns >= 0 || source->player.baseline_ns;
}

int64_t source_start_of_range(const struct source *source)
{
    return MAX(source->first_ns, source->player.baseline_ns) + MAX(source->options->skip_ns, 0);
}

bool source_has_ended(const struct source *source)
{
    if (source->is_replay)
        return player_next_ns(&source->player) == 0;
    if (source->is_launch)
        return source->saw_end;

    bool anyone_lives = !source->options->pids.count || source->watcher.alive;
    VEC_EACH (pid, &source->options->pids) {
        struct task_status status;
        anyone_lives |= procfs_status(*pid, 0, &status) && status.state != 'Z';
    }
    return !anyone_lives;
}

/* Returns early when the command ends, or a signal asks us to stop. */
static void wait_until(struct source *source, int64_t time_ns)
{
    const sigset_t signals = awaited_signals();
    const bool was_running = source->launch.running;

    do {
        const int64_t left_ns = MAX(time_ns - (source->is_replay ? time_ns : timebase_now()), 0);
        siginfo_t info;
        const int got = sigtimedwait(
            &signals, &info, &(struct timespec){left_ns / NS_PER_SECOND, left_ns % NS_PER_SECOND});
        if (got < 0 && errno == EAGAIN)
            return;
        launch_check(&source->launch);
        if (got < 0 || got == SIGCHLD)
            continue;
        /* The terminal has sent its signal to the command too, if that is in our group. */
        if (info.si_code != SI_KERNEL || source->launch.own_session)
            launch_signal(&source->launch, got);
        source->interrupted = !source->launch.running;
    } while (!source->interrupted && source->launch.running == was_running);
}

bool source_advance(struct source *source, int64_t until_ns)
{
    if (source->interrupted || source_has_ended(source) || source->newest_ns >= until_ns)
        return false;

    /* A recording stops at the moment that is nearest. */
    const int64_t next_ns = source->is_replay ? player_next_ns(&source->player) : 0;
    if (next_ns - until_ns > until_ns - source->newest_ns)
        return false;
    wait_until(source, MIN(source->due_ns, until_ns));
    source_step(source);
    return true;
}

void source_run_until(struct source *source, int64_t until_ns)
{
    while (source_advance(source, until_ns))
        continue;
}

void source_tell_problems(struct source *source)
{
    if (source->player.problem && !source->problems_told++)
        complain("%s; what came before that is shown", source->player.problem);
    for (; source->problems_told < source->watcher.problems.count; source->problems_told++)
        complain("%s", source->watcher.problems.items[source->problems_told]);
}

static int finish_launch(struct source *source, int status, bool leave_running)
{
    struct launch *const launch = &source->launch;
    source->sink = (struct sink){0};
    if (launch->is_demo)
        launch_signal(launch, SIGTERM);
    while (launch->running && (launch->is_demo || !leave_running)) {
        wait_until(source, source->due_ns);
        source_step(source);
    }
    /* Whatever exited before the release left its file to us. */
    launch_release(launch);
    if (launch->pid)
        source_step(source);

    if (launch->is_demo || launch->running || (status && !launch->wait_status))
        return status == EXIT_FAILURE && !launch->is_demo ? EXIT_LAUNCHER_FAILED : status;
    if (launch->wait_status || source->watcher.seen)
        return launch_exit_status(launch);

    char *const reason = doctor_explain_silence(source->options->launch[0], source->options->dir);
    complain("%s", reason);
    free(reason);
    return EXIT_LAUNCHER_FAILED;
}

int source_close(struct source *source, int status, bool leave_running)
{
    source_tell_problems(source);
    const size_t hidden = source->watcher.other_users;
    if (hidden && !source->is_launch && !source->options->pids.count)
        complain("%zu segment%s of other users could not be read; use sudo to see them", hidden,
                 plural(hidden));

    if (source->is_launch)
        status = finish_launch(source, status, leave_running);
    else if (!status &&
             (source->player.problem || (source->watcher.problems.count && !source->watcher.seen)))
        status = EXIT_FAILURE;

    launch_free(&source->launch);
    watcher_close(&source->watcher);
    player_close(&source->player);
    return status;
}
