/* What shows in place of a screen while there is no process. */
#pragma once

#include "tui/view/view.h"

void welcome_draw(const struct view *view, struct rect rect);
