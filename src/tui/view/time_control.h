/* Controls which time is on screen: the window's length, freezing, stepping and seeking. */
#pragma once

#include "tui/view/view.h"

/* Moves the window to where the user has asked for it. */
void time_update_window(struct view *view);
/* Whether the path was first seen after the moment shown. */
bool time_precedes_path(const struct view *view, const struct path *path);
/* Whether the display or the timeline is frozen, so that Space would resume. */
bool time_is_frozen(const struct view *view);
/* Freezes the display on the five seconds up to a time, and moves the window at once. */
void time_go_to(struct view *view, int64_t time_ns);
/* Seeks to the end of a recording, and widens the window to all of it. Not for a live feed. */
void time_show_whole_run(struct view *view);
/* Ignores a request that is not about time. */
void time_handle(struct view *view, int request);
