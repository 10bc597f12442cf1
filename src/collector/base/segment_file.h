/*
 * Creates and removes this process's segment file, and tells its launcher, the itt-top that started
 * the program, whether that worked.
 *
 * The file's flock is the sign that the process is alive. It lasts as long as the mapping, even
 * with the descriptor closed, and goes away however the process dies. A PID would not do, because
 * PIDs recur and containers share them.
 *
 * A process that can make no segment says so in a table of failures that it mapped earlier: in its
 * launcher's file, or in the header of the segment that it was forked from.
 */
#pragma once

#include <stdbool.h>

/* On success, shared memory can be allocated. Call it with the setup lock held. */
bool segment_file_create(bool in_standby);

/* Removes the file, unless a launcher or a viewer has yet to read it. The mappings stay valid. */
void segment_file_remove(void);

/* Maps the launcher's table of failures now, while its file is within reach. */
void failures_use_launcher(void);

/* Counts this process as one that failed with `error`, if there is a table. Keeps errno. */
void failures_report(int error);
