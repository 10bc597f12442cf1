/* The line of tabs, one for each screen that can be reached now. */
#pragma once

#include "tui/viewer.h"

void tabs_draw(const struct viewer *viewer);
/* The screen whose tab is at a column, or SCREENS. */
enum screen_id tabs_screen_at(const struct viewer *viewer, int x);
