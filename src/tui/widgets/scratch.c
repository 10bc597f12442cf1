#include "tui/widgets/scratch.h"

#include "util/vec.h"

static strings blocks;

const char *scratch_own(char *text)
{
    return *vec_push(&blocks, text);
}

const char *scratch_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = xvprintf(format, arguments);
    va_end(arguments);
    return scratch_own(text);
}

void *scratch_alloc(size_t count, size_t size)
{
    return *vec_push(&blocks, xzalloc(count, size));
}

void scratch_clear(void)
{
    strings_free(&blocks);
}
