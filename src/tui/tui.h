/* The entry point of the full-screen viewer, which shows a session that a feed keeps up to date. */
#pragma once

#include "tui/view/feed.h"

/* Returns an allocated message if the terminal is unusable, and otherwise null. */
char *tui_check_terminal(void);

/* The viewer never blocks. Its caller's event loop draws, polls tui_descriptor and calls
 * tui_take_input. The viewer handles SIGWINCH, SIGCONT and SIGQUIT, and no other signal. */
struct tui;

/* The session must have a moment. Returns null, with errno set, if curses cannot start. */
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
/* Restores the terminal. */
struct tui_exit tui_close(struct tui *tui);
