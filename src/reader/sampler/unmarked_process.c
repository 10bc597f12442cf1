#include "reader/sampler/unmarked_process.h"

#include <sys/utsname.h>
#include <zlib.h>

#include "reader/system/timebase.h"
#include "segment/files.h"
#include "symbols/code_maps.h"
#include "util/text.h"
#include "util/wall_clock.h"

/* Every viewer derives the same id, so that consecutive recordings of one process join up. */
static uint64_t derive_id(pid_t pid, int64_t start_boot_ns)
{
    struct {
        int64_t start_boot_ns;
        char boot_id[40];
    } start = {start_boot_ns, ""};
    seg_boot_id(start.boot_id, sizeof start.boot_id);
    return (uint64_t)crc32(0, (const Bytef *)&start, sizeof start) << 32 | (uint32_t)pid;
}

/* A process has no arguments in the middle of an exec, or of its exit. The old ones then stay. */
static void read_program(struct unmarked_process *process, const struct proc_stat *status)
{
    struct identity *const identity = &process->identity;
    char *const name = text_repair(status->name, SIZE_MAX);
    const bool is_renamed = !identity->name || strcmp(name, identity->name) != 0;
    free(identity->name);
    identity->name = name;
    if (!is_renamed && !process->has_old_argv)
        return;

    strings argv = procfs_arguments(process_live_thread(identity->pid));
    process->has_old_argv = !argv.count;
    identity->revision += is_renamed || argv.count;
    if (argv.count) {
        strings_free(&identity->argv);
        identity->argv = argv;
    }
}

static void read_usage(struct unmarked_process *process)
{
    process->cpu_ns = MAX(process->cpu_ns, procfs_cpu_ns(process->origin.pid));
    procfs_update_memory(process_live_thread(process->origin.pid), &process->memory);
}

bool unmarked_open(struct unmarked_process *process, pid_t pid, bool from_now)
{
    struct proc_stat status;
    if (!procfs_stat(pid, 0, &status) || !procfs_has_memory(pid, process_live_thread(pid)))
        return false;
    /* A clone with no exit signal is no program, but a helper such as a sanitizer's leak check. */
    if (status.exit_signal == 0)
        return false;

    struct utsname system = {0};
    uname(&system);
    const int64_t now_ns = timebase_now(), cpu_ns = MAX(procfs_cpu_ns(pid), 0);
    const int64_t start_boot_ns = from_now ? clock_read_ns(CLOCK_BOOTTIME) : status.start_boot_ns;
    const int64_t begin_ns = timebase_from_boot(start_boot_ns);
    *process = (struct unmarked_process){
        .identity = {.id = derive_id(pid, start_boot_ns),
                     .pid = pid,
                     .ppid = status.ppid,
                     .begin_ns = begin_ns,
                     .start_wall_ns = wall_clock_at(begin_ns),
                     .host = text_repair(system.nodename, sizeof system.nodename),
                     .label = xstrcopy(""),
                     .domains = xstrcopy(""),
                     .bad_settings = xstrcopy("")},
        .origin = {.pid = pid, .start_boot_ns = status.start_boot_ns, .alive = true},
        .start_cpu_ns = from_now ? cpu_ns : 0,
        .cpu_ns = cpu_ns,
        .seen_alive_ns = now_ns};
    read_program(process, &status);
    read_usage(process);
    return true;
}

void unmarked_close(struct unmarked_process *process)
{
    identity_free(&process->identity);
}

void unmarked_tick(struct unmarked_process *process, int64_t now_ns)
{
    struct proc_stat status;
    /* The kernel sums over all threads, so an older process is asked less often. */
    if (now_ns >= process->next_reading_ns) {
        const int64_t age_ns = now_ns - process->identity.begin_ns;
        process->next_reading_ns = now_ns + MIN(age_ns / 50, 200 * NS_PER_MS);
        read_usage(process);
    }
    process->seen_alive_ns = now_ns;
    if (process->has_old_argv && procfs_stat(process->origin.pid, 0, &status))
        read_program(process, &status);
}

static bool is_alive(const struct process_origin *origin, struct proc_stat *status)
{
    return procfs_stat(origin->pid, 0, status) && status->start_boot_ns == origin->start_boot_ns &&
           process_is_running(status);
}

void unmarked_poll(struct unmarked_process *process, int64_t time_ns, struct update *update)
{
    struct proc_stat status;
    const bool alive = process->origin.alive = is_alive(&process->origin, &status);
    if (alive) {
        process->seen_alive_ns = timebase_now();
        read_usage(process);
        read_program(process, &status);
    }
    process->was_polled = true;
    update->identity = &process->identity;
    update->snapshot =
        (struct snapshot){.time_ns = time_ns,
                          .until_ns = MAX(process->seen_alive_ns, process->identity.begin_ns),
                          .state = alive ? PROCESS_ALIVE : PROCESS_EXITED,
                          .end_estimated = !alive,
                          .rss_bytes = process->memory.rss_bytes,
                          .anonymous_bytes = process->memory.anonymous_bytes,
                          .knows_cpu = true,
                          .cpu_ns = (uint64_t)(process->cpu_ns - process->start_cpu_ns)};
}
