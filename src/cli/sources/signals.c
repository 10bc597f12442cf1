#include "cli/sources/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int signals_open(sigset_t *inherited_mask)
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
    sigprocmask(SIG_BLOCK, &blocked, inherited_mask);
    return signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool signals_take(int fd, struct caught_signal *caught)
{
    struct signalfd_siginfo info;
    while (read(fd, &info, sizeof info) == sizeof info) {
        const int number = (int)info.ssi_signo;
        *caught = (struct caught_signal){number, info.ssi_code == SI_KERNEL, is_ignored(number)};
        /* Ctrl-C is not meant for a background job, but `kill -INT` is. */
        if (!caught->from_terminal || !caught->was_ignored)
            return true;
    }
    return false;
}
