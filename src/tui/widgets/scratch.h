/*
 * Temporary memory, which lasts until the display has next been drawn. Screens format many short
 * strings for each drawing, and this spares them from freeing each. Whatever must last longer, such
 * as a message or the data of a list, must be copied or allocated as usual.
 */
#pragma once

#include "util/alloc.h"

/* Takes over an allocated string, which may be null, and returns it. */
const char *scratch_own(char *text);
const char *scratch_printf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
void *scratch_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* Frees all of it. */
void scratch_clear(void);
