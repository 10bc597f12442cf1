/* Takes over the terminal, waits for keys, signals and the next moment, and gives it back. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "tui/view.h"

/* <term.h> defines hundreds of common words as macros. */
struct term;
int setupterm(const char *name, int fd, int *error);
struct term *set_curterm(struct term *description);
int del_curterm(struct term *description);

enum {
    ESCAPE_WAIT_MS = 25,
    MOST_EMPTY_READS = 64,
    MOST_KEYS_AT_ONCE = 256,
    MOST_MOUSE_EVENTS = 16
};

struct terminal {
    FILE *input;
    int signal_fd;
    int empty_reads;
};

static FILE *open_input(void)
{
    return isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
}

char *tui_terminal_problem(void)
{
    static const char advice[] =
        "set TERM to your terminal's type, such as xterm-256color, or use 'itt-top report'";
    const char *const name = getenv("TERM");
    int error;
    if (!name || !*name)
        return xprintf("TERM is not set; %s", advice);
    if (setupterm(name, STDOUT_FILENO, &error) != OK)
        return xprintf("unknown terminal type '%s'; %s", name, advice);
    const bool moves_cursor = tigetstr("cup") != NULL;
    del_curterm(set_curterm(NULL));
    if (!moves_cursor)
        return xprintf("terminal type '%s' cannot move its cursor; %s", name, advice);

    FILE *const input = open_input();
    if (!input)
        return xprintf("cannot read keys: /dev/tty: %s", strerror(errno));
    if (input != stdin)
        fclose(input);
    return NULL;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
}

/* Asked each time, since the size may also have changed while we were suspended. */
static void follow_size(struct view *view)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        clearok(curscr, TRUE);
        view->is_stale = true;
    }
}

static void end_with(struct view *view, int signal_number)
{
    view->exit = (struct tui_exit){.signal_number = signal_number};
    view->quitting = true;
}

/* Events that arrive together, as the press and release of a tap do, are one key, and come newest
 * first. */
static void read_mouse(struct view *view)
{
    MEVENT events[MOST_MOUSE_EVENTS];
    size_t count = 0;
    while (count < LENGTH(events) && getmouse(&events[count]) == OK)
        count++;
    while (count > 0 && !view->quitting)
        input_mouse(view, &events[--count]);
}

static void read_keys(struct view *view, struct terminal *terminal)
{
    int count = 0;
    wint_t key;
    for (int kind; !view->quitting && count < MOST_KEYS_AT_ONCE && (kind = get_wch(&key)) != ERR;
         count++) {
        if (kind == KEY_CODE_YES && key == KEY_RESIZE)
            view->is_stale = true;
        else if (kind != KEY_CODE_YES || key != KEY_MOUSE)
            input_key(view, (int)key, kind == KEY_CODE_YES);
        else
            read_mouse(view);
        /* The next key may depend on what this one put on screen. */
        if (view->is_stale && !view->quitting) {
            view_refresh(view);
            frame_draw(view);
        }
    }
    /* A terminal that is always readable and never has a key has gone. */
    int waiting = 0;
    const bool is_gone =
        ioctl(fileno(terminal->input), FIONREAD, &waiting) != 0 || !isatty(STDOUT_FILENO);
    terminal->empty_reads = count || !is_gone ? 0 : terminal->empty_reads + 1;
    if (terminal->empty_reads > MOST_EMPTY_READS)
        end_with(view, SIGHUP);
}

/* Returns whether the feed should step now, because the command has ended. */
static bool wait_for_event(struct view *view, struct terminal *terminal, int timeout_ms)
{
    struct pollfd fds[] = {{fileno(terminal->input), POLLIN, 0}, {terminal->signal_fd, POLLIN, 0}};
    struct signalfd_siginfo info = {0};
    poll(fds, LENGTH(fds), timeout_ms);

    if (fds[1].revents && read(terminal->signal_fd, &info, sizeof info) != sizeof info)
        info.ssi_signo = 0;
    /* After a stop, curses would ask for its keys only when it reads the first: too late for that
     * one. */
    if (info.ssi_signo == SIGCONT)
        keypad(stdscr, TRUE);
    else if (info.ssi_signo && info.ssi_signo != SIGWINCH && info.ssi_signo != SIGCHLD)
        end_with(view, (int)info.ssi_signo);
    else if (fds[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        end_with(view, SIGHUP);
    else if (fds[0].revents)
        read_keys(view, terminal);
    return info.ssi_signo == SIGCHLD;
}

static void run(struct view *view, struct terminal *terminal)
{
    const struct feed *const feed = view->feed;
    int64_t stepped_ms = now_ms();

    while (!view->quitting) {
        follow_size(view);
        view_refresh(view);
        frame_draw(view);

        /* A live feed goes on behind a frozen screen; a recording waits. */
        const bool is_due = feed->delay_ns >= 0 && !(feed->seek && view->held_ns);
        const int64_t due_ms = stepped_ms + (feed->delay_ns + NS_PER_MS - 1) / NS_PER_MS;
        const int64_t left_ms = due_ms - now_ms();
        const bool command_ended =
            wait_for_event(view, terminal, is_due ? (int)CLAMP(left_ms, 0, INT32_MAX) : -1);

        const bool is_paused = feed->delay_ns < 0 || (feed->seek && view->held_ns);
        if (!view->quitting && !is_paused && (command_ended || (is_due && now_ms() >= due_ms)))
            time_step_feed(view);
        else if (is_due)
            continue;
        stepped_ms = now_ms();
    }
}

static int take_signals(sigset_t *before)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGWINCH);
    sigaddset(&signals, SIGCONT);
    sigaddset(&signals, SIGQUIT);
    sigprocmask(SIG_BLOCK, &signals, before);
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (sigismember(before, numbers[i]))
            sigaddset(&signals, numbers[i]);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

struct tui_exit tui_run(struct session *session, struct feed *feed,
                        const struct tui_options *options)
{
    sigset_t signals_before;
    struct terminal terminal = {open_input(), take_signals(&signals_before), 0};
    SCREEN *const screen = terminal.input ? newterm(NULL, stdout, terminal.input) : NULL;
    if (!screen)
        return (struct tui_exit){.signal_number = SIGHUP};

    /* Not raw: Ctrl-C and Ctrl-Z stay signals, and curses restores the terminal around a stop. */
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT_MS);
    curs_set(0);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);
    theme_start(options->ascii, options->color);

    struct view view;
    view_start(&view, session, feed, options);
    run(&view, &terminal);
    view_free(&view);
    theme_stop();

    endwin();
    delscreen(screen);
    /* Output to a terminal that has gone is no error to report. */
    fflush(stdout);
    clearerr(stdout);
    close(terminal.signal_fd);
    sigprocmask(SIG_SETMASK, &signals_before, NULL);
    return view.exit;
}
