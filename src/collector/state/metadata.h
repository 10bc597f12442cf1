/* The text of an open task's metadata. What does not fit is cut. */
#pragma once

#include <ittnotify.h>
#include <stdarg.h>

#include "segment/terms.h"

/* Metadata that an open task has gathered. */
struct metadata {
    size_t length;
    size_t own_length; /* what follows came through other domains, and gives way if room is short */
    char text[LIMIT_METADATA_BYTES + 1];
};

/* How much is kept of text that ends at its terminator, or after `count` bytes unless that is 0. */
static inline size_t metadata_length(const char *text, size_t count)
{
    const size_t most = count && count <= LIMIT_METADATA_BYTES ? count : LIMIT_METADATA_BYTES + 1;
    return text_cut(text, strnlen(text, most), LIMIT_METADATA_BYTES);
}

void metadata_add_text(struct metadata *metadata, const char *text, size_t length);

/* Separated by commas, in the C locale, and with enough digits to give each number back. */
void metadata_add_numbers(struct metadata *metadata, __itt_metadata_type type, size_t count,
                          const void *data);

/*
 * Like vprintf, for a format that is not trusted. From the first conversion that is not one of the
 * documented kind, such as %n, the rest is copied as it stands and no more arguments are taken.
 */
void metadata_add_formatted(struct metadata *metadata, const char *format, va_list *arguments);
