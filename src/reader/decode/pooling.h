/* Lets the reader sum a large process's histograms over its threads. See POOLED_THREADS. */
#pragma once

#include "reader/decode/segment.h"

/* The next poll asks this sink which threads it may pool. */
void pooling_consult(struct segment *segment, const struct sink *sink);
