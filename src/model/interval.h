/* One step of a process's history: its state at a moment, and the changes since the step before. */
#pragma once

#include "model/sample.h"

struct interval {
    struct snapshot snapshot;
    bytes changes; /* packed, since history is most of the viewer's memory */
};

/* Walks over packed changes. Start with only `interval` set; free `stats` when done. */
struct unpacker {
    const struct interval *interval;
    size_t at;
    bool totals_only; /* leaves out min, max and the histogram, which is much quicker */
    uint32_t thread;
    const struct path *path;
    struct stats stats;
};

void interval_pack(struct interval *interval, uint32_t thread, const struct path *path,
                   const struct stats *stats);
bool interval_unpack(struct unpacker *unpacker);

/* Gives back the room that packing set aside. */
void interval_seal(struct interval *interval);
size_t interval_bytes(const struct interval *interval);
void interval_free(struct interval *interval);
