/* The range that --skip and --duration select, for a report or a recording. */
#pragma once

#include "cli/source.h"

/* Takes moments up to its start. Returns null, or an allocated message if nothing is left. */
char *range_start(struct source *source);

/* Where it ends, if it starts at the newest moment. A negative length has no end. */
int64_t range_end_ns(const struct source *source, int64_t length_ns);
