/*
 * Seeks to a moment of a recording without playing what precedes it. A checkpoint stores each
 * process's totals up to some moment. The last one is summed with the changes after it.
 */
#pragma once

#include "store/read/change_sums.h"
#include "store/read/decoder.h"

/* The totals of one process up to some moment. */
struct seek_process {
    int64_t process, sample;    /* the ids of its row, and of its last sample by then */
    struct map sums;            /* struct change_sum, with paths as row ids */
    size_t count_after_pruning; /* the size of `sums` then; for write/checkpoint.c */
};

struct seek_sums {
    struct database *input;
    /* If set, called when a process's sums have grown. It may remove the process from the map. */
    void (*visit)(void *context, struct seek_process *process, bool has_ended);
    void *context;
    struct map processes; /* the result: struct seek_process, by the id of the process's row */
};

void seek_sum_up_to(struct seek_sums *sums, int64_t moment);

/*
 * Returns a map with a struct update for each process: its state at the moment, its totals so far
 * and a few of its slow instances. All spans count as missing. The caller frees each, and the map.
 */
struct map seek_read(struct decoder *decoder, int64_t moment, int64_t *last_sample);
