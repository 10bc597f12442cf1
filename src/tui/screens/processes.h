/* The Processes screen: each process, and all of them together. */
#pragma once

#include "tui/view/page.h"

extern const struct screen processes_screen;
