/* Where a process comes from. The watcher chooses processes by this. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct lineage {
    uint64_t launcher;
    pid_t pid, ppid, forked_from; /* as we know them; zero if they are in another namespace */
    int64_t start_boot_ns;        /* in our time namespace */
    bool alive;
};
