/* The parser of /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct maps_entry {
    uint64_t start, end, offset;
    uint64_t device, inode; /* as stat gives them */
    char *path;             /* or a name such as "[vdso]", or empty; it lies in `line` */
    bool is_code, is_deleted;
    char *line;
    size_t line_size;
};

/* Start with a zeroed entry, and call this until it returns false, which also frees the line. */
bool maps_next(FILE *file, struct maps_entry *entry);

/* Removes the mark that the kernel puts after a deleted file's path. Returns whether it had one. */
bool maps_trim_deleted(char *path);
