/* Where a report goes: standard output, a file that is replaced atomically, or one appended to. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output_file {
    FILE *file;
    char *path;       /* Null for standard output. */
    char *temporary;  /* If not null, this file is renamed to `path` on closing. */
    bool had_content; /* The file is appended to, and was not empty. */
};

/* Expands %h, %p, %q{VAR} and %%, or exits with a usage error. Returns null for null or "-". */
char *output_expand(const char *pattern);

/* These three return null, or an allocated error message that names the file. */
char *output_open(struct output_file *output, const char *path, bool append);
char *output_flush(const struct output_file *output);
/* Without `keep`, a file that was to be replaced stays as it was. */
char *output_close(struct output_file *output, bool keep);

/* Prints and frees an error message, unless it is null. Returns the matching exit status. */
int print_error(char *error);
