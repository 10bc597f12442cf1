/* Lets the oldest spans of a recording go, and counts them as missing. */
#pragma once

#include "store/detail.h"

/* The first sample that has spans, or zero. */
int64_t spans_first_sample(struct writer *writer, struct detail_ledger *ledger);

/* About how much of the file they take. */
int64_t spans_held_bytes(struct writer *writer, const struct detail_ledger *ledger);

/* Those of the first sample that has any, until so much is spare. False if there were none. */
bool spans_let_go(struct writer *writer, struct detail_ledger *ledger, int64_t spare_bytes);
