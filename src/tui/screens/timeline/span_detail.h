/* The timeline's detail pane: what is under the cursor. */
#pragma once

#include "tui/screens/shared/lanes.h"

void span_detail_draw(const struct lanes *lanes, const struct view *view, struct rect rect);
