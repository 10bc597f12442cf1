/* The Overview screen: a whole recording, with its triggers and the latency of its main tasks. */
#pragma once

#include "tui/view/page.h"

extern const struct screen overview_screen;
