#include "reader/sampler/refusals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/sampler/sampler_state.h"
#include "segment/files.h"
#include "util/units.h"

enum { MAX_USABLE_PARANOID_LEVEL = 2, PTRACE_SCOPE_NOBODY = 3 };

static long read_sysctl(const char *path)
{
    char text[32];
    seg_read_file(path, text, sizeof text);
    return strtol(text, NULL, 10);
}

/* The files in /proc of a process that has changed its user, or may not be dumped, are root's. */
static char *advice_on_owner(pid_t pid)
{
    struct stat status = {.st_uid = geteuid()};
    stat(format_short("/proc/%d/stat", pid).text, &status);
    return status.st_uid == geteuid() || geteuid() == 0
               ? xstrcopy("give itt-top CAP_SYS_PTRACE (in Docker, --cap-add SYS_PTRACE)")
               : xprintf("process %d is another user's or is not dumpable, so use sudo", pid);
}

static char *advice_on_perf(int error, pid_t pid)
{
    const long paranoid_level = read_sysctl("/proc/sys/kernel/perf_event_paranoid");
    if (error != EACCES && prctl(PR_GET_SECCOMP) > 0)
        return xstrcopy("a seccomp filter forbids it, so allow it there (in Docker, --cap-add "
                        "PERFMON or --security-opt seccomp=unconfined)");
    if (error != EACCES && error != EPERM)
        return xstrcopy("it needs Linux 4.17 or later, built with CONFIG_PERF_EVENTS");
    if (paranoid_level > MAX_USABLE_PARANOID_LEVEL)
        return xprintf("kernel.perf_event_paranoid is %ld, so run `sudo sysctl "
                       "kernel.perf_event_paranoid=%d`",
                       paranoid_level, MAX_USABLE_PARANOID_LEVEL);
    return advice_on_owner(pid);
}

const char *refusals_perf_remedy(void)
{
    if (prctl(PR_GET_SECCOMP) > 0)
        return "allow it (in Docker, --cap-add PERFMON)";
    return read_sysctl("/proc/sys/kernel/perf_event_paranoid") > MAX_USABLE_PARANOID_LEVEL
               ? "sudo sysctl kernel.perf_event_paranoid=2"
               : "! for how to allow perf";
}

static char *advice_on_ptrace(int error, pid_t pid)
{
    const long scope = read_sysctl("/proc/sys/kernel/yama/ptrace_scope");
    if (error == ENOENT || error == ENOSYS)
        return xstrcopy("the kernel lacks /proc/PID/syscall or process_vm_readv");
    /* Nothing but a filter can keep a process from reading its own memory. */
    long copy;
    if (!process_memory_read(getpid(), (uintptr_t)&scope, &copy, sizeof copy))
        return xstrcopy("a seccomp filter forbids process_vm_readv, so allow it there (in Docker, "
                        "--cap-add SYS_PTRACE)");
    if (scope == PTRACE_SCOPE_NOBODY)
        return xstrcopy("kernel.yama.ptrace_scope is 3, so lower it in /etc/sysctl.d and reboot");
    if (scope > 0 && error == EPERM && geteuid() != 0)
        return xprintf("kernel.yama.ptrace_scope is %ld, so %srun `sudo sysctl "
                       "kernel.yama.ptrace_scope=0`",
                       scope,
                       scope == 1 ? "start the program with `itt-top -- COMMAND` or `itt-top exec "
                                    "--allow-ptrace`, or "
                                  : "");
    return advice_on_owner(pid);
}

static char *advice_on(enum refusal refusal, int error, pid_t pid)
{
    if (refusal == REFUSED_RING_MEMORY)
        return xstrcopy("raise `ulimit -l`, or run `sudo sysctl kernel.perf_event_mlock_kb=65536`");
    if (refusal == REFUSED_PID_NAMESPACE)
        return xstrcopy("run itt-top on the host or in that process's container");
    return refusal == REFUSED_PERF || refusal == REFUSED_INTERRUPT ? advice_on_perf(error, pid)
                                                                   : advice_on_ptrace(error, pid);
}

void refusals_add(const struct sampled_process *process, enum refusal refusal, int error)
{
    static const char *const effects[] = {
        [REFUSED_PERF] = "Running threads have no stacks, as perf_event_open was refused",
        [REFUSED_INTERRUPT] =
            "Some running threads have no stacks, as perf and ptrace were refused",
        [REFUSED_RING_MEMORY] = "Some running threads have no stacks, for want of locked memory",
        [REFUSED_BLOCKED_STACKS] =
            "Blocked threads have no stacks and mutexes no holders, as ptrace access was refused",
        [REFUSED_PYTHON] = "Stacks have no Python functions, as ptrace access was refused",
        [REFUSED_PID_NAMESPACE] =
            "A process has no stacks, as its PID namespace is hidden from itt-top",
        [REFUSED_HOLDERS] = ("The holders of mutexes, and so deadlocks, cannot be seen, as ptrace "
                             "access was refused")};
    struct sampler *const sampler = process->sampler;
    if (sampler->refusals & 1U << refusal)
        return;
    sampler->refusals |= 1U << refusal;

    /* All refusals of stacks share one problem, whose message grows. */
    const enum problem_kind kind =
        refusal == REFUSED_HOLDERS ? PROBLEM_HOLDERS_REFUSED : PROBLEM_STACKS_REFUSED;
    struct problem *problem = NULL;
    VEC_EACH (known, &sampler->problems)
        problem = known->kind == kind ? known : problem;
    if (!problem)
        problem = vec_push(&sampler->problems, (struct problem){kind, 1, xstrcopy("")});
    char *advice = advice_on(refusal, error, process->access.pid);
    if (refusal == REFUSED_PERF && IS_X86 && !perf_is_allowed())
        xappendf(&advice, "; or use --interrupt");
    xappendf(&problem->message, "%s%s (%s): %s.", *problem->message ? " " : "", effects[refusal],
             strerror(error), advice);
    free(advice);
}
