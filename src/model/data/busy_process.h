/* A process that the user could choose to watch. */
#pragma once

#include <stdint.h>

#include "util/vec.h"

struct busy_process {
    int32_t pid;
    int thread_count;
    double cpu_share; /* of one core */
    uint64_t rss_bytes;
    char *name, *command; /* valid UTF-8 */
};

typedef VEC(struct busy_process) busy_processes;
