#include "util/alloc.h"

#include <stdio.h>
#include <string.h>

void out_of_memory(void)
{
    fputs("itt-top: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static void *or_exit(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *xzalloc(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

void *xresize(void *memory, size_t count, size_t size)
{
    return or_exit(reallocarray(memory, count ? count : 1, size));
}

void *xcopy(const void *memory, size_t size)
{
    void *const copy = xresize(NULL, size, 1);
    return size ? memcpy(copy, memory, size) : copy;
}

char *xstrcopy(const char *text)
{
    return text ? or_exit(strdup(text)) : NULL;
}

char *xvprintf(const char *format, va_list arguments)
{
    char *text;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = xvprintf(format, arguments);
    va_end(arguments);
    return text;
}

void xappendf(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const more = xvprintf(format, arguments);
    va_end(arguments);
    const size_t length = strlen(*text), more_size = strlen(more) + 1;
    *text = xresize(*text, length + more_size, 1);
    memcpy(*text + length, more, more_size);
    free(more);
}
