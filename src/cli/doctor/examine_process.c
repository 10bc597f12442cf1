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
#include "symbols/code_maps.h"
#include "util/text.h"

struct examined_process {
    pid_t pid;
    pid_t tid;  /* A thread that is alive. /proc shows no files of one that has ended. */
    char *name; /* Quoted for a shell. */
    bytes environment;
    strings mapped_files;
    char *path_buffer; /* The last result of reachable_path. */

    /* What one poll has found. */
    struct diagnosis diagnosis; /* Its message is null if the process has no segment. */
    strings problems;
    bool has_leftover; /* The process has ended, and left its segment. */
};

static const char *get_variable(const struct examined_process *process, const char *name)
{
    const bytes *const all = &process->environment;
    for (const char *at = all->items; at < all->items + all->count; at += strlen(at) + 1)
        if (strncmp(at, name, strlen(name)) == 0 && at[strlen(name)] == '=' && at[strlen(name) + 1])
            return at + strlen(name) + 1;
    return NULL;
}

/* Returns a path to one of the process's files, even in a container, valid until the next call. */
static const char *reachable_path(struct examined_process *process, const char *path)
{
    free(process->path_buffer);
    process->path_buffer =
        xprintf("/proc/%d/%s%s", process->tid, path[0] == '/' ? "root" : "cwd/", path);
    return process->path_buffer;
}

/* Puts "process PID (NAME)" before a message, which the functions below write without it. */
static struct diagnosis with_subject(pid_t pid, const char *name, struct diagnosis diagnosis)
{
    char *const predicate = diagnosis.message;
    diagnosis.message = xprintf("process %d (%s) %s", pid, name, predicate);
    free(predicate);
    return diagnosis;
}

static struct diagnosis judge_tasks(const struct update *update)
{
    const struct snapshot *const snapshot = &update->snapshot;
    const pid_t pid = update->identity->pid;
    if (snapshot->collection == COLLECTION_DETACHED)
        return DIAGNOSIS(FAULT, "has called __itt_detach, which pauses collection for good; "
                                "restart it without that call");
    if (snapshot->collection == COLLECTION_PAUSED)
        return DIAGNOSIS(NOT_YET, "has collection paused, by __itt_pause or ITT_TOP_PAUSED=1; have "
                                  "it call __itt_resume, or start it without that setting");
    if (snapshot->collection == COLLECTION_STANDBY)
        return DIAGNOSIS(OK, "is in standby, and collects once you watch it with 'itt-top -p %d'",
                         pid);
    if (snapshot->warnings[WARNING_MEMORY_LIMIT])
        return DIAGNOSIS(NOT_YET, "has no room for more tasks; raise ITT_TOP_MEMORY, or make room "
                                  "in its ITT_TOP_DIR, and restart it");
    if (snapshot->open.count || snapshot->counters.count || update_ended_count(update))
        return DIAGNOSIS(OK, "is publishing tasks; watch it with 'itt-top -p %d'", pid);
    if (update->identity->domains[0])
        return DIAGNOSIS(NOT_YET,
                         "shows no tasks, and its domains are filtered by ITT_TOP_DOMAINS=%s; "
                         "widen that and restart it",
                         update->identity->domains);
    return DIAGNOSIS(NOT_YET, "has the collector loaded, but has begun no tasks yet; give it some "
                              "work, and check that its library's task tracing is on");
}

struct diagnosis doctor_examine_update(const struct update *update)
{
    struct diagnosis diagnosis = judge_tasks(update);
    const char *const ignored = update->snapshot.ignored_calls;
    if (ignored)
        xappendf(&diagnosis.message, ". The collector ignores these calls of it: %s%s", ignored,
                 strstr(ignored, "sync_") ? "; start it with --locks to collect sync calls" : "");
    return with_subject(update->identity->pid, update->identity->name, diagnosis);
}

size_t doctor_poll(pids wanted, const char *dir, const struct sink *sink)
{
    struct catalog catalog = {0};
    struct watcher watcher;
    watcher_open(&watcher, &(struct watch_options){dir, wanted, .catalog = &catalog});
    watcher_poll(&watcher, sink);
    const size_t seen = watcher.seen;
    watcher_close(&watcher);
    catalog_free(&catalog);
    return seen;
}

static void take_update(void *context, const struct update *update)
{
    struct examined_process *const process = context;
    if (update->identity->pid != process->pid)
        return;
    if (update->snapshot.state != PROCESS_ALIVE) {
        process->has_leftover = true;
    } else {
        free(process->diagnosis.message);
        process->diagnosis = doctor_examine_update(update);
    }
}

static void take_problem(void *context, const struct problem *problem)
{
    vec_push(&((struct examined_process *)context)->problems, xstrcopy(problem->message));
}

/* Returns the first mapped file with `part` in its name, or null. */
static const char *find_mapped(const struct examined_process *process, const char *part)
{
    VEC_EACH (file, &process->mapped_files)
        if (strstr(strrchr(*file, '/'), part))
            return *file;
    return NULL;
}

static struct diagnosis examine_missing_segment(struct examined_process *process)
{
    const char *dir = get_variable(process, "ITT_TOP_DIR");
    dir = dir ? dir : SEG_DEFAULT_DIR;
    if (find_mapped(process, ".seg (deleted)"))
        return DIAGNOSIS(FAULT,
                         "has had its segment removed from %s; restart it, and keep cleaners such "
                         "as systemd's RemoveIPC away from that directory",
                         dir);

    char *const error = setup_check_dir(reachable_path(process, dir));
    const struct diagnosis diagnosis =
        error
            ? DIAGNOSIS(FAULT,
                        "could not make a segment in %s: %s; fix that or set "
                        "ITT_TOP_DIR, and restart it",
                        dir, error)
            : DIAGNOSIS(NOT_YET,
                        "has the collector but no segment: it was forked and has made no ITT call "
                        "since, or could not write to %s; ITT_TOP_DEBUG=1 makes it say why",
                        dir);
    free(error);
    return diagnosis;
}

static bool uses_api(struct examined_process *process, const struct task_api *api)
{
    VEC_EACH (file, &process->mapped_files)
        if (executable_uses(reachable_path(process, *file), api))
            return true;
    return false;
}

static char *glibc_obstacle(struct examined_process *process, const char *library)
{
    const char *libc = find_mapped(process, "/libc.so.6");
    libc = libc ? libc : find_mapped(process, "/libc-2.");
    char *const collector = xstrcopy(reachable_path(process, library));
    char *const obstacle =
        executable_glibc_obstacle(collector, libc ? reachable_path(process, libc) : NULL);
    free(collector);
    return obstacle;
}

/* Says why the process's calls of this API cannot reach the collector, or returns null. */
static char *api_obstacle(struct examined_process *process, const struct task_api *api)
{
    const char *const library = get_variable(process, api->variable);
    if (!library)
        return xprintf("has no collector loaded, because %s is not set; start it with 'itt-top "
                       "exec -- %s ...'",
                       api->variable, process->name);

    const char *wrong = NULL;
    if (!strstr(library, COLLECTOR_FILE))
        wrong = "is not itt-top's collector";
    else if (strchr(library, '/') && access(reachable_path(process, library), R_OK) != 0)
        wrong = "does not exist where it runs";
    if (wrong)
        return xprintf("has %s set wrong: %s %s; unset it, and start the program with 'itt-top "
                       "exec -- %s ...'",
                       api->variable, library, wrong, process->name);
    return glibc_obstacle(process, library);
}

static struct diagnosis examine_missing_collector(struct examined_process *process)
{
    char *obstacle = executable_obstacle(format_short("/proc/%d/exe", process->tid).text, false);
    if (obstacle)
        return (struct diagnosis){DIAGNOSIS_FAULT, obstacle};

    /* One API that can reach the collector is enough. */
    for (const struct task_api *api = task_apis; api < task_apis + TASK_APIS; api++) {
        if (!uses_api(process, api))
            continue;
        char *const own = api_obstacle(process, api);
        if (!own) {
            free(obstacle);
            return DIAGNOSIS(NOT_YET,
                             "has not loaded the collector yet; it will at its first %s call, so "
                             "give it some work",
                             api->name);
        }
        if (obstacle)
            free(own);
        else
            obstacle = own;
    }
    if (obstacle)
        return (struct diagnosis){DIAGNOSIS_FAULT, obstacle};
    return (struct diagnosis){
        get_variable(process, ITT_LIBRARY_VARIABLE) ? DIAGNOSIS_NOT_YET : DIAGNOSIS_FAULT,
        xstrcopy("has no ITT in the program or its libraries, nor NVTX. " NO_ITT_ADVICE)};
}

static struct diagnosis examine_running(struct examined_process *process, const char *name)
{
    struct diagnosis diagnosis = process->diagnosis;
    VEC_EACH (problem, &process->problems) {
        if (diagnosis.message)
            xappendf(&diagnosis.message, ". But %s", *problem);
        else
            diagnosis =
                with_subject(process->pid, name, DIAGNOSIS(FAULT, "shows nothing: %s", *problem));
        diagnosis.status = MIN(diagnosis.status, DIAGNOSIS_NOT_YET);
    }
    if (diagnosis.message)
        return diagnosis;
    return with_subject(process->pid, name,
                        find_mapped(process, COLLECTOR_FILE) ? examine_missing_segment(process)
                                                             : examine_missing_collector(process));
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
    const bool is_running = is_listed && process_is_running(&status);
    const pid_t tid = process_live_thread(pid);
    struct examined_process process = {pid, tid, .environment = procfs_read(tid, "environ")};
    const bool refuses_ptrace = errno == EACCES;
    if (is_running && refuses_ptrace && is_another_users) {
        vec_free(&process.environment);
        return DIAGNOSIS(FAULT, "process %d (%s) belongs to another user; use sudo", pid,
                         status.name);
    }

    doctor_poll((pids){&pid, 1, 1}, dir,
                &(struct sink){take_update, sink_ignore_moment, &process, .problem = take_problem});
    if (refuses_ptrace && !process.problems.count)
        vec_push(&process.problems,
                 xstrcopy("it refuses ptrace access, as after prctl(PR_SET_DUMPABLE, 0) or a "
                          "change of privileges, so its files, its stacks and the holders of its "
                          "mutexes cannot be seen; use sudo"));
    struct diagnosis diagnosis;
    if (is_running) {
        process.name = text_shell_quote(status.name);
        process.mapped_files = procfs_mapped_files(tid);
        diagnosis = examine_running(&process, status.name);
    } else {
        free(process.diagnosis.message);
        diagnosis =
            process.has_leftover
                ? DIAGNOSIS(FAULT, "process %d has ended; see its last state with 'itt-top -p %d'",
                            pid, pid)
                : DIAGNOSIS(FAULT,
                            "process %d is not running, and has left nothing in %s; 'itt-top list' "
                            "shows what is there",
                            pid, dir);
    }
    free(process.name);
    free(process.path_buffer);
    vec_free(&process.environment);
    strings_free(&process.mapped_files);
    strings_free(&process.problems);
    return diagnosis;
}
