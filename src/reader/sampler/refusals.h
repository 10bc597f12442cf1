/* Puts into words what the kernel has refused the sampler, and how the user can allow it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum refusal {
    REFUSED_PERF,
    REFUSED_RING_MEMORY,
    REFUSED_BLOCKED_STACKS,
    REFUSED_PID_NAMESPACE,
    REFUSED_HOLDERS, /* of mutexes, which are shown even without sampling */
    REFUSALS
};

struct refusals {
    bool has[REFUSALS];
    char *about_stacks, *about_holders; /* allocated messages, or null */
};

/* Adds a sentence for the first refusal of each kind. `error` is its errno. */
void refusals_add(struct refusals *refusals, enum refusal refusal, int error, pid_t pid);
