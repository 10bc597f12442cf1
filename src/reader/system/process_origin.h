/* Who started a segment's process, and when. The watcher chooses processes by this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "segment/layout.h"

struct process_origin {
    uint64_t id, parent_id, launcher; /* of its segment, its parent's, and its launcher */
    /* In our PID namespace; zero if that does not show the process. */
    pid_t pid, ppid, ancestors[SEG_ANCESTORS];
    int64_t start_boot_ns; /* in our time namespace */
    bool alive;
};
