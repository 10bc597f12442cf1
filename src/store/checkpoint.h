/*
 * Checkpoints: the sums of every process's whole life up to a moment, stored now and then. With
 * them a reader starts anywhere in a large recording, and still knows all that came before.
 */
#pragma once

#include "store/changes.h"

/* One process up to some moment. */
struct life {
    int64_t sample; /* its last by then */
    struct sums sums;
    size_t folded_sums; /* how many were left when its exited threads were last folded */
};

/* Fills an empty map with a struct life for the id of each process, as of a moment. */
void lives_read(struct map *lives, struct input *input, int64_t moment);
void lives_free(struct map *lives);

/* All zeros is a start. */
struct checkpoints {
    int64_t unsummed_rows; /* written since the last checkpoint, roughly */
    int64_t last_rows;     /* the size of that checkpoint */
    int64_t due_ns;        /* when to try again */
};

bool checkpoint_is_due(const struct checkpoints *checkpoints, int64_t now_ns);
/* Writes the next one, unless it would take more than `most_bytes`. */
void checkpoint_write(struct checkpoints *checkpoints, struct writer *writer, int64_t now_ns,
                      int64_t most_bytes);
