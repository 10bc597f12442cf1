#include "cli/doctor/process.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cli/doctor/executable.h"
#include "cli/doctor/loading.h"
#include "cli/setup.h"
#include "reader/watcher.h"
#include "segment/files.h"
#include "stub/handshake.h"
#include "util/text.h"

struct patient {
    pid_t pid;
    char *title; /* "process 4211 (python)" */
    char *name;  /* as a shell word */
    bytes environment;
    strings files;
    bool refuses_ptrace;
};

static const char *variable_of(const struct patient *patient, const char *name)
{
    const bytes *const all = &patient->environment;
    for (const char *at = all->items; at < all->items + all->count; at += strlen(at) + 1)
        if (strncmp(at, name, strlen(name)) == 0 && at[strlen(name)] == '=' && at[strlen(name) + 1])
            return at + strlen(name) + 1;
    return NULL;
}

/* A path of the patient's, as we can reach it. */
static char *inside(const struct patient *patient, const char *path)
{
    return xprintf("/proc/%d/%s%s", patient->pid, path[0] == '/' ? "root" : "cwd/", path);
}

static struct diagnosis judge_tasks(const char *title, const struct update *update)
{
    const struct snapshot *const snapshot = &update->snapshot;
    const uint64_t count =
        snapshot->open.count + snapshot->counters.count + update_ended_count(update);

    if (snapshot->collection == COLLECTION_DETACHED)
        return diagnosis_fault(xprintf("%s has called __itt_detach, which pauses collection for "
                                       "good; restart it without that call",
                                       title));
    if (snapshot->collection == COLLECTION_PAUSED)
        return diagnosis_not_yet(
            xprintf("%s has collection paused, by __itt_pause or ITT_TOP_PAUSED=1; have it call "
                    "__itt_resume, or start it without that setting",
                    title));
    if (snapshot->collection == COLLECTION_STANDBY)
        return diagnosis_well(
            xprintf("%s is in standby, and collects once you watch it with 'itt-top -p %d'", title,
                    update->identity->pid));
    if (snapshot->warnings[WARNING_MEMORY_LIMIT])
        return diagnosis_not_yet(xprintf("%s has no room for more tasks; raise ITT_TOP_MEMORY, or "
                                         "make room in its ITT_TOP_DIR, and restart it",
                                         title));
    if (!count && update->identity->domains[0])
        return diagnosis_not_yet(xprintf("%s shows no tasks, and its domains are filtered by "
                                         "ITT_TOP_DOMAINS=%s; widen that and restart it",
                                         title, update->identity->domains));
    if (!count)
        return diagnosis_not_yet(
            xprintf("%s has the collector loaded, but has begun no tasks yet; give it some work, "
                    "and check that its library's task tracing is on",
                    title));
    return diagnosis_well(xprintf("%s is publishing tasks; watch it with 'itt-top -p %d'", title,
                                  update->identity->pid));
}

static struct diagnosis judge_update(const char *title, const struct update *update)
{
    struct diagnosis diagnosis = judge_tasks(title, update);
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

struct diagnosis doctor_examine_update(const struct update *update)
{
    char *const title = xprintf("process %d (%s)", update->identity->pid, update->identity->name);
    const struct diagnosis diagnosis = judge_update(title, update);
    free(title);
    return diagnosis;
}

struct examination {
    pid_t pid;
    struct diagnosis diagnosis;
    strings problems;
    bool has_leftover;
};

static void examine_update(void *context, const struct update *update)
{
    struct examination *const examination = context;
    if (update->identity->pid != examination->pid)
        return;
    if (update->snapshot.state != PROCESS_ALIVE) {
        examination->has_leftover = true;
    } else {
        free(examination->diagnosis.message);
        examination->diagnosis = doctor_examine_update(update);
    }
}

static void examine_problem(void *context, const struct problem *problem)
{
    vec_push(&((struct examination *)context)->problems, xstrcopy(problem->message));
}

/* Polls the process once, as a viewer would. */
static struct examination poll_once(pid_t pid, const char *dir)
{
    struct examination examination = {.pid = pid};
    struct catalog catalog = {0};
    struct watcher watcher;
    watcher_open(&watcher,
                 &(struct watch){.dir = dir, .pids = {&examination.pid, 1}, .catalog = &catalog});
    watcher_poll(&watcher, &(struct sink){.update = examine_update,
                                          .moment = sink_ignore_moment,
                                          .context = &examination,
                                          .problem = examine_problem});
    watcher_close(&watcher);
    catalog_free(&catalog);
    return examination;
}

static struct diagnosis examine_ended(pid_t pid, const char *dir)
{
    struct examination examination = poll_once(pid, dir);
    free(examination.diagnosis.message);
    strings_free(&examination.problems);
    return diagnosis_fault(
        examination.has_leftover
            ? xprintf("process %d has ended; see its last state with 'itt-top -p %d'", pid, pid)
            : xprintf("process %d is not running, and has left nothing in %s; 'itt-top list' shows "
                      "what is there",
                      pid, dir));
}

/* Gives no message if there is nothing to go by. */
static struct diagnosis examine_segment(const struct patient *patient, const char *dir)
{
    struct examination examination = poll_once(patient->pid, dir);
    if (patient->refuses_ptrace && !examination.problems.count)
        vec_push(&examination.problems,
                 xstrcopy("it refuses ptrace access, as after prctl(PR_SET_DUMPABLE, 0) or a "
                          "change of privileges, so its files, its stacks and the holders of its "
                          "mutexes cannot be seen; use sudo"));

    struct diagnosis diagnosis = examination.diagnosis;
    VEC_EACH (problem, &examination.problems) {
        char *const before = diagnosis.message;
        diagnosis.message = before ? xprintf("%s. But %s", before, *problem)
                                   : xprintf("%s shows nothing: %s", patient->title, *problem);
        diagnosis.is_well = false;
        free(before);
    }
    strings_free(&examination.problems);
    return diagnosis;
}

/* The first file that it has mapped with this in its name, or null. */
static const char *find_mapped(const struct patient *patient, const char *part)
{
    VEC_EACH (file, &patient->files)
        if (strstr(strrchr(*file, '/'), part))
            return *file;
    return NULL;
}

static struct diagnosis examine_missing_segment(const struct patient *patient)
{
    const char *dir = variable_of(patient, "ITT_TOP_DIR");
    dir = dir ? dir : SEG_DEFAULT_DIR;
    if (find_mapped(patient, ".seg (deleted)"))
        return diagnosis_fault(
            xprintf("%s has had its segment removed from %s; restart it, and keep cleaners such as "
                    "systemd's RemoveIPC away from that directory",
                    patient->title, dir));

    char *const reachable = inside(patient, dir);
    char *const problem = setup_dir_problem(reachable);
    const struct diagnosis diagnosis =
        problem ? diagnosis_fault(xprintf("%s could not make a segment in %s: %s; fix that or set "
                                          "ITT_TOP_DIR, and restart it",
                                          patient->title, dir, problem))
                : diagnosis_not_yet(xprintf(
                      "%s has the collector but no segment: it was forked and has made no ITT call "
                      "since, or could not write to %s; ITT_TOP_DEBUG=1 makes it say why",
                      patient->title, dir));
    free(problem);
    free(reachable);
    return diagnosis;
}

static bool has_itt(const struct patient *patient)
{
    bool found = false;
    VEC_EACH (file, &patient->files) {
        char *const path = inside(patient, *file);
        found = found || executable_has_itt(path);
        free(path);
    }
    return found;
}

static int glibc_version_of(const struct patient *patient, const char *file)
{
    char *const path = file ? inside(patient, file) : NULL;
    const int version = path ? loading_glibc_version(path) : 0;
    free(path);
    return version;
}

static struct diagnosis examine_missing_collector(const struct patient *patient)
{
    const char *const library = variable_of(patient, ITT_LIBRARY_VARIABLE);
    char *const obstacle = loading_obstacle(format_word("/proc/%d/exe", patient->pid).text, false);
    if (obstacle) {
        char *const message = xprintf("%s %s", patient->title, obstacle);
        free(obstacle);
        return diagnosis_fault(message);
    }
    if (!has_itt(patient))
        return (struct diagnosis){
            xprintf("%s has no ITT in the program or its libraries. " NO_ITT_ADVICE,
                    patient->title),
            .may_come = library != NULL};
    if (!library)
        return diagnosis_fault(xprintf("%s has no collector loaded, because %s is not set; start "
                                       "it with 'itt-top exec -- %s ...'",
                                       patient->title, ITT_LIBRARY_VARIABLE, patient->name));

    char *const path = inside(patient, library);
    const char *const wrong = !strstr(library, COLLECTOR_FILE) ? "is not itt-top's collector"
                              : strchr(library, '/') && access(path, R_OK) != 0
                                  ? "does not exist where it runs"
                                  : NULL;
    free(path);
    if (wrong)
        return diagnosis_fault(
            xprintf("%s has %s set wrong: %s %s; start it with 'itt-top exec -- %s ...'",
                    patient->title, ITT_LIBRARY_VARIABLE, library, wrong, patient->name));

    const char *const libc = find_mapped(patient, "/libc.so.6");
    const int needed = glibc_version_of(patient, library);
    const int present = glibc_version_of(patient, libc ? libc : find_mapped(patient, "/libc-2."));
    if (present && needed > present)
        return diagnosis_fault(
            xprintf("%s cannot load the collector, which needs a newer glibc than the process has: "
                    "2.%d, and not 2.%d; "
                    "build the collector on a system no newer than the process's, and restart it",
                    patient->title, needed, present));
    return diagnosis_not_yet(xprintf(
        "%s has not loaded the collector yet; it will at its first ITT call, so give it some work",
        patient->title));
}

struct diagnosis doctor_examine_process(pid_t pid, const char *dir)
{
    struct task_status status;
    const bool is_listed = procfs_status(pid, 0, &status);
    const bool is_another_users = pid > 0 && kill(pid, 0) != 0 && errno == EPERM;
    if (!is_listed && pid > 0 && (is_another_users || kill(pid, 0) == 0))
        return diagnosis_fault(xprintf("process %d is running, but /proc does not show it; it may "
                                       "be hidden by the mount option hidepid, so use sudo",
                                       pid));
    if (!is_listed || status.state == 'Z')
        return examine_ended(pid, dir);

    struct patient patient = {.pid = pid,
                              .title = xprintf("process %d (%s)", pid, status.name),
                              .name = text_shell_quote(status.name)};
    patient.environment = procfs_read(pid, "environ");
    patient.refuses_ptrace = errno == EACCES;
    patient.files = procfs_mapped_files(pid);

    struct diagnosis diagnosis =
        patient.refuses_ptrace && is_another_users
            ? diagnosis_fault(xprintf("%s belongs to another user; use sudo", patient.title))
            : examine_segment(&patient, dir);
    if (!diagnosis.message)
        diagnosis = find_mapped(&patient, COLLECTOR_FILE) ? examine_missing_segment(&patient)
                                                          : examine_missing_collector(&patient);

    free(patient.title);
    free(patient.name);
    vec_free(&patient.environment);
    strings_free(&patient.files);
    return diagnosis;
}
