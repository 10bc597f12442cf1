/* Where a live process has code, from /proc/PID/maps, and reading its memory. */
#pragma once

#include <sys/types.h>

#include "util/vec.h"

/* The executable part of a mapped file, or code that is in no file. */
struct code_map {
    uint64_t start, end;
    uint64_t offset;         /* of `start` in the file */
    uint64_t base, base_end; /* the file's first mapping, or zeros if that is not known */
    uint64_t device, inode;
    char *path; /* "[vdso]" for the kernel's own library, and null for generated code */
    bool is_deleted;
    int64_t seen_ns; /* when it was seen mapped; CLOCK_REALTIME, to compare with file times */
};

typedef VEC(struct code_map) code_maps;

/* Returns `pid`, or another of its threads if the main one has ended and /proc shows no memory. */
pid_t process_live_thread(pid_t pid);

/* By address. Empty if the process is gone, or may not be read. */
code_maps code_maps_read(pid_t pid);
void code_maps_free(code_maps *maps);

/* Returns how many bytes it copied before an unreadable page. If none, errno says why. */
size_t process_memory_read(pid_t pid, uint64_t address, void *into, size_t size);
