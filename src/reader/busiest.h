/* Lists the user's processes that use the most CPU. For root, it lists everyone's. */
#pragma once

#include "model/data/busy_process.h"
#include "util/map.h"

/* All zeros is empty. */
struct busiest {
    busy_processes list; /* the busiest first */
    struct map cpu_ns;   /* the int64_t CPU time of each process at `boot_ns`, by its /proc inode */
    int64_t boot_ns;
};

/* A share covers the time since the last call, or the whole life of a process that is new. */
void busiest_refresh(struct busiest *busiest);
void busiest_free(struct busiest *busiest);
