/*
 * Diagnoses a running process. If it has a segment, its first update says what is wrong. Otherwise
 * its environment and its mapped files in /proc say why it has none.
 */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cli/doctor/diagnosis.h"
#include "cli/doctor/executable.h"
#include "cli/setup.h"
#include "reader/watcher.h"
#include "segment/files.h"
#include "stub/handshake.h"
#include "util/text.h"

struct examined_process {
    pid_t pid;
    char *title; /* Such as "process 4211 (python)". */
    char *name;  /* Quoted for a shell. */
    bytes environment;
    strings mapped_files;
    bool refuses_ptrace;
};

static const char *get_variable(const struct examined_process *process, const char *name)
{
    const bytes *const all = &process->environment;
    for (const char *at = all->items; at < all->items + all->count; at += strlen(at) + 1)
        if (strncmp(at, name, strlen(name)) == 0 && at[strlen(name)] == '=' && at[strlen(name) + 1])
            return at + strlen(name) + 1;
    return NULL;
}

/* Returns a path by which we can reach one of the process's files, even in a container. */
static char *reachable_path(const struct examined_process *process, const char *path)
{
    return xprintf("/proc/%d/%s%s", process->pid, path[0] == '/' ? "root" : "cwd/", path);
}

static struct diagnosis judge_tasks(const char *title, const struct update *update)
{
    const struct snapshot *const snapshot = &update->snapshot;
    const uint64_t count =
        snapshot->open.count + snapshot->counters.count + update_ended_count(update);

    if (snapshot->collection == COLLECTION_DETACHED)
        return DIAGNOSIS(FAULT,
                         "%s has called __itt_detach, which pauses collection for "
                         "good; restart it without that call",
                         title);
    if (snapshot->collection == COLLECTION_PAUSED)
        return DIAGNOSIS(
            NOT_YET,
            "%s has collection paused, by __itt_pause or ITT_TOP_PAUSED=1; have it call "
            "__itt_resume, or start it without that setting",
            title);
    if (snapshot->collection == COLLECTION_STANDBY)
        return DIAGNOSIS(OK,
                         "%s is in standby, and collects once you watch it with 'itt-top -p %d'",
                         title, update->identity->pid);
    if (snapshot->warnings[WARNING_MEMORY_LIMIT])
        return DIAGNOSIS(NOT_YET,
                         "%s has no room for more tasks; raise ITT_TOP_MEMORY, or "
                         "make room in its ITT_TOP_DIR, and restart it",
                         title);
    if (!count && update->identity->domains[0])
        return DIAGNOSIS(NOT_YET,
                         "%s shows no tasks, and its domains are filtered by "
                         "ITT_TOP_DOMAINS=%s; widen that and restart it",
                         title, update->identity->domains);
    if (!count)
        return DIAGNOSIS(
            NOT_YET,
            "%s has the collector loaded, but has begun no tasks yet; give it some work, "
            "and check that its library's task tracing is on",
            title);
    return DIAGNOSIS(OK, "%s is publishing tasks; watch it with 'itt-top -p %d'", title,
                     update->identity->pid);
}

struct diagnosis doctor_examine_update(const struct update *update)
{
    char *const title = xprintf("process %d (%s)", update->identity->pid, update->identity->name);
    struct diagnosis diagnosis = judge_tasks(title, update);
    free(title);
    const char *const ignored = update->snapshot.ignored_calls;
    if (ignored) {
        char *const longer = xprintf(
            "%s. The collector ignores these calls of it: %s%s", diagnosis.message, ignored,
            strstr(ignored, "sync_") ? "; start it with --locks to collect sync calls" : "");
        free(diagnosis.message);
        diagnosis.message = longer;
    }
    return diagnosis;
}

struct poll_result {
    pid_t pid;
    struct diagnosis diagnosis;
    strings problems;
    bool has_leftover; /* The process has ended, and left its segment. */
};

static void examine_update(void *context, const struct update *update)
{
    struct poll_result *const result = context;
    if (update->identity->pid != result->pid)
        return;
    if (update->snapshot.state != PROCESS_ALIVE) {
        result->has_leftover = true;
    } else {
        free(result->diagnosis.message);
        result->diagnosis = doctor_examine_update(update);
    }
}

static void examine_problem(void *context, const struct problem *problem)
{
    vec_push(&((struct poll_result *)context)->problems, xstrcopy(problem->message));
}

/* Polls the process once, as a viewer would. */
static struct poll_result poll_once(pid_t pid, const char *dir)
{
    struct poll_result result = {.pid = pid};
    struct catalog catalog = {0};
    struct watcher watcher;
    watcher_open(&watcher, &(struct watch_options){
                               .dir = dir, .pids = {&result.pid, 1}, .catalog = &catalog});
    watcher_poll(&watcher, &(struct sink){.update = examine_update,
                                          .moment = sink_ignore_moment,
                                          .context = &result,
                                          .problem = examine_problem});
    watcher_close(&watcher);
    catalog_free(&catalog);
    return result;
}

static struct diagnosis examine_ended(pid_t pid, const char *dir)
{
    struct poll_result result = poll_once(pid, dir);
    free(result.diagnosis.message);
    strings_free(&result.problems);
    return result.has_leftover
               ? DIAGNOSIS(FAULT, "process %d has ended; see its last state with 'itt-top -p %d'",
                           pid, pid)
               : DIAGNOSIS(FAULT,
                           "process %d is not running, and has left nothing in %s; 'itt-top list' "
                           "shows what is there",
                           pid, dir);
}

/* The message is null if the process has no segment and polling found no problem. */
static struct diagnosis examine_segment(const struct examined_process *process, const char *dir)
{
    struct poll_result result = poll_once(process->pid, dir);
    if (process->refuses_ptrace && !result.problems.count)
        vec_push(&result.problems,
                 xstrcopy("it refuses ptrace access, as after prctl(PR_SET_DUMPABLE, 0) or a "
                          "change of privileges, so its files, its stacks and the holders of its "
                          "mutexes cannot be seen; use sudo"));

    struct diagnosis diagnosis = result.diagnosis;
    VEC_EACH (problem, &result.problems) {
        char *const before = diagnosis.message;
        diagnosis.message = before ? xprintf("%s. But %s", before, *problem)
                                   : xprintf("%s shows nothing: %s", process->title, *problem);
        diagnosis.status = MIN(diagnosis.status, DIAGNOSIS_NOT_YET);
        free(before);
    }
    strings_free(&result.problems);
    return diagnosis;
}

/* Returns the first mapped file with `part` in its name, or null. */
static const char *find_mapped(const struct examined_process *process, const char *part)
{
    VEC_EACH (file, &process->mapped_files)
        if (strstr(strrchr(*file, '/'), part))
            return *file;
    return NULL;
}

static struct diagnosis examine_missing_segment(const struct examined_process *process)
{
    const char *dir = get_variable(process, "ITT_TOP_DIR");
    dir = dir ? dir : SEG_DEFAULT_DIR;
    if (find_mapped(process, ".seg (deleted)"))
        return DIAGNOSIS(
            FAULT,
            "%s has had its segment removed from %s; restart it, and keep cleaners such as "
            "systemd's RemoveIPC away from that directory",
            process->title, dir);

    char *const reachable = reachable_path(process, dir);
    char *const error = setup_check_dir(reachable);
    const struct diagnosis diagnosis =
        error ? DIAGNOSIS(FAULT,
                          "%s could not make a segment in %s: %s; fix that or set "
                          "ITT_TOP_DIR, and restart it",
                          process->title, dir, error)
              : DIAGNOSIS(
                    NOT_YET,
                    "%s has the collector but no segment: it was forked and has made no ITT call "
                    "since, or could not write to %s; ITT_TOP_DEBUG=1 makes it say why",
                    process->title, dir);
    free(error);
    free(reachable);
    return diagnosis;
}

static bool has_itt(const struct examined_process *process)
{
    bool found = false;
    VEC_EACH (file, &process->mapped_files) {
        char *const path = reachable_path(process, *file);
        found = found || executable_has_itt(path);
        free(path);
    }
    return found;
}

static int glibc_version_of(const struct examined_process *process, const char *file)
{
    char *const path = file ? reachable_path(process, file) : NULL;
    const int version = path ? executable_glibc_version(path) : 0;
    free(path);
    return version;
}

static struct diagnosis examine_missing_collector(const struct examined_process *process)
{
    const char *const library = get_variable(process, ITT_LIBRARY_VARIABLE);
    char *const obstacle =
        executable_obstacle(format_short("/proc/%d/exe", process->pid).text, false);
    if (obstacle) {
        const struct diagnosis diagnosis = DIAGNOSIS(FAULT, "%s %s", process->title, obstacle);
        free(obstacle);
        return diagnosis;
    }
    if (!has_itt(process))
        return (struct diagnosis){
            library ? DIAGNOSIS_NOT_YET : DIAGNOSIS_FAULT,
            xprintf("%s has no ITT in the program or its libraries. " NO_ITT_ADVICE,
                    process->title)};
    if (!library)
        return DIAGNOSIS(FAULT,
                         "%s has no collector loaded, because %s is not set; start "
                         "it with 'itt-top exec -- %s ...'",
                         process->title, ITT_LIBRARY_VARIABLE, process->name);

    char *const path = reachable_path(process, library);
    const char *const wrong = !strstr(library, COLLECTOR_FILE) ? "is not itt-top's collector"
                              : strchr(library, '/') && access(path, R_OK) != 0
                                  ? "does not exist where it runs"
                                  : NULL;
    free(path);
    if (wrong)
        return DIAGNOSIS(FAULT,
                         "%s has %s set wrong: %s %s; start it with 'itt-top exec -- %s ...'",
                         process->title, ITT_LIBRARY_VARIABLE, library, wrong, process->name);

    const char *const libc = find_mapped(process, "/libc.so.6");
    const int needed = glibc_version_of(process, library);
    const int present = glibc_version_of(process, libc ? libc : find_mapped(process, "/libc-2."));
    if (present && needed > present)
        return DIAGNOSIS(
            FAULT,
            "%s cannot load the collector, which needs a newer glibc than the process has: "
            "2.%d, and not 2.%d; build the collector on a system no newer than the process's, and "
            "restart it",
            process->title, needed, present);
    return DIAGNOSIS(
        NOT_YET,
        "%s has not loaded the collector yet; it will at its first ITT call, so give it some work",
        process->title);
}

struct diagnosis doctor_examine_process(pid_t pid, const char *dir)
{
    struct proc_stat status;
    const bool is_listed = procfs_stat(pid, 0, &status);
    const bool is_another_users = kill(pid, 0) != 0 && errno == EPERM;
    if (!is_listed && (is_another_users || kill(pid, 0) == 0))
        return DIAGNOSIS(FAULT,
                         "process %d is running, but /proc does not show it; it may "
                         "be hidden by the mount option hidepid, so use sudo",
                         pid);
    if (!is_listed || status.state == 'Z')
        return examine_ended(pid, dir);

    struct examined_process process = {.pid = pid,
                                       .title = xprintf("process %d (%s)", pid, status.name),
                                       .name = text_shell_quote(status.name)};
    process.environment = procfs_read(pid, "environ");
    process.refuses_ptrace = errno == EACCES;
    process.mapped_files = procfs_mapped_files(pid);

    struct diagnosis diagnosis =
        process.refuses_ptrace && is_another_users
            ? DIAGNOSIS(FAULT, "%s belongs to another user; use sudo", process.title)
            : examine_segment(&process, dir);
    if (!diagnosis.message)
        diagnosis = find_mapped(&process, COLLECTOR_FILE) ? examine_missing_segment(&process)
                                                          : examine_missing_collector(&process);

    free(process.title);
    free(process.name);
    vec_free(&process.environment);
    strings_free(&process.mapped_files);
    return diagnosis;
}
