/*
 * Text from a target. It is repaired to UTF-8 where it enters the viewer, and made printable where
 * it leaves for a terminal. Results are allocated unless they are const.
 */
#pragma once

#include <stddef.h>
#include <wchar.h>

#include "util/vec.h"

/* Stops at a zero byte. An invalid byte becomes \xNN, so different names stay different. */
char *text_repair(const char *text, size_t length);

/* Spells out whatever could move the cursor or reorder a line, as \n, \x1b or \u202e. */
char *text_printable(const char *text);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether `part` is in the text, in either case, in any script. */
bool text_contains(const char *text, const char *part);

/* Returns the next character of UTF-8 text, and moves past it. */
wchar_t text_next(const char **text);
/* Appends a character as UTF-8. */
void text_append_character(bytes *text, uint32_t character);

/* In terminal columns, for printable text. */
int text_char_width(wchar_t character);
int text_width(const char *text);

/* Fits printable text into `width`, dropping parameters and scopes of a C++ name before its end. */
char *text_shorten(const char *text, int width, const char *ellipsis);

/* Fits printable text into `width` by dropping its middle. */
char *text_elide(const char *text, int width, const char *ellipsis);

/* Shortens with `fit`. If one of `others` would then look the same, keeps the part that differs. */
typedef char *text_fitter(const char *text, int width, const char *ellipsis);
char *text_fit_distinct(const char *text, const strings *others, int width, const char *ellipsis,
                        text_fitter *fit);

/*
 * Reduces each text to the words that tell it from the others, and adds more words that vary while
 * they fit `width`. A text that no word tells apart stays whole.
 */
strings text_differences(const char *const *texts, size_t count, int width, const char *ellipsis);

/* Where the longest prefix that fits `width` ends. */
const char *text_after_width(const char *text, int width);

/* Quotes a word for a POSIX shell, if it needs it. */
char *text_shell_quote(const char *word);
