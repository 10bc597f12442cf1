/* Writes the pieces of a text report. No control character in a user's text gets through. */
#pragma once

#include <stdio.h>

#include "util/alloc.h"

enum { TEXTOUT_FIGURE_WIDTH = 9 };

void textout_print(FILE *out, const char *format, ...) PRINTF(2, 3);
/* Frees the text. */
void textout_owned(FILE *out, char *text);
/* At the right of `width` columns, after at least one space. */
void textout_figure(FILE *out, int width, const char *text);
