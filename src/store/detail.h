/*
 * Adds spans and stacks to samples that are already written, with their spans counted as missing.
 * So counts never wait for detail, and the file is true after every commit.
 */
#pragma once

#include "store/encoder.h"
#include "store/merger.h"

struct detail {
    owned_updates updates; /* one for each process, of which only spans and stacks are taken */
    int64_t time_ns;       /* of their moment */
    int64_t whole_from_ns; /* they have every span that ended from then on; zero if never */
};

/* About how much room its spans need in a file. */
int64_t detail_bytes(const struct detail *detail);

/* The same for one batch of spans. */
int64_t detail_batch_bytes(const struct update *update, const struct span_batch *batch);

/* The longest spans are taken first. Those beyond `most_bytes` stay counted as missing. */
void detail_write(const struct detail *detail, struct encoder *encoder, int64_t most_bytes);
