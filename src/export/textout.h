/* Helpers for the text formats. They escape the control characters in users' text. */
#pragma once

#include <stdio.h>

#include "util/alloc.h"

enum { TEXTOUT_FIGURE_WIDTH = 9 };

void textout_print(FILE *out, const char *format, ...) PRINTF(2, 3);
/* Like textout_print, and then ends the line. */
#define textout_line(out, ...) (textout_print(out, __VA_ARGS__), fputc('\n', out))
/* Writes allocated text, and then frees it. */
void textout_print_and_free(FILE *out, char *text);
/* Writes the text in parentheses after two spaces, unless it is empty. */
void textout_remark(FILE *out, const char *text);
/* Writes the text right-aligned in `width` columns, after at least one space. */
void textout_aligned(FILE *out, int width, const char *text);
#define textout_figure(out, figure) textout_aligned(out, TEXTOUT_FIGURE_WIDTH, (figure).text)
