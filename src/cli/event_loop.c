#include "cli/event_loop.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "reader/system/timebase.h"
#include "segment/ticks.h"

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool loop_open(struct event_loop *loop)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&awaited, SIGCHLD);
    /* A shell script's background jobs ignore SIGINT, but a blocked signal is still queued. */
    sigaddset(&awaited, SIGINT);
    /* These two stay ignored if they were ignored at the start, as under nohup. */
    if (!is_ignored(SIGTERM))
        sigaddset(&awaited, SIGTERM);
    if (!is_ignored(SIGHUP))
        sigaddset(&awaited, SIGHUP);

    /* With these two blocked, a closed pipe or a file size limit is a write error to report. */
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &loop->inherited_mask);
    loop->signal_fd = signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
    return loop->signal_fd >= 0;
}

bool loop_take_signal(const struct event_loop *loop, struct caught_signal *caught)
{
    struct signalfd_siginfo info;
    while (read(loop->signal_fd, &info, sizeof info) == sizeof info) {
        const int number = (int)info.ssi_signo;
        *caught = (struct caught_signal){number, info.ssi_code == SI_KERNEL, is_ignored(number)};
        /* Ctrl-C is not meant for a background job, but `kill -INT` is. */
        if (!caught->from_terminal || !caught->was_ignored)
            return true;
    }
    return false;
}

void loop_run_once(struct event_loop *loop)
{
    const size_t count = loop->handlers.count;
    struct pollfd *const polled = xzalloc(count, sizeof *polled);
    int64_t first_due_ns = TIME_MAX;
    for (size_t i = 0; i < count; i++) {
        const struct loop_handler *const handler = loop->handlers.items[i];
        polled[i] = (struct pollfd){.fd = handler->fd, .events = POLLIN};
        if (handler->due_ns)
            first_due_ns = MIN(first_due_ns, handler->due_ns);
    }
    const int64_t now_ns = timebase_now();
    const int64_t left_ns = MAX(first_due_ns - now_ns, 0);
    ppoll(polled, count, &(struct timespec){left_ns / NS_PER_SECOND, left_ns % NS_PER_SECOND},
          NULL);

    for (size_t i = 0; i < count; i++) {
        struct loop_handler *const handler = loop->handlers.items[i];
        const bool is_due = handler->due_ns && handler->due_ns <= timebase_now();
        if (is_due)
            handler->due_ns = 0;
        if (is_due || polled[i].revents)
            handler->callback(handler->context);
    }
    free(polled);
}
