/* The Flame screen: the tree as an icicle graph, each bar as wide as its share of the time. */
#pragma once

#include "tui/view/page.h"

extern const struct screen flame_screen;
