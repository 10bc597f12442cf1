/* The source of processes that run already: all of them, or those that -p names. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/process.h"
#include "cli/sources/kinds.h"
#include "cli/sources/polling.h"
#include "util/complain.h"

/* A process that -p names, and of which there is nothing to see. */
struct absence {
    pid_t pid;
    struct problem problem;
};

struct live {
    struct polling polling;
    VEC(struct absence) absences;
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
    source->state = xzalloc(1, sizeof(struct live));
    polling_open(source, NULL);
    return 0;
}

/* It is an error if none of the processes that -p names shows anything, unless one still may. */
static int live_start(struct source *source, enum launch_output output)
{
    (void)output;
    struct live *const live = source->state;
    const struct watcher *const watcher = &live->polling.watcher;
    const struct options *const options = source->options;
    const bool can_wait = options->command != COMMAND_REPORT || options->duration_ns > 0 ||
                          options->follow || options->windows;
    bool is_hopeless = options->pids.count && !watcher->seen;

    VEC_EACH (pid, &options->pids) {
        if (family_has_published(&watcher->family, *pid))
            continue;
        const struct diagnosis diagnosis = doctor_examine_process(*pid, options->dir);
        const struct absence absence = {*pid, {PROBLEM_NOT_COLLECTED, 1, diagnosis.message}};
        vec_push(&live->absences, absence);
        source_tell_problem(source, &absence.problem);
        is_hopeless &= !diagnosis.may_come || !can_wait;
    }
    if (live->absences.count)
        source_print_problems(source);
    return is_hopeless ? EXIT_FAILURE : 0;
}

static void live_step(struct source *source, const struct sink *sink)
{
    struct live *const live = source->state;
    polling_step(source, sink);
    VEC_EACH (absence, &live->absences) {
        if (absence->problem.count &&
            family_has_published(&live->polling.watcher.family, absence->pid)) {
            absence->problem.count = 0;
            sink_tell_problem(sink, &absence->problem);
        }
    }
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
    struct live *const live = source->state;
    const struct watcher *const watcher = &live->polling.watcher;
    const bool has_failed =
        watcher_is_partial(watcher) || (watcher->losses.unreadable.count && !watcher->seen);
    polling_close(source);
    VEC_EACH (absence, &live->absences)
        free(absence->problem.message);
    vec_free(&live->absences);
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
    .sample = polling_sample,
    .close = live_close,
};
