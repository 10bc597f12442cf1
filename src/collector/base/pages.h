/* Mapping the pages of the segment's file, with no descriptor and no risk of a SIGBUS. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes the file system allocate these unused pages. Fails with ENOSPC. */
bool pages_reserve(char *base, size_t size);

/* Maps and reserves the `size` bytes of the file that follow a mapping which ends at `end`. */
char *pages_map_after(char *end, size_t size);
