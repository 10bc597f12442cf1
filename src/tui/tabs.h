/* The line of tabs, one for each screen that can be reached now. */
#pragma once

#include "tui/view/page.h"

extern const struct screen_type *const screens[SCREENS];

void tabs_draw(const struct view *view);
/* The screen whose tab is at a column, or SCREENS. */
enum screen_id tabs_screen_at(const struct view *view, int x);
/* The screen that a hotkey opens, or else the current one. */
enum screen_id tabs_screen_of_key(const struct view *view, int hotkey);
/* The screen of the next tab, wrapping round. `step` is 1, or SCREENS - 1 to go backwards. */
enum screen_id tabs_next_screen(const struct view *view, unsigned step);
