/* Finds the process at the other end of a pipe or a socket pair, among a process's relatives. */
#pragma once

#include "reader/system/procfs.h"
#include "reader/system/time_budget.h"

/* All zeros is empty. */
struct pipe_cache {
    struct map ends;
    struct time_budget budget;
};

/* One end: an inode, opened to read (S_IRUSR) or to write (S_IWUSR). */
struct pipe_end {
    uint64_t inode, mode;
    bool is_socket;
};

/*
 * Who has the end open: the busiest such child, or else the parent, the process itself, or a
 * sibling. Zero if that is not known.
 */
pid_t pipe_end_owner(struct pipe_cache *cache, pid_t pid, struct pipe_end end);
