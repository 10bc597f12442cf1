/* Turns call stacks into paths beneath their tasks. It limits how many exist at a time. */
#pragma once

#include "model/data/pseudo.h"
#include "reader/sampler/segment_tasks.h"
#include "reader/unwind/unwind.h"

enum { MAX_FUNCTION_PATHS = 200000 };

struct stacks {
    struct catalog *catalog;
    size_t path_count; /* of functions */
    int64_t next_request_ns;
    uint64_t too_deep, too_many; /* stacks that were cut */
};

/* Near the limit, asks the catalog to free the paths of samples that have been discarded. */
void stacks_request_collection(struct stacks *stacks, int64_t now_ns);
/* Call this during a collection, once the paths that stay have been marked. */
void stacks_recount(struct stacks *stacks);

/* The path of its innermost function. */
const struct path *stacks_path(struct stacks *stacks, struct task_at task, struct space *space,
                               const struct call_chain *chain, int64_t time_ns);

/* Ends a stack in a pseudo function that names the holder of the mutex that it waits for. */
const struct path *stacks_add_holder(struct stacks *stacks, const struct path *stack,
                                     const char *thread, const char *task);

/* The path of a stack that is a pseudo function alone. */
const struct path *stacks_pseudo_path(struct stacks *stacks, struct task_at task, const char *name);
