#include "util/complain.h"

#include <stdio.h>

#include "util/text.h"

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const message = xvprintf(format, arguments);
    va_end(arguments);

    char *const printable = text_printable(message);
    fprintf(stderr, "itt-top: %s\n", printable);
    free(printable);
    free(message);
}
