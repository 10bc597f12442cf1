/* The lines about the whole session: its processes, the time shown, the narrowing and warnings. */
#pragma once

#include "tui/view/page.h"

/* The lines above every page. */
enum { STATUS_LINE, CRUMB_LINE, TAB_LINE, TOP_LINES };

void status_draw(struct page *page);

/* The problem that is worth a line of every screen, or null. All of them are listed under "!". */
const struct problem *status_problem(const struct view *view);
void status_draw_problem(const struct view *view, int y);
