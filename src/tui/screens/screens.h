/* All the screens. Each is defined in the file of its name, such as tree_screen.c. */
#pragma once

#include "tui/view/page.h"

extern const struct screen_type overview_screen;
extern const struct screen_type processes_screen;
extern const struct screen_type tree_screen;
extern const struct screen_type threads_screen;
extern const struct screen_type domains_screen;
extern const struct screen_type hot_screen;
extern const struct screen_type timeline_screen;
extern const struct screen_type flame_screen;
extern const struct screen_type open_screen;
extern const struct screen_type counters_screen;
extern const struct screen_type output_screen;
extern const struct screen_type locks_screen;
extern const struct screen_type findings_screen;
extern const struct screen_type functions_screen;
extern const struct screen_type welcome_screen;
extern const struct screen_type why_screen;
extern const struct screen_type slowest_screen;
extern const struct screen_type waterfall_screen;
