/*
 * The names of code that a process has generated at run time. They come from ITT's JIT interface,
 * or from the /tmp/perf-PID.map that runtimes write for perf. Neither is trusted, so their memory
 * is limited.
 */
#pragma once

#include <sys/types.h>

#include "util/map.h"
#include "util/vec.h"

struct generated_function {
    uint64_t address, size;
    char *name;
    int64_t since_ns; /* zero if that is not known */
};

/* The named functions of one process. It is empty when all zeros. */
struct generated_code {
    VEC(struct generated_function) code; /* oldest first */
    struct map blocks;                   /* indexes into `code`, for each 64 KiB of addresses */
    size_t bytes;                        /* the memory that all this takes */
    bool is_full;          /* `bytes` reached its limit, so further names are ignored */
    bool has_lost_names;   /* some of the collector's announcements were lost */
    off_t map_offset;      /* how much of the perf map has been read */
    uint64_t map_checksum; /* of that part, to notice when the file is written anew */
};

/* Copies the name. */
void generated_add(struct generated_code *generated, uint64_t address, uint64_t size,
                   const char *name, int64_t since_ns);

/* Adds what is new in /tmp/perf-PID.map. `inner_pid` is the PID in the process's own namespace. */
void generated_read_perf_map(struct generated_code *generated, pid_t pid, pid_t inner_pid);

/* What was at an address at a time, or null. */
const char *generated_name(const struct generated_code *generated, uint64_t address,
                           int64_t time_ns);

void generated_free(struct generated_code *generated);
