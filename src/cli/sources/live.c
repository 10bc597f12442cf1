/* The source of processes that run already: all of them, or those that -p names. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/process.h"
#include "cli/sources/kinds.h"
#include "cli/sources/polling.h"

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
    source->state = xzalloc(1, sizeof(struct polling));
    polling_open(source, NULL);
    return 0;
}

/* It is an error if the processes that -p names show nothing, unless they still may. */
static int live_start(struct source *source, enum launch_output output)
{
    (void)output;
    const struct polling *const polling = source->state;
    const struct options *const options = source->options;
    const bool can_wait = options->command != COMMAND_REPORT || options->duration_ns > 0 ||
                          options->follow || options->windows;
    bool hopeless = true;
    if (!options->pids.count || polling->watcher.seen)
        return 0;

    source_print_problems(source);
    VEC_EACH (pid, &options->pids) {
        const struct diagnosis diagnosis = doctor_examine_process(*pid, options->dir);
        complain("%s", diagnosis.message);
        hopeless &= !diagnosis.may_come || !can_wait;
        free(diagnosis.message);
    }
    return hopeless ? EXIT_FAILURE : 0;
}

static bool live_has_ended(const struct source *source)
{
    bool anyone_lives = !source->options->pids.count || source->alive;
    VEC_EACH (pid, &source->options->pids) {
        struct task_status status;
        anyone_lives |= procfs_status(*pid, 0, &status) && status.state != 'Z';
    }
    return !anyone_lives;
}

static int live_close(struct source *source, int status)
{
    struct polling *const polling = source->state;
    const struct watcher *const watcher = &polling->watcher;
    const bool has_failed =
        watcher_is_partial(watcher) || (watcher->losses.unreadable.count && !watcher->seen);
    polling_close(source);
    free(polling);
    return !status && has_failed ? EXIT_FAILURE : status;
}

const struct source_operations live_source = {
    .open = live_open,
    .start = live_start,
    .step = polling_step,
    .due_ns = polling_due_ns,
    .delay_ns = polling_delay_ns,
    .has_ended = live_has_ended,
    .close = live_close,
};
