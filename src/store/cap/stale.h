/* Removes the state of samples that a cap does away with. See store/lists.h. */
#pragma once

#include "store/writer.h"

/*
 * Removes the lists and rows that a sample names, except what the samples before and after it, of
 * the same process, name too. No other can, since a row that leaves a list never returns. Either
 * of those may be zero.
 */
void stale_remove(struct writer *writer, int64_t sample, int64_t before, int64_t after);

/* Gives the only sample of one dead process the state of another's too, but no threads. */
void stale_fold(struct writer *writer, int64_t sample, int64_t into);
