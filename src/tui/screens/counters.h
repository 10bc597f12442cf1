/* The Counters screen: each counter's latest value, and its history. */
#pragma once

#include "tui/view/page.h"

extern const struct screen counters_screen;
