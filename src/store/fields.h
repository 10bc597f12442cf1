/* The fields of a recording that hold more than one value. Encoded text is allocated. */
#pragma once

#include "model/data/update.h"

extern const char *const number_type_names[NUMBER_REAL + 1];

/* A JSON object from a duration in nanoseconds to a count. Decoding appends, and fails on nonsense.
 */
char *histogram_encode(const histogram *buckets);
bool histogram_decode(const char *text, histogram *buckets);

/* Codes between commas; null for none. Codes that are not known are passed over. */
char *warnings_encode(uint32_t warnings);
uint32_t warnings_decode(const char *text);

/* A JSON array. */
char *argv_encode(const strings *argv);
strings argv_decode(const char *text);
