/* The parser of /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct maps_entry {
    uint64_t start, end, offset;
    uint64_t device, inode; /* as stat gives them */
    char *path;             /* or a name such as "[vdso]", or empty; it lies in the buffer */
    bool is_code, is_deleted;
};

/* The caller sets the first three fields, and closes the file. */
struct maps_reader {
    int fd;
    char *buffer;
    size_t size; /* longer lines are skipped */
    size_t start, end;
};

/* Returns false at the end. The entry's path lasts until the next call. */
bool maps_next(struct maps_reader *reader, struct maps_entry *entry);

/* Removes the mark that the kernel puts after a deleted file's path. Returns whether it had one. */
bool maps_trim_deleted(char *path);
