/* Where a report goes: standard output, a file that is replaced atomically, or one appended to. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *file;
    char *path;       /* null for standard output */
    char *temporary;  /* null unless it is to be renamed to `path` */
    bool had_content; /* it is being appended to */
};

/* Expands %h, %p, %q{VAR} and %%; a usage error if it cannot. Gives null for null or "-". */
char *output_expand(const char *pattern);

/* These return null, or an allocated message that names the file. */
char *output_open(struct output *output, const char *path, bool append);
char *output_flush(const struct output *output);
/* Without `keep`, a file that was to be replaced stays as it was. */
char *output_close(struct output *output, bool keep);

/* Complains of a problem, if there is one, and frees it. Returns the exit status for it. */
int output_status(char *problem);
