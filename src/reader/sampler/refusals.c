#include "reader/sampler/refusals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "segment/files.h"
#include "symbols/code_maps.h"
#include "util/units.h"
#include "util/vec.h"

enum { STRICTEST_USABLE_PARANOIA = 2, YAMA_FOR_NOBODY = 3 };

void refusal_note(struct refusal *refusal, int cause, pid_t pid)
{
    struct stat status = {.st_uid = geteuid()};
    if (refusal->cause)
        return;
    stat(format_word("/proc/%d/stat", pid).text, &status);
    *refusal = (struct refusal){cause, pid, status.st_uid};
}

static long setting(const char *path)
{
    char text[32];
    seg_read_file(path, text, sizeof text);
    return strtol(text, NULL, 10);
}

/* The files of a process that has changed its user, or may not be dumped, are root's. */
static char *advice_on_owner(const struct refusal *refusal)
{
    return refusal->owner == geteuid() || geteuid() == 0
               ? xstrcopy("give itt-top CAP_SYS_PTRACE (in Docker, --cap-add SYS_PTRACE)")
               : xprintf("process %d is another user's or is not dumpable, so use sudo",
                         refusal->pid);
}

static char *advice_on_perf(const struct refusal *refusal)
{
    const long paranoia = setting("/proc/sys/kernel/perf_event_paranoid");
    if (refusal->cause != EACCES && prctl(PR_GET_SECCOMP) > 0)
        return xstrcopy("a seccomp filter forbids it, so allow it there (in Docker, --cap-add "
                        "PERFMON or --security-opt seccomp=unconfined)");
    if (refusal->cause != EACCES && refusal->cause != EPERM)
        return xstrcopy("it needs Linux 4.17 or later, built with CONFIG_PERF_EVENTS");
    if (paranoia > STRICTEST_USABLE_PARANOIA)
        return xprintf("kernel.perf_event_paranoid is %ld, so run `sudo sysctl "
                       "kernel.perf_event_paranoid=%d`",
                       paranoia, STRICTEST_USABLE_PARANOIA);
    return advice_on_owner(refusal);
}

static char *advice_on_reading(const struct refusal *refusal)
{
    const long scope = setting("/proc/sys/kernel/yama/ptrace_scope");
    if (refusal->cause == ENOENT || refusal->cause == ENOSYS)
        return xstrcopy("the kernel lacks /proc/PID/syscall or process_vm_readv");
    /* Nothing but a filter can keep a process from reading its own memory. */
    long copy;
    if (!maps_copy(getpid(), (uintptr_t)&scope, &copy, sizeof copy))
        return xstrcopy("a seccomp filter forbids process_vm_readv, so allow it there (in Docker, "
                        "--cap-add SYS_PTRACE)");
    if (scope == YAMA_FOR_NOBODY)
        return xstrcopy("kernel.yama.ptrace_scope is 3, so lower it in /etc/sysctl.d and reboot");
    if (scope > 0 && refusal->cause == EPERM && geteuid() != 0)
        return xprintf("kernel.yama.ptrace_scope is %ld, so %srun `sudo sysctl "
                       "kernel.yama.ptrace_scope=0`",
                       scope, scope == 1 ? "start the program with `itt-top -- COMMAND`, or " : "");
    return advice_on_owner(refusal);
}

/* Frees `advice`. */
static void add_sentence(char **line, const char *effect, int cause, char *advice)
{
    char *const longer = xprintf("%s%s%s (%s): %s.", *line ? *line : "", *line ? " " : "", effect,
                                 strerror(cause), advice);
    free(advice);
    free(*line);
    *line = longer;
}

char *refusal_explain_holders(const struct refusal *refusal)
{
    char *line = NULL;
    add_sentence(&line,
                 "The holders of mutexes, and so deadlocks, cannot be seen, as ptrace access was "
                 "refused",
                 refusal->cause, advice_on_reading(refusal));
    return line;
}

char *refusals_explain(const struct refusals *refusals)
{
    char *line = NULL;
    if (refusals->perf.cause)
        add_sentence(&line, "Running threads have no stacks, as perf_event_open was refused",
                     refusals->perf.cause, advice_on_perf(&refusals->perf));
    if (refusals->buffers.cause)
        add_sentence(&line, "Some running threads have no stacks, for want of locked memory",
                     refusals->buffers.cause,
                     xstrcopy("raise `ulimit -l`, or run `sudo sysctl "
                              "kernel.perf_event_mlock_kb=65536`"));
    if (refusals->reading.cause)
        add_sentence(&line,
                     "Blocked threads have no stacks and mutexes no holders, as ptrace access was "
                     "refused",
                     refusals->reading.cause, advice_on_reading(&refusals->reading));
    if (refusals->has_hidden_process)
        add_sentence(&line, "A process has no stacks, as its PID namespace is hidden from itt-top",
                     ESRCH, xstrcopy("run itt-top on the host or in that process's container"));
    return line;
}
