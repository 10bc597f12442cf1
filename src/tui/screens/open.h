/* The Open screen: every task that is running now, the oldest first. */
#pragma once

#include "tui/view/page.h"

extern const struct screen open_screen;
