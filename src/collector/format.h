/* Writing metadata into a note. What does not fit is cut. */
#pragma once

#include <stdarg.h>

#include "collector/record.h"

void note_add_text(struct note *note, const char *text, size_t length);
void note_add_numbers(struct note *note, __itt_metadata_type type, size_t count, const void *data);

/*
 * Like vprintf, for a format that is not trusted. From the first conversion that is not one of the
 * documented kind, such as %n, the rest is copied as it stands and no more arguments are taken.
 */
void note_add_formatted(struct note *note, const char *format, va_list *arguments);
