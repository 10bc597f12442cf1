/*
 * Adds spans and stacks to samples (stored updates) that are already in the file.
 *
 * The flight recorder and the size cap write each moment's counts at once, with gaps that count its
 * spans as missing. Spans that turn out to be wanted, and to fit, are added later, and the gaps
 * shrink to match. So counts never wait for spans, and the file is correct after every commit.
 *
 * Sampled stacks come in two forms: as sums, which are changes, and as timed samples, which say
 * when each was taken and are the rows of `stack_sample`.
 */
#pragma once

#include "store/write/encoder.h"
#include "store/write/merger.h"

struct backfill {
    owned_updates updates;    /* one for each process, of which only spans and stacks are used */
    int64_t time_ns;          /* the moment that the updates belong to */
    int64_t complete_from_ns; /* no span that ended from then on was left out; zero if unknown */
};

/* Estimates of the space that the data would take in a file. */
int64_t timed_sample_bytes(const struct update *update);
int64_t backfill_bytes(const struct backfill *backfill);
int64_t span_batch_bytes(const struct update *update, const struct span_batch *batch);

/* Writes up to `max_bytes`: the sums of stacks, then timed samples, then the longest spans. */
void backfill_write(const struct backfill *backfill, struct encoder *encoder, int64_t max_bytes);
