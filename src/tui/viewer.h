/*
 * The viewer holds the view and a page for each screen, and rebuilds the current page when it is
 * stale. It needs a curses screen but no terminal, so unit tests drive it directly.
 */
#pragma once

#include "tui/view/page.h"

struct viewer {
    struct view view;
    struct page pages[SCREENS];
    struct page *built_page; /* the one page that has been built; null at first */
    struct rect strip;       /* of findings, above that page */
    bool is_screen_chosen;   /* once set, only the user changes the screen */

    int last_key;
    struct list_cursor search_origin; /* the selection when the search began */
    struct save_request pending_save;
    char save_path[PROMPT_BYTES];
    bool quitting;
    struct tui_exit exit;
};

/* The viewer must not move afterwards, since its pages point into it. */
void viewer_start(struct viewer *viewer, struct session *session, struct feed *feed,
                  const struct tui_options *options);
void viewer_free(struct viewer *viewer);

/* The current page, built afresh if it was stale. */
struct page *viewer_page(struct viewer *viewer);
/* Draws the whole display into stdscr. The caller refreshes the terminal. */
void viewer_draw(struct viewer *viewer);
