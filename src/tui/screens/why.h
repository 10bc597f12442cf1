/* The Why screen: whether a row or a thread ran or waited, and in which tasks and functions. */
#pragma once

#include "tui/view/page.h"

extern const struct screen why_screen;
