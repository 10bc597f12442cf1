#include "cli/sources/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/doctor/diagnosis.h"
#include "cli/output_file.h"
#include "cli/setup.h"
#include "segment/files.h"
#include "util/complain.h"

enum { MAX_NAMED_DESCENDANTS = 5 };

int launch_prepare(struct launch *launch, const struct options *options, pid_t tracer)
{
    *launch = (struct launch){options, .file.fd = -1, .tracer = tracer};
    char *error = setup_check_dir(options->dir);
    if (!error && !launcher_file_create(&launch->file, options->dir))
        error = xstrcopy(strerror(errno));
    if (!error)
        return 0;
    complain("cannot keep segments in %s: %s; choose another directory with --dir", options->dir,
             error);
    free(error);
    return EXIT_LAUNCHER_FAILED;
}

static int open_log(struct launch *launch)
{
    const char *const dir = getenv("TMPDIR");
    launch->log_path = xprintf("%s/itt-top-XXXXXX.log", dir && *dir ? dir : P_tmpdir);
    const int fd = mkostemps(launch->log_path, (int)strlen(".log"), O_CLOEXEC | O_APPEND);
    if (fd < 0)
        complain("cannot make a log for the command's output: %s: %s", launch->log_path,
                 strerror(errno));
    return fd;
}

static void set_up_child(const struct launch *launch, const strings *variables, int output_fd)
{
    if (launch->log_path) {
        /* The viewer reads the terminal, but redirected input is left to the program. */
        if (isatty(STDIN_FILENO))
            dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        setsid();
    }
    if (output_fd >= 0) {
        dup2(output_fd, STDOUT_FILENO);
        dup2(output_fd, STDERR_FILENO);
    }
    /* Yama lets only a process's ancestors trace it, and one more that it names. */
    if (launch->tracer)
        prctl(PR_SET_PTRACER, launch->tracer);
    if (launch->options->demo)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    VEC_EACH (variable, variables)
        putenv(*variable);
}

static int spawn(struct launch *launch, char **argv, const strings *variables, int output_fd,
                 const sigset_t *signal_mask)
{
    /* The child writes errno to this pipe if the exec fails. */
    int ends[2], exec_errno = 0;
    const pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        complain("cannot start %s: %s", argv[0], strerror(errno));
        return EXIT_LAUNCHER_FAILED;
    }
    if (pid == 0) {
        set_up_child(launch, variables, output_fd);
        sigprocmask(SIG_SETMASK, signal_mask, NULL);
        execvp(argv[0], argv);
        _exit(write(ends[1], &errno, sizeof errno) > 0 ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    }

    close(ends[1]);
    launch->running = read(ends[0], &exec_errno, sizeof exec_errno) == 0;
    close(ends[0]);
    if (launch->running) {
        launch->pid = pid;
        return 0;
    }
    waitpid(pid, NULL, 0);
    return setup_report_exec_error(argv[0], exec_errno);
}

static bool has_process(const process_list *list, pid_t pid)
{
    VEC_EACH (process, list)
        if (process->pid == pid)
            return true;
    return false;
}

static process_list list_descendants(const process_list *excluded)
{
    process_list found = {0};
    siginfo_t unused;
    if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0)
        return found;

    process_list all = procfs_processes(NULL);
    pid_t parent = getpid();
    for (size_t next = 0; parent; parent = next < found.count ? found.items[next++].pid : 0)
        VEC_EACH (process, &all)
            if (process->status.ppid == parent && !has_process(excluded, process->pid))
                vec_push(&found, *process);
    vec_free(&all);
    return found;
}

int launch_start(struct launch *launch, enum launch_output output, const sigset_t *signal_mask)
{
    const struct options *const options = launch->options;
    char *demo[] = {options->demo ? setup_find_file(DEMO_FILE) : NULL, NULL};
    char **const argv = options->demo ? demo : options->launch_argv;
    strings variables = setup_variables(options);
    const bool wants_log = output == OUTPUT_TO_LOG;
    int output_fd = output == OUTPUT_TO_STDERR ? STDERR_FILENO : -1;
    int status = EXIT_LAUNCHER_FAILED;

    launch->follows_descendants = options->wait || options->duration_ns > 0 || wants_log;
    launch->inherited_children = list_descendants(&(process_list){0});
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (argv[0] && variables.count && (!wants_log || (output_fd = open_log(launch)) >= 0)) {
        vec_push(&variables, xprintf(SEG_LAUNCHER_VARIABLE "=%016" PRIx64, launch->file.id));
        status = spawn(launch, argv, &variables, output_fd, signal_mask);
    }
    if (wants_log && output_fd >= 0) {
        close(output_fd);
        if (status)
            unlink(launch->log_path);
    }
    strings_free(&variables);
    free(demo[0]);
    return status;
}

/* Returns whether a child had ended. */
static bool reap(struct launch *launch)
{
    bool found = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0; found = true) {
        if (pid == launch->pid && launch->running) {
            launch->running = false;
            launch->wait_status = status;
        }
    }
    return found;
}

void launch_check(struct launch *launch)
{
    enum { MAX_TRIES = 8 };
    reap(launch);
    if (launch->running || !launch->pid)
        return;

    /* A child that ends during the listing may leave us an orphan that the list lacks. */
    int tries = 0;
    do {
        vec_free(&launch->descendants);
        launch->descendants = list_descendants(&launch->inherited_children);
    } while (++tries < MAX_TRIES && reap(launch));
}

/* Returns allocated text such as "2 processes that the command started go on: 41 (a), 42 (b)". */
static char *describe_descendants(const process_list *descendants)
{
    const size_t count = descendants->count;
    char *text = xprintf("%zu process%s that the command started go%s on:", count,
                         count == 1 ? "" : "es", count == 1 ? "es" : "");
    for (size_t i = 0; i < MIN(count, MAX_NAMED_DESCENDANTS); i++)
        xappendf(&text, "%s %d (%s)", i ? "," : "", descendants->items[i].pid,
                 descendants->items[i].status.name);
    if (count > MAX_NAMED_DESCENDANTS)
        xappendf(&text, " and others");
    return text;
}

void launch_check_finished(struct launch *launch, bool must_stop, const struct sink *sink)
{
    launch_check(launch);
    if (!launch->pid || launch->running || launch->is_finished)
        return;
    const size_t count = launch->descendants.count;
    launch->is_finished = !count || !launch->follows_descendants || must_stop;
    launch->has_unfollowed = launch->is_finished && count;
    if (launch->has_unfollowed) {
        char *message = describe_descendants(&launch->descendants);
        xappendf(&message, "; later tasks are missing%s",
                 launch->follows_descendants ? ""
                                             : "; add --wait to follow descendants until they end");
        sink_tell_problem(sink, &(struct problem){PROBLEM_NOT_FOLLOWED, count, message});
        free(message);
    }
}

/* A program with a log leads a process group of its own, and the whole group gets the signal. */
void launch_signal(const struct launch *launch, int signal_number)
{
    if (launch->running)
        kill(launch->log_path ? -launch->pid : launch->pid, signal_number);
}

void launch_end_watching(struct launch *launch)
{
    launch_check(launch);
    if (launch->options->demo) {
        launch->is_left_running = false;
        launch_signal(launch, SIGTERM);
        if (launch->log_path)
            unlink(launch->log_path);
    } else if (launch->log_path) {
        const bool runs_on = launch->running && launch->is_left_running;
        complain("the command%s output is in %s",
                 runs_on ? format_short(" runs on as process %d; its", launch->pid).text : "'s",
                 launch->log_path);
        if (launch->descendants.count)
            print_error(describe_descendants(&launch->descendants));
    }
}

/* If the program failed, its status wins. Otherwise itt-top fails if it missed a process. */
int launch_exit_status(const struct launch *launch, const struct watcher *watcher, int status)
{
    const struct options *const options = launch->options;
    if (options->demo)
        return status;
    if (launch->running || (status && !launch->wait_status))
        return status == EXIT_FAILURE ? EXIT_LAUNCHER_FAILED : status;
    if (WIFSIGNALED(launch->wait_status))
        return EXIT_SIGNAL_BASE + WTERMSIG(launch->wait_status);
    if (launch->wait_status)
        return WEXITSTATUS(launch->wait_status);
    if (watcher_missed_a_process(watcher))
        return EXIT_LAUNCHER_FAILED;
    if (watcher->seen || options->stacks_hz)
        return EXIT_SUCCESS;
    print_error(launch->has_unfollowed
                    ? xprintf("%s made no ITT call before it ended", options->launch_argv[0])
                    : doctor_explain_no_segment(options->launch_argv, options->dir));
    return EXIT_LAUNCHER_FAILED;
}

void launch_free(struct launch *launch)
{
    launcher_file_close(&launch->file);
    free(launch->log_path);
    vec_free(&launch->descendants);
    vec_free(&launch->inherited_children);
}
