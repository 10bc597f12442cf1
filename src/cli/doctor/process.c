#include "cli/doctor/process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/doctor/executable.h"
#include "cli/doctor/loading.h"
#include "cli/setup.h"
#include "reader/decode/segment.h"
#include "reader/family.h"
#include "reader/system/timebase.h"
#include "segment/files.h"
#include "stub/handshake.h"
#include "util/text.h"

struct patient {
    pid_t pid;
    char *title; /* "process 4211 (python)" */
    char *name;  /* as a shell word */
    bytes environment;
    strings files;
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

/* Gives no message for the segment of an ancestor, which a forked child may still have mapped. */
static struct diagnosis examine_segment(const struct patient *patient, const char *path)
{
    char *problem;
    struct catalog catalog = {0};
    struct segment *const segment = segment_open(AT_FDCWD, path, &catalog, &problem);
    if (!segment) {
        char *const message =
            xprintf("%s has a segment that cannot be read: %s%s", patient->title, problem,
                    errno == EACCES ? "; if it is another user's, use sudo" : "");
        free(problem);
        return diagnosis_fault(message);
    }
    const pid_t owner = segment_lineage(segment)->pid;
    if (owner && owner != patient->pid) {
        segment_close(segment);
        return (struct diagnosis){0};
    }
    struct update update = {0};
    segment_poll(segment, timebase_now(), 0, &update);
    const struct diagnosis diagnosis =
        segment_damage(segment)
            ? diagnosis_fault(xprintf("%s has a damaged segment: %s; restart it", patient->title,
                                      segment_damage(segment)))
            : judge_update(patient->title, &update);
    update_free(&update);
    segment_close(segment);
    catalog_free(&catalog);
    return diagnosis;
}

static bool maps_file(const struct patient *patient, const char *part)
{
    VEC_EACH (file, &patient->files)
        if (strstr(strrchr(*file, '/'), part))
            return true;
    return false;
}

static struct diagnosis examine_missing_segment(const struct patient *patient)
{
    const char *dir = variable_of(patient, "ITT_TOP_DIR");
    dir = dir ? dir : SEG_DEFAULT_DIR;
    if (maps_file(patient, ".seg (deleted)"))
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
    return diagnosis_not_yet(xprintf(
        "%s has not loaded the collector yet; it will at its first ITT call, so give it some work",
        patient->title));
}

struct diagnosis doctor_examine_process(pid_t pid, const char *dir)
{
    struct task_status status;
    if (!procfs_status(pid, 0, &status) || status.state == 'Z')
        return diagnosis_fault(xprintf("process %d is not running, and has left nothing in %s; "
                                       "'itt-top list' shows what is there",
                                       pid, dir));

    struct patient patient = {pid,
                              xprintf("process %d (%s)", pid, status.name),
                              text_shell_quote(status.name),
                              procfs_read(pid, "environ"),
                              {0}};
    const bool is_hidden = errno == EACCES;
    patient.files = procfs_mapped_files(pid);
    strings segments = family_segment_paths(pid);

    struct diagnosis diagnosis = {0};
    if (is_hidden)
        diagnosis = diagnosis_fault(xprintf("%s belongs to another user; use sudo", patient.title));
    VEC_EACH (segment, &segments)
        if (!diagnosis.message)
            diagnosis = examine_segment(&patient, *segment);
    if (!diagnosis.message)
        diagnosis = maps_file(&patient, COLLECTOR_FILE) ? examine_missing_segment(&patient)
                                                        : examine_missing_collector(&patient);

    strings_free(&segments);
    free(patient.title);
    free(patient.name);
    vec_free(&patient.environment);
    strings_free(&patient.files);
    return diagnosis;
}
