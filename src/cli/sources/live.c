#include "cli/sources/live.h"

#include <sys/statvfs.h>

#include "cli/doctor/diagnosis.h"
#include "reader/system/timebase.h"

enum { SMALL_DIR_BYTES = 1 << 30, SPACE_CHECK_NS = 20 * NS_PER_MS, SPACE_DIVISOR = 8 };

struct live *live_open(const struct options *options, struct catalog *catalog, size_t span_budget,
                       const struct launcher_file *launcher)
{
    const bool is_list = options->command == COMMAND_LIST;
    struct live *const live = xzalloc(1, sizeof *live);
    watcher_open(&live->watcher, &(struct watch_options){.dir = options->dir,
                                                         .pids = options->pids,
                                                         .launcher = launcher,
                                                         .leftovers = options->all || is_list,
                                                         .wakes = !is_list,
                                                         .span_budget = span_budget,
                                                         .catalog = catalog});
    sampler_set_rate(live->watcher.sampler, options->stacks_hz);
    return live;
}

void live_close(struct live *live)
{
    watcher_close(&live->watcher);
    VEC_EACH (silent, &live->silent_processes)
        free(silent->problem.message);
    vec_free(&live->silent_processes);
    free(live);
}

/* Measures the directory's file system, and schedules another check if it is small. */
static struct statvfs check_space(struct live *live)
{
    struct statvfs system = {0};
    statvfs(live->watcher.watch.dir, &system);
    const bool is_small = system.f_blocks && system.f_blocks * system.f_frsize < SMALL_DIR_BYTES;
    live->space_check_ns = is_small ? timebase_now() + SPACE_CHECK_NS : TIME_MAX;
    return system;
}

void live_poll(struct live *live, const struct sink *sink)
{
    watcher_poll(&live->watcher, sink);
    const struct statvfs system = check_space(live);
    live->free_bytes = system.f_bavail * system.f_frsize;
    VEC_EACH (silent, &live->silent_processes) {
        if (silent->problem.count && process_tree_has_published(&live->watcher.tree, silent->pid)) {
            silent->problem.count = 0;
            sink_tell_problem(sink, &silent->problem);
        }
    }
}

int64_t live_work_ns(const struct live *live)
{
    return MIN(sampler_due_ns(live->watcher.sampler), live->space_check_ns);
}

bool live_work(struct live *live)
{
    if (sampler_due_ns(live->watcher.sampler) <= timebase_now())
        watcher_sample(&live->watcher);
    if (live->space_check_ns > timebase_now())
        return false;
    /*
     * The segments of ended processes stay until the next poll, and the target may need their
     * space. So a poll comes early when another eighth of a small file system has filled.
     */
    const struct statvfs system = check_space(live);
    return (system.f_bavail + system.f_blocks / SPACE_DIVISOR) * system.f_frsize < live->free_bytes;
}

bool live_explain_silence(struct live *live, const struct options *options, const struct sink *sink)
{
    const bool can_wait =
        options->command != COMMAND_REPORT || options->duration_ns > 0 || options->follow;
    bool may_show = !options->pids.count || live->watcher.seen;
    VEC_EACH (pid, &options->pids) {
        if (process_tree_has_published(&live->watcher.tree, *pid))
            continue;
        const struct diagnosis diagnosis = doctor_examine_process(*pid, options->dir);
        const struct silent_process silent = {*pid, {PROBLEM_NOT_COLLECTED, 1, diagnosis.message}};
        vec_push(&live->silent_processes, silent);
        sink_tell_problem(sink, &silent.problem);
        may_show |= can_wait && diagnosis.status != DIAGNOSIS_FAULT;
    }
    return may_show;
}
