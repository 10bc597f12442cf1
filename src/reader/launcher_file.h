/*
 * The file that itt-top keeps locked beside the segments while it runs a command. The command's
 * processes learn its id from their environment. While it is locked, they leave their segments for
 * us to read and remove. It holds a table in which they count the segments that they made, and
 * report those that they could not make.
 */
#pragma once

#include <stdbool.h>

#include "segment/failures.h"

struct launcher_file {
    uint64_t id;
    int fd;
    char *path; /* null once it is released */
};

/* Returns false, with errno set, on failure. Release and close it either way. */
bool launcher_file_create(struct launcher_file *file, const char *dir);
void launcher_file_read_failures(const struct launcher_file *file, struct seg_failures *failures);
/* Whether a segment is a descendant's, even if we cannot read its layout. */
bool launcher_file_is_named_in(const struct launcher_file *file, int dir_fd, const char *name);
/* Removes and unlocks the file, so that living descendants remove their own segments again. */
void launcher_file_release(struct launcher_file *file);
void launcher_file_close(struct launcher_file *file);
