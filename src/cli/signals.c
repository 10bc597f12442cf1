#include "cli/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool signals_open(struct signals *signals)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&awaited, SIGCHLD);
    /* A script's background jobs ignore SIGINT. While it is blocked, it is queued all the same. */
    sigaddset(&awaited, SIGINT);
    /* These stay ignored if we were told so, as by nohup. */
    if (!is_ignored(SIGTERM))
        sigaddset(&awaited, SIGTERM);
    if (!is_ignored(SIGHUP))
        sigaddset(&awaited, SIGHUP);

    /* With these two blocked, a closed pipe or a file size limit is a write error to report. */
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &signals->inherited_mask);
    signals->fd = signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
    return signals->fd >= 0;
}

bool signals_take(const struct signals *signals, struct caught_signal *caught)
{
    struct signalfd_siginfo info;
    while (read(signals->fd, &info, sizeof info) == sizeof info) {
        const int number = (int)info.ssi_signo;
        *caught = (struct caught_signal){number, info.ssi_code == SI_KERNEL, is_ignored(number)};
        /* Ctrl-C is not meant for a background job, but `kill -INT` is. */
        if (!caught->from_terminal || !caught->was_ignored)
            return true;
    }
    return false;
}

void signals_close(const struct signals *signals)
{
    if (signals->fd >= 0)
        close(signals->fd);
}
