#include "cli/sources/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/setup.h"
#include "segment/files.h"
#include "util/complain.h"

struct spawn_plan {
    char **argv;
    strings variables;
    const sigset_t *signal_mask;
    bool ends_with_us;
    int output_fd; /* Or -1 to leave the output as it is. */
    int error_fd;  /* The child writes errno here if the exec fails. */
};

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

static _Noreturn void exec_in_child(const struct launch *launch, const struct spawn_plan *plan)
{
    if (launch->own_session) {
        /* The viewer reads the terminal, but redirected input is left to the program. */
        if (isatty(STDIN_FILENO))
            dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        setsid();
    }
    if (plan->output_fd >= 0) {
        dup2(plan->output_fd, STDOUT_FILENO);
        dup2(plan->output_fd, STDERR_FILENO);
    }
    if (plan->ends_with_us)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    VEC_EACH (variable, &plan->variables)
        putenv(*variable);
    sigprocmask(SIG_SETMASK, plan->signal_mask, NULL);

    execvp(plan->argv[0], plan->argv);
    const int cause = errno;
    _exit(write(plan->error_fd, &cause, sizeof cause) == sizeof cause ? EXIT_NOT_FOUND
                                                                      : EXIT_CANNOT_RUN);
}

static int spawn(struct launch *launch, struct spawn_plan *plan)
{
    int ends[2];
    const pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        complain("cannot start %s: %s", plan->argv[0], strerror(errno));
        return EXIT_LAUNCHER_FAILED;
    }
    plan->error_fd = ends[1];
    if (pid == 0)
        exec_in_child(launch, plan);

    int cause = 0;
    close(ends[1]);
    launch->running = read(ends[0], &cause, sizeof cause) == 0;
    close(ends[0]);
    if (launch->running) {
        launch->pid = pid;
        return 0;
    }
    waitpid(pid, NULL, 0);
    return setup_exec_failed(plan->argv[0], cause);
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

int launch_start(struct launch *launch, const struct options *options, uint64_t launcher_id,
                 enum launch_output output, const sigset_t *signal_mask)
{
    char *demo[] = {options->demo ? setup_find(DEMO_FILE) : NULL, NULL};
    struct spawn_plan plan = {.argv = options->demo ? demo : options->launch_argv,
                              .variables = setup_variables(options),
                              .signal_mask = signal_mask,
                              .ends_with_us = options->demo,
                              .output_fd = output == OUTPUT_TO_STDERR ? STDERR_FILENO : -1};
    const bool wants_log = output == OUTPUT_TO_LOG;
    int status = EXIT_LAUNCHER_FAILED;

    launch->own_session = wants_log;
    launch->inherited_children = list_descendants(&(process_list){0});
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (plan.argv[0] && plan.variables.count &&
        (!wants_log || (plan.output_fd = open_log(launch)) >= 0)) {
        vec_push(&plan.variables, xprintf(SEG_LAUNCHER_VARIABLE "=%016" PRIx64, launcher_id));
        status = spawn(launch, &plan);
    }
    if (wants_log && plan.output_fd >= 0) {
        close(plan.output_fd);
        if (status)
            unlink(launch->log_path);
    }
    strings_free(&plan.variables);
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

void launch_signal(const struct launch *launch, int signal_number)
{
    if (launch->running)
        kill(launch->own_session ? -launch->pid : launch->pid, signal_number);
}

int launch_exit_status(const struct launch *launch)
{
    return WIFSIGNALED(launch->wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(launch->wait_status)
                                            : WEXITSTATUS(launch->wait_status);
}

void launch_free(struct launch *launch)
{
    free(launch->log_path);
    vec_free(&launch->descendants);
    vec_free(&launch->inherited_children);
}
