/* Draws the whole display: the status lines, the tabs, the page, the key bar and any dialog. */
#pragma once

#include "tui/viewer.h"

/* Draws into stdscr. The caller refreshes the terminal. */
void viewer_draw(struct viewer *viewer);
