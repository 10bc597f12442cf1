#include "support/harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_INTERVAL_NS = 10000000, MAX_POLLS = 3000, SIGNAL_BASE = 128 };

static struct cleanup {
    struct cleanup *older;
    void *memory;
    void (*release)(void *);
} * newest_cleanup;

static char scratch[] = "/tmp/itt-top-test-XXXXXX";
static char segments[] = "/dev/shm/itt-top-test-XXXXXX";

void keep_until_teardown(void *memory, void (*release)(void *))
{
    struct cleanup *const cleanup = malloc(sizeof *cleanup);
    cr_assert(cleanup && memory);
    *cleanup = (struct cleanup){newest_cleanup, memory, release};
    newest_cleanup = cleanup;
}

const char *text_from_list(const char *format, va_list arguments)
{
    char *result;
    cr_assert(vasprintf(&result, format, arguments) >= 0);
    keep_until_teardown(result, free);
    return result;
}

const char *text(const char *format, ...)
{
    FORMAT_ARGUMENTS(result, format);
    return result;
}

void harness_setup(void)
{
    cr_assert(mkdtemp(scratch) && mkdtemp(segments) && chdir(scratch) == 0);
    setenv("ITT_TOP_DIR", segments, 1);
    setenv("BUILD", BUILD_DIR, 1);
    setenv("SOURCE", SOURCE_DIR, 1);
    setenv("PATH", text("%s:%s/tests/programs:%s", BUILD_DIR, BUILD_DIR, getenv("PATH")), 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("TMPDIR", scratch, 1);
    setenv("XDG_CONFIG_HOME", text("%s/config", scratch), 1);
    unsetenv("INTEL_LIBITTNOTIFY64");
    unsetenv("NVTX_INJECTION64_PATH");
    unsetenv("NO_COLOR");
    signal(SIGPIPE, SIG_IGN);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

/* Criterion runs no teardown after a skip, so skipping calls this too. */
static void remove_directories(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    nftw(segments, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void harness_teardown(void)
{
    while (newest_cleanup) {
        struct cleanup *const cleanup = newest_cleanup;
        newest_cleanup = cleanup->older;
        cleanup->release(cleanup->memory);
        free(cleanup);
    }
    remove_directories();
}

static pid_t start_shell(const char *line, int in, int out, int err)
{
    const pid_t pid = fork();
    cr_assert(pid >= 0);
    if (pid > 0)
        return pid;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    execlp("bash", "bash", "-o", "pipefail", "-c", line, (char *)NULL);
    _exit(127);
}

static int wait_for(pid_t pid)
{
    int status = 0;
    cr_assert(waitpid(pid, &status, 0) == pid);
    return WIFSIGNALED(status) ? SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static int scratch_file(void)
{
    char name[] = "/tmp/itt-top-output-XXXXXX";
    const int fd = mkostemp(name, O_CLOEXEC);
    cr_assert(fd >= 0 && unlink(name) == 0);
    return fd;
}

static const char *contents(int fd)
{
    const off_t size = lseek(fd, 0, SEEK_END);
    char *const all = calloc((size_t)size + 1, 1);
    keep_until_teardown(all, free);
    cr_assert(pread(fd, all, (size_t)size, 0) == size);
    close(fd);
    return all;
}

struct result run(const char *format, ...)
{
    FORMAT_ARGUMENTS(line, format);
    const int in = open("/dev/null", O_RDONLY | O_CLOEXEC), out = scratch_file(),
              err = scratch_file();
    const int status = wait_for(start_shell(line, in, out, err));
    close(in);
    return (struct result){status, contents(out), contents(err)};
}

const char *run_ok(const char *format, ...)
{
    FORMAT_ARGUMENTS(line, format);
    const struct result result = run("%s", line);
    cr_assert(result.status == 0, "status %d from: %.2000s\n%.3000s\n%.3000s", result.status, line,
              result.out, result.err);
    return result.out;
}

static void release_target(void *memory)
{
    struct target *const target = memory;
    if (target->out) {
        kill(-target->pid, SIGKILL);
        target_finish(target, SIGKILL);
    }
    free(target);
}

struct target *target_start(const char *format, ...)
{
    FORMAT_ARGUMENTS(line, format);
    int to[2], from[2];
    struct target *const target = calloc(1, sizeof *target);
    keep_until_teardown(target, release_target);
    cr_assert(pipe2(to, O_CLOEXEC) == 0 && pipe2(from, O_CLOEXEC) == 0);

    target->pid = start_shell(text("exec %s", line), to[0], from[1], STDERR_FILENO);
    target->in = fdopen(to[1], "w");
    target->out = fdopen(from[0], "r");
    close(to[0]);
    close(from[1]);
    return target;
}

const char *target_read_line(struct target *target)
{
    char *line = NULL;
    size_t size = 0;
    const ssize_t length = getline(&line, &size, target->out);
    keep_until_teardown(line, free);
    cr_assert(length > 0, "process %d ended before it answered", target->pid);
    line[strcspn(line, "\n")] = '\0';
    return line;
}

void script_do(struct target *target, const char *format, ...)
{
    FORMAT_ARGUMENTS(commands, format);
    fprintf(target->in, "%s\nsay done\n", commands);
    fflush(target->in);
    cr_assert_str_eq(target_read_line(target), "done");
}

struct target *script_start(const char *commands)
{
    struct target *const target = target_start("itt-top exec script");
    script_do(target, "%s", commands);
    return target;
}

int target_finish(struct target *target, int signal_number)
{
    if (signal_number)
        kill(target->pid, signal_number);
    fclose(target->in);
    const int status = wait_for(target->pid);
    fclose(target->out);
    target->out = NULL;
    return status;
}

bool keep_waiting(int *attempts)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL_NS}, NULL);
    return ++*attempts < MAX_POLLS;
}

void require(bool condition, const char *what)
{
    cr_assert(condition || !getenv("CI"), "needs %s", what);
    if (condition)
        return;
    remove_directories();
    cr_skip_test("needs %s", what);
}

void require_program(const char *name)
{
    require(run("command -v %s", name).status == 0, name);
}

const char *built_program(const char *name, const char *needs)
{
    const char *const path = text(BUILD_DIR "/tests/%s", name);
    require(access(path, X_OK) == 0, needs);
    return path;
}

const char *as_plain_user(void)
{
    if (geteuid() != 0)
        return "";
    run_ok("mkdir -p bin && cp \"$BUILD\"/itt-top \"$BUILD\"/*.so bin && "
           "chmod a+rwx . \"$ITT_TOP_DIR\"");
    return "setpriv --reuid=65534 --regid=65534 --clear-groups env PATH=\"$PWD/bin:$PATH\" ";
}

void skip_under_sanitizers(void)
{
#ifdef __SANITIZE_ADDRESS__
    remove_directories();
    cr_skip_test("cannot run under AddressSanitizer; the plain build runs it");
#endif
}

uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*state >> 24) % bound;
}
