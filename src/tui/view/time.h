/* Which moments are on screen: the window, freezing, stepping, and playing a recording. */
#pragma once

#include "tui/view/view.h"

/* Moves the window to where the user has asked for it. */
void time_set_window(struct view *view);
/* Tells the session which spans are being looked at, so that it lets others go first. */
void time_protect_spans(const struct view *view);
/* Widens two times to the moments around them. */
struct period time_enclose(const struct view *view, struct period times);
/* Whether the path was first seen after the moment shown. */
bool time_is_before(const struct view *view, const struct path *path);
/* Whether Space would let time go on, rather than stop it. */
bool time_is_held(const struct view *view);
/* Holds the screen on the last seconds up to a time. The window has moved when it returns. */
void time_go_to(struct view *view, int64_t time_ns);
/* These two are for a replay. */
void time_show_whole_run(struct view *view);
void time_play_from_start(struct view *view);
/* Ignores a request that is not about time. */
void time_act(struct view *view, int request);
