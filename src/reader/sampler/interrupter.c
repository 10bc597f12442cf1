#include "reader/sampler/interrupter.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/system/procfs.h"
#include "symbols/code_maps.h"
#include "util/units.h"

#ifdef __x86_64__
enum {
    /* With this result, the kernel repeats a call, or gives EINTR if a signal handler must run. */
    ERESTARTNOHAND = 514,
    CODE_SEGMENT_64_BIT = 0x33,
    MAX_REQUEST_AGE_NS = 50 * NS_PER_MS,
};

/*
 * The kernel restarts most calls after a stop, but lets a few fail, such as epoll_wait. They have
 * done nothing, and can be repeated, except for close, whose descriptor is gone.
 */
static void restart_interrupted_call(pid_t tid, const struct user_regs_struct *saved)
{
    if ((long)saved->orig_rax >= 0 && (long)saved->rax == -EINTR && saved->orig_rax != SYS_close)
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), (long)-ERESTARTNOHAND);
}

static void copy_stack(const struct user_regs_struct *saved, struct interrupt_answer *answer)
{
    const uint64_t values[REGISTERS] = {saved->rax, saved->rdx, saved->rcx, saved->rbx,
                                        saved->rsi, saved->rdi, saved->rbp, saved->rsp,
                                        saved->r8,  saved->r9,  saved->r10, saved->r11,
                                        saved->r12, saved->r13, saved->r14, saved->r15};
    for (unsigned number = 0; number < REGISTERS; number++)
        registers_set(&answer->registers, number, values[number]);
    answer->registers.pc = saved->rip;
    answer->request.time_ns = clock_read_ns(CLOCK_MONOTONIC);
    answer->size =
        process_memory_read(answer->request.tid, saved->rsp, answer->stack, sizeof answer->stack);
}

/*
 * Returns whether there is an answer. One thread is traced at a time, since to seize a thread can
 * mean to wait for an exec, which in turn waits for us to reap the other threads that we trace.
 */
static bool sample_thread(struct interrupt_answer *answer)
{
    const struct interrupt_request *const request = &answer->request;
    /* A sleeping thread is left alone, since a repeated call would begin its timeout anew. */
    struct proc_stat state;
    if (clock_read_ns(CLOCK_MONOTONIC) - request->time_ns > MAX_REQUEST_AGE_NS ||
        !procfs_stat(request->pid, request->tid, &state) || state.state != 'R')
        return false;
    const uint64_t timeslices = procfs_schedstat(request->pid, request->tid).timeslices;
    if (ptrace(PTRACE_SEIZE, request->tid, NULL, NULL) != 0) {
        answer->error = errno;
        return procfs_has_memory(request->pid, request->tid);
    }
    ptrace(PTRACE_INTERRUPT, request->tid, NULL, NULL);

    /* An exec may give the thread another id. */
    int status;
    const pid_t tid = waitpid(-1, &status, __WALL);
    if (tid < 0 || !WIFSTOPPED(status))
        return false;
    struct user_regs_struct saved;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &saved) == 0) {
        restart_interrupted_call(tid, &saved);
        /* A thread that had to wait for a CPU in a system call was just woken, not running. */
        const bool was_woken = (long)saved.orig_rax >= 0 &&
                               procfs_schedstat(request->pid, tid).timeslices != timeslices;
        if (saved.cs == CODE_SEGMENT_64_BIT && !was_woken)
            copy_stack(&saved, answer);
    }
    /* If a signal stopped the thread before we did, it must still get that signal. */
    const long signal_number = status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(status);
    if (ptrace(PTRACE_DETACH, tid, NULL, signal_number) != 0)
        waitpid(-1, NULL, __WALL); /* It was killed, and its parent waits for us to reap it. */
    return answer->registers.known;
}

static _Noreturn void serve(int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    /* A signal that is sent to every process called itt-top should miss this one. */
    prctl(PR_SET_NAME, "itt-interrupt");
    for (int fd = 0; fd < socket; fd++)
        close(fd);

    static struct interrupt_answer answer;
    const size_t head_size = offsetof(struct interrupt_answer, stack);
    for (;;) {
        memset(&answer, 0, head_size);
        if (recv(socket, &answer.request, sizeof answer.request, 0) <= 0)
            _exit(EXIT_SUCCESS);
        if (sample_thread(&answer))
            send(socket, &answer, head_size + answer.size, MSG_NOSIGNAL);
    }
}

void interrupter_start(struct interrupter *interrupter)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    const pid_t pid = fork();
    if (pid == 0)
        serve(ends[1]);
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        *interrupter = (struct interrupter){pid, ends[0]};
}
#else
void interrupter_start(struct interrupter *interrupter)
{
    (void)interrupter;
}
#endif

void interrupter_stop(struct interrupter *interrupter)
{
    if (interrupter->pid)
        close(interrupter->socket);
    *interrupter = (struct interrupter){0};
}

void interrupter_ask(const struct interrupter *interrupter, struct interrupt_request request)
{
    send(interrupter->socket, &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool interrupter_take(const struct interrupter *interrupter, struct interrupt_answer *answer)
{
    return recv(interrupter->socket, answer, sizeof *answer, MSG_DONTWAIT) > 0;
}
