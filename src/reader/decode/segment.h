/* Reads one process's segment, and gives what has changed since the last time as an update. */
#pragma once

#include <sys/types.h>

#include "model/data/update.h"

struct segment;

/* How a process came to be, for choosing which to watch. */
struct lineage {
    uint64_t launcher;
    pid_t pid, ppid, forked_from; /* as we know them; zero if they are in another namespace */
    int64_t start_boot_ns;
    bool alive;
};

/* Takes the descriptor. On failure returns null, and an allocated reason. */
struct segment *segment_open(int fd, struct catalog *catalog, char **problem);
void segment_close(struct segment *segment);

const struct lineage *segment_lineage(const struct segment *segment);

/*
 * Fills an empty update, with at most `span_budget` spans, the slowest first. The update that says
 * that the process has ended, or that the segment is damaged, is the last.
 */
void segment_poll(struct segment *segment, int64_t time_ns, size_t span_budget,
                  struct update *update);

/* What was found wrong, or null. */
const char *segment_damage(const struct segment *segment);
