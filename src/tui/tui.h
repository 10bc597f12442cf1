/* The full-screen viewer. It sees a session, and a feed that keeps the session going. */
#pragma once

#include "model/query/table.h"

struct save_format {
    const char *name, *extension, *help;
};

struct save_request {
    size_t format; /* an index of the feed's formats */
    const char *path;
    struct scope scope;
    const struct column *sort;
    bool whole_history; /* otherwise `period` */
    struct period period;
};

/* The caller keeps the fields current, in each of the functions. */
struct feed {
    void (*step)(struct feed *feed);                  /* adds the next moment to the session */
    void (*seek)(struct feed *feed, int64_t time_ns); /* null unless this is a replay */
    /* Returns null, or an allocated problem. */
    char *(*save)(struct feed *feed, const struct save_request *request);
    VEC(struct save_format) formats;

    int64_t delay_ns;          /* until the next step; negative if there is none */
    int64_t start_ns;          /* if not zero, the window starts out restarted from here */
    int64_t first_ns, last_ns; /* of a replay */
    const char *dir;           /* where processes are looked for */
    strings problems;          /* what could not be read */

    const char *log_path; /* of a launched command; otherwise null */
    bool command_runs, ask_before_quit;
    int command_status; /* as from wait, once it has ended */
};

struct tui_options {
    bool ascii, color;
    bool no_mouse; /* leave the mouse to the terminal, for selecting text */
    const struct filter *filter;
    const struct column *sort;
};

struct tui_exit {
    int signal_number; /* that ended the viewer, or that the user chose for the command; or zero */
    bool was_asked;    /* it was the user's choice */
};

/* Why the terminal will not do, or null. Allocated. */
char *tui_terminal_problem(void);

/* The viewer never waits. Its caller's loop draws, waits for the descriptor among others, and
 * hands over the input. The viewer takes SIGWINCH, SIGCONT and SIGQUIT, and leaves the other
 * signals to the caller. */
struct tui;

/* The session must have a moment. Returns null, with errno set, if the terminal cannot be had. */
struct tui *tui_open(struct session *session, struct feed *feed, const struct tui_options *options);
/* Readable when tui_take_input has something to do. */
int tui_descriptor(const struct tui *tui);
/* May call the feed's functions. Returns false when the viewer should be closed. */
bool tui_take_input(struct tui *tui);
/* To be called when the session or the feed has changed. */
void tui_note_change(struct tui *tui);
/* Whether the user has paused a replay. A live feed goes on behind a frozen screen. */
bool tui_is_paused(const struct tui *tui);
void tui_draw(struct tui *tui);
/* Gives the terminal back. */
struct tui_exit tui_close(struct tui *tui);

/* The session must have a moment. SIGINT, SIGTERM, SIGHUP and SIGCHLD must be blocked. */
struct tui_exit tui_run(struct session *session, struct feed *feed,
                        const struct tui_options *options);
