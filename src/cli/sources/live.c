#include "cli/sources/live.h"

#include <sys/statvfs.h>

#include "cli/doctor/diagnosis.h"
#include "reader/system/timebase.h"
#include "symbols/code_maps.h"

enum { SMALL_FS_BYTES = 1 << 30, SPACE_CHECK_NS = 20 * NS_PER_MS, SPACE_DIVISOR = 8 };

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
    struct sampler *const sampler = live->watcher.sampler;
    if (options->interrupt || (options->is_viewer && options->stacks_hz))
        live->tracer = sampler_prepare_interrupts(sampler);
    if (options->interrupt)
        sampler_use_interrupts(sampler);
    if (launcher && options->stacks_hz)
        sampler_preload(sampler);
    if (options->adapts_rate)
        live->budget =
            (struct sampling_budget){options->stacks_hz, options->stacks_hz, timebase_now(),
                                     .since_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID)};
    sampler_set_rate(sampler, options->stacks_hz);
    return live;
}

void live_close(struct live *live)
{
    watcher_close(&live->watcher);
    VEC_EACH (process, &live->uncollected)
        free(process->problem.message);
    vec_free(&live->uncollected);
    free(live);
}

/* Measures the directory's file system, and schedules another check if it is small. */
static struct statvfs check_space(struct live *live)
{
    struct statvfs system = {0};
    statvfs(live->watcher.watch.dir, &system);
    const bool is_small_fs = system.f_blocks && system.f_blocks * system.f_frsize < SMALL_FS_BYTES;
    live->space_check_ns = is_small_fs ? timebase_now() + SPACE_CHECK_NS : TIME_MAX;
    return system;
}

void live_poll(struct live *live, const struct sink *sink)
{
    watcher_poll(&live->watcher, sink);
    const struct statvfs system = check_space(live);
    live->free_bytes = system.f_bavail * system.f_frsize;
    VEC_EACH (process, &live->uncollected) {
        if (process->problem.count && process_tree_has_segment(&live->watcher.tree, process->pid)) {
            process->problem.count = 0;
            sink_tell_problem(sink, &process->problem);
        }
    }
}

int64_t live_next_due_ns(const struct live *live)
{
    return MIN(sampler_due_ns(live->watcher.sampler), live->space_check_ns);
}

static void sample(struct live *live)
{
    struct sampling_budget *const budget = &live->budget;
    const unsigned hz = budget->hz;
    const int64_t before_ns = hz ? clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) : 0;
    sampler_wake(live->watcher.sampler);
    if (sampler_due_ns(live->watcher.sampler) <= timebase_now())
        watcher_sample(&live->watcher);
    if (!hz)
        return;
    const int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    budget_add_tick(budget, timebase_now(), cpu_ns - before_ns, cpu_ns);
    if (budget->hz != hz)
        sampler_back_off(live->watcher.sampler, budget->hz);
}

bool live_sample_and_check(struct live *live)
{
    sample(live);
    if (live->space_check_ns > timebase_now())
        return false;
    /*
     * The segments of ended processes stay until the next poll, and the target may need their
     * space. So a poll comes early when another eighth of a small file system has filled.
     */
    const struct statvfs system = check_space(live);
    return (system.f_bavail + system.f_blocks / SPACE_DIVISOR) * system.f_frsize < live->free_bytes;
}

/* The list of a process's files is empty if it has ended, is the kernel's, or is another user's. */
static bool may_inspect(pid_t pid)
{
    strings files = procfs_mapped_files(process_live_thread(pid));
    const bool has_files = files.count;
    strings_free(&files);
    return has_files;
}

char *live_add_target(struct live *live, pid_t pid)
{
    if (!may_inspect(pid))
        return doctor_examine_process(pid, live->watcher.watch.dir).message;
    watcher_add_target(&live->watcher, pid);
    return NULL;
}

bool live_diagnose_pids(struct live *live, const struct options *options, const struct sink *sink)
{
    const bool can_wait =
        options->command != COMMAND_REPORT || options->duration_ns > 0 || options->follow;
    bool may_get_tasks = !options->pids.count || live->watcher.seen;
    VEC_EACH (pid, &options->pids) {
        if (process_tree_has_segment(&live->watcher.tree, *pid))
            continue;
        if (options->stacks_hz && may_inspect(*pid)) {
            may_get_tasks = true;
            continue;
        }
        const struct diagnosis diagnosis = doctor_examine_process(*pid, options->dir);
        const struct uncollected_process process = {*pid,
                                                    {PROBLEM_NOT_COLLECTED, 1, diagnosis.message}};
        vec_push(&live->uncollected, process);
        sink_tell_problem(sink, &process.problem);
        may_get_tasks |= can_wait && diagnosis.status != DIAGNOSIS_FAULT;
    }
    return may_get_tasks;
}
