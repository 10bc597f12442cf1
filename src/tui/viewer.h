/* The view together with a page for each screen, and what is left to do when the user quits. */
#pragma once

#include "tui/exit.h"
#include "tui/view/page.h"

struct viewer {
    struct view view;
    struct page pages[SCREENS];
    struct page *built;    /* the one page that has been built; null at first */
    bool is_screen_chosen; /* from then on, only the user changes it */

    int last_key;
    struct cursor search_origin;
    struct save_request saving;
    char save_path[TYPED_BYTES];
    bool quitting;
    struct tui_exit exit;
};

/* It must stay at this address. */
void viewer_start(struct viewer *viewer, struct session *session, struct feed *feed,
                  const struct filter *filter, const struct column *sort);
void viewer_free(struct viewer *viewer);

bool viewer_is_stale(const struct viewer *viewer);
/* The current page, built afresh if it was stale. */
struct page *viewer_page(struct viewer *viewer);
bool viewer_has_tab(const struct viewer *viewer, enum screen_id screen);
