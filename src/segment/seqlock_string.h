/* Publishes short text that changes, such as a thread's name. Neither side ever waits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "segment/layout.h"

/* At most LIMIT_METADATA_BYTES. One writer at a time. */
void seg_seqlock_string_write(struct seg_seqlock_string *string, uint64_t tag, const char *text,
                              size_t length);

/* Pads the text with zeros. Fails if the string was never written, or is being written. */
bool seg_seqlock_string_read(const struct seg_seqlock_string *string, uint64_t *tag,
                             char text[LIMIT_METADATA_BYTES + 1]);
