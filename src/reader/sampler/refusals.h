/* Says what the kernel has refused the sampler, and how to allow it. */
#pragma once

#include <sys/types.h>

/* The first refusal of each kind: its errno, and the process. All zeros is none. */
struct refusal {
    int cause;
    pid_t pid;
    uid_t owner; /* of its files in /proc */
};

struct refusals {
    struct refusal perf;    /* perf_event_open */
    struct refusal buffers; /* locked memory for perf's rings */
    struct refusal reading; /* a blocked thread's registers or memory */
    int has_hidden_process; /* no bool, so that there is no padding to compare */
};

void refusal_note(struct refusal *refusal, int cause, pid_t pid);

/* One line, allocated. Null if nothing was refused. */
char *refusals_explain(const struct refusals *refusals);
/* The same for a refusal to show what blocked threads wait for, which matters without sampling. */
char *refusal_explain_holders(const struct refusal *refusal);
