/*
 * Encodes and decodes the columns whose stored form differs from the value in memory. Each function
 * that returns text allocates it.
 */
#pragma once

#include "store/format/sql_value.h"

/*
 * Histograms are most of a recording that has no spans, so they are packed, but as text that an SQL
 * view can still unpack: "#", and then two characters for each bucket. These are the distance from
 * the previous bucket's index and the count, each plus PACKED_ZERO.
 *
 * The text is instead a JSON object, from duration in nanoseconds to count, if a count is too large
 * for a character or the file has format 1. Decoding appends buckets, and fails on malformed text.
 */
enum { PACKED_ZERO = ' ' };
char *histogram_encode(const histogram *buckets);
bool histogram_decode(const char *text, histogram *buckets);

/* Warning codes separated by commas, or null for none. Decoding skips unknown codes. */
char *warnings_encode(uint32_t warnings);
uint32_t warnings_decode(const char *text);

/*
 * The column `metadata_pairs`: the byte lengths of each key and value in the metadata's text, as in
 * "7+4,0+17", with "!" after a truncated pair. Null if the pairs are not known for certain.
 */
char *pairs_encode(const struct metadata *metadata);
/* Returns null for SQL NULL. Without `pairs` that match the text, guesses where each pair ends. */
struct metadata *metadata_decode(struct sql_value text, struct sql_value pairs);

/* The arguments of a process are stored as a JSON array. */
char *argv_encode(const strings *argv);
strings argv_decode(const char *text);

/*
 * An open task's row must not change while the task only grows older, or it would be stored again
 * at every moment. So its age, and any measure that grows with the clock, is stored as a negative
 * number, figure - elapsed_ns - 1, where `elapsed_ns` is the time since the task began.
 */
int64_t open_figure_encode(uint64_t figure, int64_t elapsed_ns);
uint64_t open_figure_decode(int64_t stored, int64_t elapsed_ns);
