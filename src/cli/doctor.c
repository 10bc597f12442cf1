#include "cli/doctor.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/install.h"
#include "reader/family.h"
#include "reader/system/timebase.h"
#include "reader/watcher.h"
#include "segment/files.h"
#include "stub/handshake.h"
#include "util/text.h"

#define NO_ITT_ADVICE                                                                          \
    "Add task calls (see 'man 3 ittnotify'), or use a build of its libraries that has ITT. A " \
    "program that loads modules as it runs, such as Python, has ITT only after it has loaded " \
    "such a module"

struct patient {
    pid_t pid;
    char *title; /* "process 4211 (python)" */
    char *name;  /* as a shell word */
    bytes environment;
    strings files;
};

static struct diagnosis verdict(char *message, bool may_come)
{
    return (struct diagnosis){.message = message, .may_come = may_come};
}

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

static struct diagnosis judge_update(const char *title, const struct update *update)
{
    const struct snapshot *const snapshot = &update->snapshot;
    const uint64_t count =
        snapshot->open.count + snapshot->counters.count + update_ended_count(update);

    if (snapshot->collection == COLLECTION_DETACHED)
        return verdict(xprintf("%s has called __itt_detach, which pauses collection for good; "
                               "restart it without that call",
                               title),
                       false);
    if (snapshot->collection == COLLECTION_PAUSED)
        return verdict(
            xprintf("%s has collection paused, by __itt_pause or ITT_TOP_PAUSED=1; have it "
                    "call __itt_resume, or start it without that setting",
                    title),
            true);
    if (snapshot->warnings[WARNING_MEMORY_LIMIT])
        return verdict(
            xprintf("%s has no room for more tasks; raise ITT_TOP_MEMORY, or make room in "
                    "its ITT_TOP_DIR, and restart it",
                    title),
            true);
    if (!count && update->identity->domains[0])
        return verdict(
            xprintf("%s shows no tasks, and its domains are filtered by ITT_TOP_DOMAINS=%s; "
                    "widen that and restart it",
                    title, update->identity->domains),
            true);
    if (!count)
        return verdict(
            xprintf("%s has the collector loaded, but has begun no tasks yet; give it some "
                    "work, and check that its library's task tracing is on",
                    title),
            true);
    return (struct diagnosis){xprintf("%s is publishing tasks; watch it with 'itt-top -p %d'",
                                      title, update->identity->pid),
                              true, true};
}

static struct diagnosis examine_segment(const struct patient *patient, const char *path)
{
    const int fd = seg_file_open(AT_FDCWD, path);
    if (fd < 0)
        return verdict(
            xprintf("%s has a segment that cannot be opened: %s; if it is another user's, "
                    "use sudo",
                    patient->title, strerror(errno)),
            false);
    char *problem;
    struct catalog catalog = {0};
    struct segment *const segment = segment_open(fd, &catalog, &problem);
    if (!segment) {
        char *const message =
            xprintf("%s has a segment that cannot be read: %s", patient->title, problem);
        free(problem);
        return verdict(message, false);
    }
    struct update update = {0};
    segment_poll(segment, timebase_now(), 0, &update);
    const struct diagnosis diagnosis =
        segment_damage(segment) ? verdict(xprintf("%s has a damaged segment: %s; restart it",
                                                  patient->title, segment_damage(segment)),
                                          false)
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
        return verdict(
            xprintf("%s has had its segment removed from %s; restart it, and keep cleaners "
                    "such as systemd's RemoveIPC away from that directory",
                    patient->title, dir),
            false);

    char *const reachable = inside(patient, dir);
    char *const problem = install_dir_problem(reachable);
    const struct diagnosis diagnosis =
        problem
            ? verdict(
                  xprintf("%s could not make a segment in %s: %s; fix that or set ITT_TOP_DIR, and "
                          "restart it",
                          patient->title, dir, problem),
                  false)
            : verdict(
                  xprintf("%s has the collector but no segment: it was forked and has made no ITT "
                          "call since, or could not write to %s; ITT_TOP_DEBUG=1 makes it say why",
                          patient->title, dir),
                  true);
    free(problem);
    free(reachable);
    return diagnosis;
}

static bool has_itt(const struct patient *patient)
{
    bool found = false;
    VEC_EACH (file, &patient->files) {
        char *const path = inside(patient, *file);
        found = found || doctor_file_has_itt(path);
        free(path);
    }
    return found;
}

static struct diagnosis examine_missing_collector(const struct patient *patient)
{
    const char *const library = variable_of(patient, ITT_LIBRARY_VARIABLE);
    if (!has_itt(patient))
        return verdict(xprintf("%s has no ITT in the program or its libraries. " NO_ITT_ADVICE,
                               patient->title),
                       library != NULL);
    if (!library)
        return verdict(xprintf("%s has no collector loaded, because %s is not set; start it with "
                               "'itt-top exec -- %s ...'",
                               patient->title, ITT_LIBRARY_VARIABLE, patient->name),
                       false);

    char *const path = inside(patient, library);
    const char *const wrong = !strstr(library, COLLECTOR_FILE) ? "is not itt-top's collector"
                              : strchr(library, '/') && access(path, R_OK) != 0
                                  ? "does not exist where it runs"
                                  : NULL;
    free(path);
    if (wrong)
        return verdict(xprintf("%s has %s set wrong: %s %s; start it with 'itt-top exec -- %s ...'",
                               patient->title, ITT_LIBRARY_VARIABLE, library, wrong, patient->name),
                       false);
    return verdict(
        xprintf("%s has not loaded the collector yet; it will at its first ITT call, so give "
                "it some work",
                patient->title),
        true);
}

struct diagnosis doctor_examine(pid_t pid, const char *dir)
{
    struct task_status status;
    if (!procfs_status(pid, 0, &status) || status.state == 'Z')
        return verdict(
            xprintf("process %d is not running, and has left nothing in %s; 'itt-top list' shows "
                    "what is there",
                    pid, dir),
            false);

    struct patient patient = {pid,
                              xprintf("process %d (%s)", pid, status.name),
                              text_shell_quote(status.name),
                              procfs_read(pid, "environ"),
                              {0}};
    const bool is_hidden = errno == EACCES;
    patient.files = procfs_mapped_files(pid);
    char *const segment = family_segment_path(pid);

    struct diagnosis diagnosis;
    if (is_hidden)
        diagnosis = verdict(xprintf("%s belongs to another user; use sudo", patient.title), false);
    else if (segment)
        diagnosis = examine_segment(&patient, segment);
    else if (maps_file(&patient, COLLECTOR_FILE))
        diagnosis = examine_missing_segment(&patient);
    else
        diagnosis = examine_missing_collector(&patient);

    free(segment);
    free(patient.title);
    free(patient.name);
    vec_free(&patient.environment);
    strings_free(&patient.files);
    return diagnosis;
}

char *doctor_explain_silence(const char *command, const char *dir)
{
    char *const program = doctor_find_program(command);
    char *const holder = program ? doctor_find_itt(program) : NULL;
    char *const message =
        holder ? xprintf("%s made no ITT call that reached us, though %s has ITT. It may not have "
                         "run that "
                         "code, have tracing off, or be unable to write to %s; ITT_TOP_DEBUG=1 "
                         "shows whether "
                         "the collector loads",
                         command, holder, dir)
               : xprintf(
                     "%s made no ITT call; there is no ITT in the program or the libraries that it "
                     "links. " NO_ITT_ADVICE,
                     command);
    free(holder);
    free(program);
    return message;
}

static struct diagnosis examine_program(const char *word)
{
    char *const program = doctor_find_program(word);
    if (!program && access(word, R_OK) != 0)
        return verdict(
            xprintf("%s is neither a process id nor a program: %s", word, strerror(errno)), false);

    char *const holder = doctor_find_itt(program ? program : word);
    char *const quoted = text_shell_quote(word);
    const struct diagnosis diagnosis = {
        holder
            ? xprintf("%s has ITT, in %s; run it with 'itt-top -- %s'", word, holder, quoted)
            : xprintf("%s has no ITT in the program or the libraries that it links. " NO_ITT_ADVICE,
                      word),
        .is_well = holder != NULL};
    free(quoted);
    free(holder);
    free(program);
    return diagnosis;
}

/* Frees the message. */
static bool tell(struct diagnosis diagnosis)
{
    char *const printable = text_printable(diagnosis.message);
    printf("%s: %s.\n", diagnosis.is_well ? "ok" : "problem", printable);
    free(printable);
    free(diagnosis.message);
    return diagnosis.is_well;
}

static void tell_update(void *context, const struct update *update)
{
    char *const title = xprintf("process %d (%s)", update->identity->pid, update->identity->name);
    *(bool *)context &= tell(judge_update(title, update));
    free(title);
}

static bool examine_setup(const struct options *options)
{
    char *const collector = install_find(COLLECTOR_FILE);
    char *const problem = install_dir_problem(options->dir);
    bool is_well = collector && tell((struct diagnosis){xprintf("the collector is %s", collector),
                                                        .is_well = true});
    is_well &= tell(
        problem ? verdict(xprintf("segments cannot be made in %s: %s; fix that, or set ITT_TOP_DIR",
                                  options->dir, problem),
                          false)
                : (struct diagnosis){xprintf("segments can be made in %s", options->dir),
                                     .is_well = true});
    free(problem);
    free(collector);

    struct watcher watcher;
    struct catalog catalog = {0};
    watcher_open(&watcher, &(struct watch){.dir = options->dir, .catalog = &catalog});
    watcher_poll(&watcher, &(struct sink){tell_update, sink_ignore_moment, .context = &is_well});
    VEC_EACH (each, &watcher.problems)
        is_well &= tell(verdict(xstrcopy(*each), false));
    if (watcher.other_users)
        is_well &= tell(verdict(xprintf("%zu segment%s of another user cannot be read; use sudo",
                                        watcher.other_users, plural(watcher.other_users)),
                                false));
    if (!watcher.seen)
        puts("No instrumented process is running. Start one with 'itt-top -- COMMAND', or ask "
             "about one\n"
             "that should be with 'itt-top doctor PID'.");
    watcher_close(&watcher);
    catalog_free(&catalog);
    return is_well;
}

int command_doctor(const struct options *options)
{
    if (!options->operand_count)
        return examine_setup(options) ? EXIT_SUCCESS : EXIT_FAILURE;

    const char *const word = options->operands[0];
    const bool is_pid = *word && !word[strspn(word, "0123456789")] && strlen(word) < 10;
    return tell(is_pid ? doctor_examine((pid_t)strtol(word, NULL, 10), options->dir)
                       : examine_program(word))
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
