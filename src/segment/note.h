/* Publishes short text that changes, such as a thread's name. Neither side ever waits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "segment/layout.h"

/* At most LIMIT_NOTE_BYTES. One writer at a time. */
void seg_note_write(struct seg_note *note, uint64_t tag, const char *text, size_t length);

/* Fails if the note was never written, or is being written. */
bool seg_note_read(const struct seg_note *note, uint64_t *tag, char text[LIMIT_NOTE_BYTES + 1]);
