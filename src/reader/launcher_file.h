/*
 * A launcher's claim on the segments of its descendants: a locked file in their directory. While it
 * is locked they leave their segments for us to read, and those that get none say so in it.
 */
#pragma once

#include <stdbool.h>

#include "segment/failures.h"

struct claim {
    uint64_t id;
    int fd;
    char *path; /* null unless the file exists */
};

/* Returns false, with errno set, on failure. Release and close it either way. */
bool claim_make(struct claim *claim, const char *dir);
void claim_read_failures(const struct claim *claim, struct seg_failures *failures);
/* Whether a segment is a descendant's, even if we cannot read its layout. */
bool claim_is_named_in(const struct claim *claim, int dir_fd, const char *name);
/* Descendants that still live go back to removing their own segments. */
void claim_release(struct claim *claim);
void claim_close(struct claim *claim);
