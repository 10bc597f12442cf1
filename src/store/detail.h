/*
 * Adds spans and stacks to samples that are already written, with their spans counted as missing.
 * So counts never wait for detail, and the file is true after every commit.
 */
#pragma once

#include "store/encoder.h"
#include "store/merger.h"

struct detail {
    owned_updates updates; /* only their spans, and their changes of stacks, are taken */
    int64_t time_ns;       /* of their moment */
    int64_t whole_from_ns; /* they have every span that ended from then on; zero if never */
};

/* About how much room its spans need in a file. */
int64_t detail_bytes(const struct detail *detail);

/* What has been added so far. All zeros is nothing. */
struct detail_ledger {
    int64_t first_sample; /* no earlier one has spans */
    int64_t last_sample;  /* spans must lie in the order of their samples */
    int64_t count, bytes;
};

/* The longest spans are taken first. Those beyond `most_bytes` stay counted as missing. */
void detail_write(const struct detail *detail, struct encoder *encoder, int64_t most_bytes,
                  struct detail_ledger *ledger);
