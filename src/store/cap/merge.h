/* Merges a moment of a recording into the next, in place, and loses no count. */
#pragma once

#include "store/cap/crowd.h"
#include "store/checkpoint.h"

struct merging {
    struct writer *writer;
    struct checkpoints *checkpoints;
    struct crowd crowd;
    bool is_harsh; /* room is so short that fewer slow instances and processes are told apart */
};

/* The two moments and the one before them, each by its id and by its last sample. */
struct moment_pair {
    int64_t before, earlier, later;
    int64_t before_sample, earlier_sample, later_sample;
};

/* Neither may have spans. */
void merge_moment(struct merging *merging, const struct moment_pair *pair);
