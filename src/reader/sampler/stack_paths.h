/*
 * Turns call stacks into paths of the catalog: each function is a facet beneath its caller, and the
 * outermost is beneath the task. Names in brackets, such as STACK_CUT, are pseudo functions that
 * say what is not known. At most MAX_FUNCTION_PATHS functions have a path at a time.
 */
#pragma once

#include "model/data/pseudo.h"
#include "reader/sampler/segment_tasks.h"
#include "reader/unwind/unwind.h"

enum { MAX_FUNCTION_PATHS = 200000 };

struct stack_paths {
    struct catalog *catalog;
    size_t count; /* of the catalog's paths that are functions */
    int64_t next_gc_ns;
    uint64_t too_deep, too_many; /* how many stacks were cut, for each reason */
};

/* Returns the path of the chain's innermost function. */
const struct path *stack_paths_add(struct stack_paths *paths, struct task_at task,
                                   struct address_space *space, const struct call_chain *chain,
                                   int64_t time_ns);
/* The same for functions that have their names already, innermost first. */
const struct path *stack_paths_add_names(struct stack_paths *paths, struct task_at task,
                                         const frame_names *names, enum chain_ending ending);
/* Returns the path of a stack that is one pseudo function alone. */
const struct path *stack_paths_add_pseudo(struct stack_paths *paths, struct task_at task,
                                          const char *name);
/* The same stack with what it waits on, if there is room. The wait's text may be the caller's. */
const struct path *stack_paths_add_wait(struct stack_paths *paths, const struct path *stack,
                                        struct wait wait);

/* Near the limit, asks the catalog to free the paths of samples that have been discarded. */
void stack_paths_request_gc(struct stack_paths *paths, int64_t now_ns);
/* Call this during the catalog's garbage collection, once the paths that stay have been marked. */
void stack_paths_recount(struct stack_paths *paths);
