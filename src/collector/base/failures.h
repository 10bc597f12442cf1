/* Getting word to a launcher or a viewer when this process can have no segment. */
#pragma once

/* Maps the launcher's table now, while its file is within reach. Forked children inherit it. */
void failures_use_launcher(void);

/* Without a launcher, has forked children report to the header of this process's new segment. */
void failures_use_segment(int dir_fd, const char *name);

/* Counts this process as one that failed with `error`, if there is a table. Keeps errno. */
void failures_report(int error);
