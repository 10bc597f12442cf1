/* Where a process comes from. The watcher chooses processes by this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "segment/header.h"

struct lineage {
    uint64_t id, parent_id, launcher; /* as in struct seg_identity */
    /* As we know them; zero if they are in another namespace. */
    pid_t pid, ppid, ancestors[SEG_ANCESTORS];
    int64_t start_boot_ns; /* in our time namespace */
    bool alive;
};
