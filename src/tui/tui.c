/* Starts and ends curses, and reads keys, mouse events and signals from the terminal. */
#include "tui/tui.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tui/input.h"

/* These are declared here because <term.h> defines hundreds of common words as macros. */
struct term;
int setupterm(const char *name, int fd, int *error);
struct term *set_curterm(struct term *description);
int del_curterm(struct term *description);

enum { MAX_EMPTY_READS = 64, MAX_KEYS_AT_ONCE = 256, MAX_MOUSE_EVENTS = 16 };

struct tui {
    FILE *input;
    SCREEN *screen;
    int signal_fd;
    int epoll_fd; /* watches `input` and `signal_fd` */
    sigset_t saved_signal_mask;
    int empty_reads; /* consecutive reads of no key from a terminal that seems closed */
    struct viewer viewer;
};

enum { ESCAPE_WAIT_MS = 25, SEQUENCE_WAIT_MS = 250, MAX_SEQUENCE_BYTES = 4096 };

/* TERM often names another terminal than the one in use, above all over ssh. These are the
 * sequences of xterm, PuTTY, screen, rxvt and the Linux console, none of which conflict. */
/* clang-format off */
static const struct {
    int key;
    const char *after_escape[4];
} known_sequences[] = {
    {KEY_UP, {"[A", "OA"}}, {KEY_DOWN, {"[B", "OB"}},
    {KEY_RIGHT, {"[C", "OC"}}, {KEY_LEFT, {"[D", "OD"}},
    {KEY_HOME, {"[H", "OH", "[1~", "[7~"}}, {KEY_END, {"[F", "OF", "[4~", "[8~"}},
    {KEY_PPAGE, {"[5~"}}, {KEY_NPAGE, {"[6~"}},
    {KEY_BTAB, {"[Z", "\t"}}, {KEY_ENTER, {"OM"}},
    {KEY_F(1), {"OP", "[11~", "[[A"}}, {KEY_F(2), {"OQ", "[12~", "[[B"}},
    {KEY_F(3), {"OR", "[13~", "[[C"}},
    {KEY_F(4), {"OS", "[14~", "[[D"}}, {KEY_F(5), {"[15~", "[[E"}},
    {KEY_F(6), {"[17~"}}, {KEY_F(10), {"[21~"}}};
/* clang-format on */

static void keyboard_start(void)
{
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT_MS);
    for (size_t i = 0; i < LENGTH(known_sequences); i++) {
        const char *const *const tails = known_sequences[i].after_escape;
        for (size_t j = 0; j < LENGTH(known_sequences[i].after_escape) && tails[j]; j++) {
            char sequence[8];
            snprintf(sequence, sizeof sequence, "\033%s", tails[j]);
            define_key(sequence, known_sequences[i].key);
        }
    }
}

/* Returns -1 if no key comes in time. */
static int next_key(int wait_ms)
{
    wint_t key;
    timeout(wait_ms);
    const int kind = get_wch(&key);
    return kind == ERR ? -1 : kind == KEY_CODE_YES ? SPECIAL((int)key) : (int)key;
}

/* Skips what follows ESC [ or ESC O, which is parameters and then one final character. */
static void skip_control_sequence(bool has_bracket)
{
    enum { MOUSE_BYTES = 3 };
    int key = next_key(SEQUENCE_WAIT_MS);
    /* The Linux console's function keys and X10 mouse reports have bytes after the final one. */
    const int extra = !has_bracket ? 0 : key == '[' ? 1 : key == 'M' ? MOUSE_BYTES : 0;
    /* rxvt ends its shifted keys with $. */
    for (int i = 0; key >= ' ' && key < '@' && key != '$' && i < MAX_SEQUENCE_BYTES; i++)
        key = next_key(SEQUENCE_WAIT_MS);
    for (int i = 0; i < extra; i++)
        getch();
}

/* Skips a control string, such as a terminal's reply to a query. It ends with BEL or ESC \. */
static void skip_string(void)
{
    int key = ' ';
    for (int i = 0; key >= ' ' && i < MAX_SEQUENCE_BYTES; i++)
        key = next_key(SEQUENCE_WAIT_MS);
    if (key == KEY_ESCAPE)
        next_key(SEQUENCE_WAIT_MS);
}

/* Curses returned a bare ESC, so it knows no key with this sequence. It has already waited for the
 * next byte. Returns the Esc key, or 0 after skipping an unknown sequence. */
static int read_after_escape(void)
{
    const int next = next_key(0);
    if (next == '[' || next == 'O') {
        skip_control_sequence(next == '[');
    } else if (next == ']' || next == 'P' || next == '_' || next == '^') {
        skip_string();
    } else if (next < ' ' || next >= SPECIAL(0)) {
        /* It was the Esc key, and perhaps another key close behind. */
        if (next >= 0)
            ungetch(next >= SPECIAL(0) ? next - SPECIAL(0) : next);
        return KEY_ESCAPE;
    }
    return 0;
}

/* Returns false if no key is waiting. A sequence that stands for no key is read whole, as key 0. */
static bool keyboard_read(int *key)
{
    *key = next_key(0);
    if (*key == KEY_ESCAPE)
        *key = read_after_escape();
    return *key >= 0;
}

static FILE *open_input(void)
{
    return isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
}

char *tui_check_terminal(void)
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

/* The size is read before each drawing, since it may have changed while we were suspended. */
static void resize_to_terminal(struct view *view)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        clearok(curscr, TRUE);
        view->is_stale = true;
    }
}

static void quit_with_signal(struct viewer *viewer, int signal_number)
{
    viewer->exit = (struct tui_exit){.signal_number = signal_number};
    viewer->quitting = true;
}

/* Curses reports events that arrive together, such as the press and release of a tap, as one key,
 * and hands them over newest first. */
static void read_mouse(struct viewer *viewer)
{
    MEVENT events[MAX_MOUSE_EVENTS];
    size_t count = 0;
    while (count < LENGTH(events) && getmouse(&events[count]) == OK)
        count++;
    while (count > 0 && !viewer->quitting)
        input_mouse(viewer, &events[--count]);
}

static void read_keys(struct tui *tui)
{
    struct viewer *const viewer = &tui->viewer;
    int count = 0;
    for (int key; !viewer->quitting && count < MAX_KEYS_AT_ONCE && keyboard_read(&key); count++) {
        if (key == SPECIAL(KEY_RESIZE))
            viewer->view.is_stale = true;
        else if (key == SPECIAL(KEY_MOUSE))
            read_mouse(viewer);
        else if (key)
            input_key(viewer, key);
        /* The next key may depend on what this one put on screen. */
        if (!viewer->quitting && viewer->view.is_stale)
            tui_draw(tui);
    }
    /* A terminal that is always readable but never yields a key has been closed. */
    int waiting = 0;
    const bool is_gone =
        ioctl(fileno(tui->input), FIONREAD, &waiting) != 0 || !isatty(STDOUT_FILENO);
    tui->empty_reads = count || !is_gone ? 0 : tui->empty_reads + 1;
    if (tui->empty_reads > MAX_EMPTY_READS)
        quit_with_signal(viewer, SIGHUP);
}

bool tui_take_input(struct tui *tui)
{
    struct viewer *const viewer = &tui->viewer;
    struct pollfd input = {fileno(tui->input), POLLIN, 0};
    struct signalfd_siginfo info;

    while (read(tui->signal_fd, &info, sizeof info) == sizeof info) {
        /* After a stop, curses would switch the keypad back on only as it reads the first key,
         * which is too late for that key. */
        if (info.ssi_signo == SIGCONT)
            keypad(stdscr, TRUE);
        else if (info.ssi_signo == SIGQUIT)
            quit_with_signal(viewer, SIGQUIT);
    }
    poll(&input, 1, 0);
    if (input.revents & (POLLHUP | POLLERR | POLLNVAL))
        quit_with_signal(viewer, SIGHUP);
    else if (input.revents)
        read_keys(tui);
    return !viewer->quitting;
}

int tui_descriptor(const struct tui *tui)
{
    return tui->epoll_fd;
}

void tui_note_change(struct tui *tui)
{
    /* The stale page is rebuilt before it is read again, so its unused paths can be freed. */
    tui->viewer.view.is_stale = true;
    catalog_collect(&tui->viewer.view.session->catalog);
}

bool tui_is_paused(const struct tui *tui)
{
    return tui->viewer.view.feed->seek && tui->viewer.view.frozen_ns;
}

void tui_draw(struct tui *tui)
{
    resize_to_terminal(&tui->viewer.view);
    viewer_draw(&tui->viewer);
    refresh();
}

static bool add_descriptor(int epoll_fd, int fd)
{
    return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static void release(struct tui *tui)
{
    close(tui->epoll_fd);
    close(tui->signal_fd);
    if (tui->input && tui->input != stdin)
        fclose(tui->input);
    sigprocmask(SIG_SETMASK, &tui->saved_signal_mask, NULL);
    free(tui);
}

struct tui *tui_open(struct session *session, struct feed *feed, const struct tui_options *options)
{
    struct tui *const tui = xzalloc(1, sizeof *tui);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGWINCH);
    sigaddset(&signals, SIGCONT);
    sigaddset(&signals, SIGQUIT);
    sigprocmask(SIG_BLOCK, &signals, &tui->saved_signal_mask);
    tui->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    tui->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    tui->input = open_input();
    if (tui->input && add_descriptor(tui->epoll_fd, tui->signal_fd) &&
        add_descriptor(tui->epoll_fd, fileno(tui->input)))
        tui->screen = newterm(NULL, stdout, tui->input);
    if (!tui->screen) {
        release(tui);
        return NULL;
    }

    /* Unlike raw(), cbreak() leaves Ctrl-C and Ctrl-Z as signals. Curses handles the stop. */
    cbreak();
    noecho();
    nonl();
    keyboard_start();
    curs_set(0);
    if (!options->no_mouse)
        mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);
    theme_start(options->ascii, options->color);
    viewer_start(&tui->viewer, session, feed, options);
    return tui;
}

struct tui_exit tui_close(struct tui *tui)
{
    const struct tui_exit exit = tui->viewer.exit;
    viewer_free(&tui->viewer);
    endwin();
    delscreen(tui->screen);
    /* Output to a terminal that has gone is no error to report. */
    fflush(stdout);
    clearerr(stdout);
    release(tui);
    return exit;
}
