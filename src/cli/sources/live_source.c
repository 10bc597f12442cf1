/* The source of processes that are already running: all of them, or those that -p names. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/diagnosis.h"
#include "cli/sources/polling.h"
#include "util/complain.h"

/* A process that -p names but that has published nothing, with the reason. */
struct silent_process {
    pid_t pid;
    struct problem problem;
};

struct live_state {
    struct polling polling;
    VEC(struct silent_process) silent_processes;
};

static int live_open(struct source *source)
{
    const struct options *const options = source->options;
    struct stat dir;
    if (!options->pids.count &&
        (stat(options->dir, &dir) != 0 || (errno = ENOTDIR, !S_ISDIR(dir.st_mode)) ||
         access(options->dir, R_OK) != 0)) {
        complain("cannot look for processes in %s: %s", options->dir, strerror(errno));
        return EXIT_FAILURE;
    }
    source->state = xzalloc(1, sizeof(struct live_state));
    polling_open(source, NULL);
    return 0;
}

/* Fails if none of the processes that -p names shows anything, and waiting cannot change that. */
static int live_start(struct source *source, enum launch_output output)
{
    (void)output;
    struct live_state *const live = source->state;
    const struct watcher *const watcher = &live->polling.watcher;
    const struct options *const options = source->options;
    const bool can_wait = options->command != COMMAND_REPORT || options->duration_ns > 0 ||
                          options->follow || options->window_count;
    bool is_hopeless = options->pids.count && !watcher->seen;

    VEC_EACH (pid, &options->pids) {
        if (process_tree_has_published(&watcher->tree, *pid))
            continue;
        const struct diagnosis diagnosis = doctor_examine_process(*pid, options->dir);
        const struct silent_process silent = {*pid, {PROBLEM_NOT_COLLECTED, 1, diagnosis.message}};
        vec_push(&live->silent_processes, silent);
        source_tell_problem(source, &silent.problem);
        is_hopeless &= diagnosis.status == DIAGNOSIS_FAULT || !can_wait;
    }
    if (live->silent_processes.count)
        source_print_problems(source);
    return is_hopeless ? EXIT_FAILURE : 0;
}

static void live_step(struct source *source, const struct sink *sink)
{
    struct live_state *const live = source->state;
    polling_step(source, sink);
    VEC_EACH (silent, &live->silent_processes) {
        if (silent->problem.count &&
            process_tree_has_published(&live->polling.watcher.tree, silent->pid)) {
            silent->problem.count = 0;
            sink_tell_problem(sink, &silent->problem);
        }
    }
}

static bool live_has_ended(const struct source *source)
{
    bool is_any_alive = !source->options->pids.count || source->alive_count;
    VEC_EACH (pid, &source->options->pids) {
        struct proc_stat status;
        is_any_alive |= procfs_stat(*pid, 0, &status) && status.state != 'Z';
    }
    return !is_any_alive;
}

static int live_close(struct source *source, int status)
{
    struct live_state *const live = source->state;
    const struct watcher *const watcher = &live->polling.watcher;
    const bool has_failed =
        watcher_is_partial(watcher) || (watcher->losses.unreadable.count && !watcher->seen);
    watcher_close(&live->polling.watcher);
    VEC_EACH (silent, &live->silent_processes)
        free(silent->problem.message);
    vec_free(&live->silent_processes);
    free(live);
    return !status && has_failed ? EXIT_FAILURE : status;
}

const struct source_operations live_source = {
    .open = live_open,
    .start = live_start,
    .step = live_step,
    .due_ns = polling_due_ns,
    .delay_ns = polling_delay_ns,
    .has_ended = live_has_ended,
    .close = live_close,
};
