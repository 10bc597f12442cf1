/* Where a live process has code, from /proc/PID/maps, and what its memory holds. */
#pragma once

#include <sys/types.h>

#include "util/vec.h"

/* A file with code in it, from its first page to its last; or code that is in no file. */
struct code_map {
    uint64_t start, end;
    uint64_t code_start, code_end; /* the part that can be run */
    uint64_t first_end;            /* where the first of its mappings ends */
    uint64_t device, inode;
    char *path; /* "[vdso]" for the kernel's own library, and null for generated code */
    bool is_deleted;
};

typedef VEC(struct code_map) code_maps;

/* By address. Empty if the process is gone, or may not be read. */
code_maps maps_read(pid_t pid);
void maps_free(code_maps *maps);

/* Copies up to the first page that cannot be read, and gives the size. Sets errno if that is 0. */
size_t maps_copy(pid_t pid, uint64_t address, void *into, size_t size);
