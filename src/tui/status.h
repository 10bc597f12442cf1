/* The lines about the whole session: its processes, the time shown, the narrowing and warnings. */
#pragma once

#include "tui/view/page.h"

/* The lines above every page. */
enum { STATUS_LINE, CRUMB_LINE, TAB_LINE, TOP_LINES };

void status_draw(struct page *page);

/* Call it with each new moment: problems do not say when they happened. */
void status_note_losses(struct view *view);
/* The problem that is worth a line of this screen, or null. All of them are listed under "!". */
const struct problem *status_problem(const struct view *view);
void status_draw_problem(const struct view *view, int y);
