/*
 * Prints one value of metadata as text. A value of more than LIMIT_METADATA_BYTES keeps its start
 * and its end, with a hash of the rest between them, so that different values stay different.
 */
#pragma once

#include <stdarg.h>

#include "collector/core/scalar.h"

/* All zeros is empty. */
struct value_text {
    size_t length;
    size_t head_length; /* the bytes kept before the cut; zero until something is cut */
    uint64_t cut_hash;  /* of the bytes that were cut out */
    char bytes[LIMIT_METADATA_BYTES];
};

/* Empties it, which is quicker than zeroing all its bytes. */
static inline void value_text_start(struct value_text *value)
{
    value->length = value->head_length = 0;
}

void value_text_add(struct value_text *value, const char *text, size_t length);

/* Prints the numbers with commas between, in the C locale, and with enough digits to be exact. */
void value_text_add_numbers(struct value_text *value, enum scalar_type type, size_t count,
                            const void *data);

/*
 * Like vprintf, for a format that is not trusted. From the first conversion that is not supported,
 * such as %n, the rest is copied as it stands and no more arguments are taken.
 */
void value_text_add_formatted(struct value_text *value, const char *format, va_list *arguments);

/* Marks the place of what was cut, if anything was. Nothing may be added afterwards. */
void value_text_end(struct value_text *value);
