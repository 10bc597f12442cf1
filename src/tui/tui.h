/* The full-screen viewer. It sees a session, and a feed that keeps the session going. */
#pragma once

#include "tui/exit.h"
#include "tui/view/feed.h"

struct tui_options {
    bool ascii, color;
    bool no_mouse; /* leave the mouse to the terminal, for selecting text */
    const struct filter *filter;
    const struct column *sort;
    const char *by;      /* the metadata key that splits every row at first; or null */
    bool skips_overview; /* the user has named the place in a recording to start at */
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
