/* The Slowest screen: the slow instances that the collector kept of one row. */
#pragma once

#include "tui/view/page.h"

extern const struct screen slowest_screen;
