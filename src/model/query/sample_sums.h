/* Sums the samples that were taken during some instances. */
#pragma once

#include "model/query/instances.h"

/* The samples of one stack on one thread. */
struct stack_sum {
    const struct path *stack;
    uint32_t thread;
    struct totals samples;
};

struct sample_sums {
    VEC(struct stack_sum) stacks; /* a stack may come more than once */
    struct totals all;
    uint64_t instance_count; /* how many of the instances were being sampled */
};

enum sampled_threads {
    /* Its own thread, and those of its parts. An overlapped task has no thread of its own. */
    THREADS_OF_PARTS,
    /* The same, but an overlapped task without parts gets the thread that it was on. */
    THREADS_OF_INSTANCE,
    THREADS_OF_OTHERS, /* all threads but its own */
};

/* Adds the samples that were taken during the instances, which must be of one process. */
void sample_sums_add(struct sample_sums *sums, const struct instance *instances, size_t count,
                     enum sampled_threads threads);
void sample_sums_add_stack(struct sample_sums *sums, struct stack_sum stack);
void sample_sums_free(struct sample_sums *sums);
