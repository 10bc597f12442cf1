#include "cli/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/install.h"
#include "segment/files.h"

int launch_prepare(struct launch *launch, const struct options *options)
{
    char name[SEG_NAME_BYTES];
    *launch = (struct launch){.id = seg_random_id(), .lock_fd = -1, .is_demo = options->demo};
    seg_file_name(name, SEG_FILE_LAUNCHER, launch->id);
    launch->lock_path = xprintf("%s/%s", options->dir, name);

    /* Readable by all, since a descendant may have dropped its privileges when it looks. */
    char *problem = install_dir_problem(options->dir);
    if (!problem && ((launch->lock_fd = open(launch->lock_path,
                                             O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644)) < 0 ||
                     fchmod(launch->lock_fd, 0644) != 0 || flock(launch->lock_fd, LOCK_EX) != 0))
        problem = xstrcopy(strerror(errno));
    if (!problem)
        return 0;
    complain("cannot keep segments in %s: %s; choose another directory with --dir", options->dir,
             problem);
    free(problem);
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

struct child {
    char **argv;
    strings variables;
    int output_fd; /* or -1 */
    int error_fd;  /* takes errno if the exec fails */
};

static _Noreturn void become(const struct launch *launch, const struct child *child,
                             const struct inheritance *inheritance)
{
    if (launch->own_session) {
        setsid();
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    if (child->output_fd >= 0) {
        dup2(child->output_fd, STDOUT_FILENO);
        dup2(child->output_fd, STDERR_FILENO);
    }
    if (launch->is_demo)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    VEC_EACH (variable, &child->variables)
        putenv(*variable);
    setrlimit(RLIMIT_NOFILE, &inheritance->open_files);
    sigprocmask(SIG_SETMASK, &inheritance->signal_mask, NULL);

    execvp(child->argv[0], child->argv);
    const int cause = errno;
    _exit(write(child->error_fd, &cause, sizeof cause) == sizeof cause ? EXIT_NOT_FOUND
                                                                       : EXIT_CANNOT_RUN);
}

static int spawn(struct launch *launch, struct child *child, const struct inheritance *inheritance)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || (launch->pid = fork()) < 0) {
        complain("cannot start %s: %s", child->argv[0], strerror(errno));
        return EXIT_LAUNCHER_FAILED;
    }
    child->error_fd = ends[1];
    if (launch->pid == 0)
        become(launch, child, inheritance);

    int cause = 0;
    close(ends[1]);
    launch->running = read(ends[0], &cause, sizeof cause) == 0;
    close(ends[0]);
    if (launch->running)
        return 0;
    waitpid(launch->pid, NULL, 0);
    return install_exec_status(child->argv[0], cause);
}

int launch_start(struct launch *launch, const struct options *options, enum launch_output output,
                 const struct inheritance *inheritance)
{
    char *demo[] = {launch->is_demo ? install_find(DEMO_FILE) : NULL, NULL};
    struct child child = {.argv = launch->is_demo ? demo : options->launch,
                          .variables = install_variables(options),
                          .output_fd = output == OUTPUT_TO_STDERR ? STDERR_FILENO : -1};
    const bool wants_log = output == OUTPUT_TO_LOG;
    int status = EXIT_LAUNCHER_FAILED;

    launch->own_session = wants_log;
    if (child.argv[0] && child.variables.count &&
        (!wants_log || (child.output_fd = open_log(launch)) >= 0)) {
        vec_push(&child.variables, xprintf(SEG_LAUNCHER_VARIABLE "=%016" PRIx64, launch->id));
        status = spawn(launch, &child, inheritance);
    }
    if (wants_log && child.output_fd >= 0) {
        close(child.output_fd);
        if (status)
            unlink(launch->log_path);
    }
    strings_free(&child.variables);
    free(demo[0]);
    return status;
}

void launch_check(struct launch *launch)
{
    if (launch->running && waitpid(launch->pid, &launch->wait_status, WNOHANG) != 0)
        launch->running = false;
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

void launch_release(struct launch *launch)
{
    if (launch->lock_fd >= 0) {
        unlink(launch->lock_path);
        close(launch->lock_fd);
    }
    launch->lock_fd = -1;
}

void launch_free(struct launch *launch)
{
    free(launch->lock_path);
    free(launch->log_path);
}
