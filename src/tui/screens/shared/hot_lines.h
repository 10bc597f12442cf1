/* Draws the source lines at which a sampled function spent its time. */
#pragma once

#include "model/query/calls.h"
#include "tui/widgets/pen.h"

/* Draws the busiest lines first, with their text if the file is there. Returns how many it drew. */
int hot_lines_draw(struct rect rect, const struct call *call);
