/* The Waterfall screen: one slow instance, with each of its parts beside its usual time. */
#pragma once

#include "tui/view/page.h"

extern const struct screen waterfall_screen;
