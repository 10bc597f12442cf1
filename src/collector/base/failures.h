/* Getting word to a launcher or a viewer of whether this process has a segment. */
#pragma once

#include <stdbool.h>

/* Maps the launcher's table now, while its file is within reach. Forked children inherit it. */
void failures_use_launcher(void);

/*
 * Gives a new segment its name, and counts it in the table. Without a launcher, forked children
 * report to this segment's header from now on.
 */
bool failures_publish_segment(int dir_fd, const char *unfinished, const char *name);

/* Counts this process as one that failed with `error`, if there is a table. Keeps errno. */
void failures_report(int error);
