/* The functions and waits that slow instances were sampled in, each beside its usual time. */
#pragma once

#include "model/query/sample_sums.h"

/* One of the program's functions, with all that it calls while it runs; or one kind of wait. */
struct suspect {
    const char *function; /* for a wait, the one that waited; or the task that held the lock */
    bool is_wait;
    uint32_t depth;            /* of the function in the heaviest stack */
    struct stack_sum heaviest; /* among the slow instances' stacks */
    uint64_t heaviest_ns;
    uint64_t slow_ns, usual_ns;             /* sampled while running, or while waiting */
    uint64_t slow_ready_ns, usual_ready_ns; /* sampled while the function was preempted */
};

/* Returns a map of suspects, to be freed. */
struct map suspects_list(const struct sample_sums *slow, const struct sample_sums *usual,
                         bool with_waits);

/* The words to follow "spends 58ms more". Allocated. */
char *suspect_describe(const struct suspect *suspect, const struct sample_sums *slow);
