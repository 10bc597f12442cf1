/* The Timeline screen: what it shows, and how keys move it. */
#pragma once

#include "tui/view/page.h"

extern const struct screen timeline_screen;
