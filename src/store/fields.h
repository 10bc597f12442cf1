/* The values in a recording that are not stored as they are. Encoded text is allocated. */
#pragma once

#include "model/data/update.h"

/*
 * Histograms are most of a recording that has no spans, so they are packed, as text that a view can
 * still unpack: "#", and then two characters for each bucket. The first is the step from the index
 * of the bucket before, and the second is the count, each plus PACKED_ZERO. If a count is too large
 * for a character, the text is what format 1 always has: a JSON object from a duration in
 * nanoseconds to a count. Decoding appends, and fails on nonsense.
 */
enum { PACKED_ZERO = ' ' };
char *histogram_encode(const histogram *buckets);
bool histogram_decode(const char *text, histogram *buckets);

/* Codes with commas between them; null for none. Decoding skips codes that it does not know. */
char *warnings_encode(uint32_t warnings);
uint32_t warnings_decode(const char *text);

/*
 * Where the pairs lie in the text of metadata: for each the bytes of its key and of its value, as
 * in "7+4,0+17", with "!" after one that was cut. Null if there is none, or they are a guess.
 */
char *pairs_encode(const struct metadata *metadata);
/* Null for null text. Pairs that are null or do not fit the text are guessed. */
struct metadata *metadata_decode(const char *text, const char *pairs);

/* A JSON array. */
char *argv_encode(const strings *argv);
strings argv_decode(const char *text);

/*
 * An open task's row must stay the same while the task only grows older. So a figure that grows
 * with the clock is stored as how far it lags behind `elapsed_ns`, the time since the task's begin.
 * A lag is stored as a negative number, -1 for none.
 */
int64_t open_figure_encode(uint64_t figure, int64_t elapsed_ns);
uint64_t open_figure_decode(int64_t stored, int64_t elapsed_ns);
