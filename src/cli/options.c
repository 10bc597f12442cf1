#include "cli/options.h"

#include <stdarg.h>

#include "util/complain.h"

void usage_error(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    complain("%s", message);
    fputs("Try 'itt-top --help'.\n", stderr);
    exit(EXIT_USAGE);
}

void options_free(struct options *options)
{
    conditions_free(&options->conditions);
    vec_free(&options->pids);
    vec_free(&options->filter.domains);
    vec_free(&options->filter.threads);
    vec_free(&options->filter.tasks);
}
