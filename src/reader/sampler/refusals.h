/* Puts into words what the kernel has refused the sampler, and how the user can allow it. */
#pragma once

struct sampled_process;

enum refusal {
    REFUSED_PERF,
    REFUSED_INTERRUPT,   /* stopping a thread, after perf was refused too */
    REFUSED_RING_MEMORY, /* locking memory for a perf ring */
    REFUSED_BLOCKED_STACKS,
    REFUSED_PYTHON,
    REFUSED_PID_NAMESPACE, /* the process has no PID in our namespace */
    REFUSED_HOLDERS,       /* reading who holds a mutex, which is done even without sampling */
};

/* Adds a sentence to the sampler's problems for the first refusal of each kind, with its errno. */
void refusals_add(const struct sampled_process *process, enum refusal refusal, int error);

/* The shortest way to allow perf on this system, to follow "or" in a line. */
const char *refusals_perf_remedy(void);
