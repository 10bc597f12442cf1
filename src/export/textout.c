#include "export/textout.h"

#include <stdarg.h>

#include "util/text.h"

void textout_print_and_free(FILE *out, char *text)
{
    char *const printable = text_printable(text);
    fputs(printable, out);
    free(printable);
    free(text);
}

void textout_print(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    textout_print_and_free(out, xvprintf(format, arguments));
    va_end(arguments);
}

void textout_remark(FILE *out, const char *text)
{
    if (text[0])
        textout_print(out, "  (%s)", text);
}

void textout_aligned(FILE *out, int width, const char *text)
{
    fprintf(out, "%*s%s", MAX(width - text_width(text), 1), "", text);
}
