/* The range of a source that --at, --skip and --duration select. */
#pragma once

#include "cli/sources/source.h"

/* Whether --at, --skip, or the recording itself, says where to start; and that time. */
bool range_has_start(const struct source *source);
int64_t range_start_ns(const struct source *source);

/* Takes moments up to its start. Returns null, or an allocated message if nothing is left. */
char *range_skip(struct source *source);

/* Where it ends, if it starts at the newest moment. A negative length has no end. */
int64_t range_end_ns(const struct source *source, int64_t length_ns);
