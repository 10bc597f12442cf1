/*
 * Draws the status lines: a header about the processes, a breadcrumb of the scope with the time
 * shown and the number of warnings, and a line for a problem above the key bar.
 */
#pragma once

#include "tui/view/view.h"

/* The lines above every page. */
enum { STATUS_LINE, BREADCRUMB_LINE, TAB_LINE, TOP_LINES };

void status_draw_header(const struct view *view);
void status_draw_breadcrumbs(const struct view *view, const char *filter);

/* Notes when stacks were lost. Call it at each moment, since a problem has no time of its own. */
void status_track_stack_losses(struct view *view);
/* The problem to show on the current screen, or null. The "!" dialog lists them all. */
const struct problem *status_problem(const struct view *view);
void status_draw_problem(const struct view *view, int y);
