/* Allocation for the viewer, which has nothing useful to do without memory and so exits. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))

void *xzalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xresize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *xcopy(const void *memory, size_t size) __attribute__((returns_nonnull));
/* Gives null for null. */
char *xstrcopy(const char *text);
char *xprintf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
/* Appends to an allocated string, which may move. */
void xappendf(char **text, const char *format, ...) PRINTF(2, 3);

char *xvprintf(const char *format, va_list arguments) PRINTF(1, 0) __attribute__((returns_nonnull));
_Noreturn void out_of_memory(void);
