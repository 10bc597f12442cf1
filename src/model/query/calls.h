/* The sampled call stacks of a table's rows, merged into a tree of functions beneath each row. */
#pragma once

#include "model/query/sample_sums.h"

/* The samples that ended in a function at one source location, and waited on one thing. */
struct call_leaf {
    const char *place;
    const struct wait *wait; /* null unless it has an object */
    struct totals totals;
    struct call_leaf *next;
};

/* The time that a function spent at one source location, with what it called from there. */
struct call_line {
    const char *place, *source; /* as in the function's path */
    uint64_t ns;
    struct call_line *next;
};

/* A function, as reached through the functions above it. */
struct call {
    const char *name;        /* null in a root */
    const char *place;       /* its busiest source location: "file:line", or else its module */
    uint64_t place_ns;       /* how much of `total` that was */
    const struct wait *wait; /* what it waited on most, if that has an object; or null */
    uint64_t wait_ns;
    struct call_leaf *first_leaf; /* the parts of `self` */
    struct call_line *first_line; /* the parts of `total` */
    struct call *parent;
    struct call *first_child, *next_sibling; /* the largest first */
    struct totals total, self;               /* `count` is samples; see totals_split */
    uint64_t id; /* a hash of the names down to it, so it stays the same from tree to tree */
};

struct call_tree {
    struct map calls;  /* struct call, by parent and name */
    struct map leaves; /* struct call_leaf */
    struct map lines;  /* struct call_line */
    struct map roots;  /* struct call, by the path of a row */
};

enum call_order { CALLS_TOP_DOWN, CALLS_BOTTOM_UP };

/* A flag to OR with a call_order. It puts the stacks of idle pool workers beneath CALLS_IDLE. */
enum { CALLS_GATHER_IDLE = 2 };
/* Another, which makes one call of a function that calls itself. */
enum { CALLS_MERGE_RECURSION = 4 };
#define CALLS_IDLE "[idle workers]"

/*
 * A sample counts under the row that was innermost then. Bottom up, the children of a root are the
 * functions that samples ended in, and beneath each come its callers. A sample that ended inside
 * libc then counts for the function of libc that the program called.
 */
void call_tree_build(struct call_tree *tree, const struct window *window, const struct scope *scope,
                     const struct table *table, unsigned flags);
/* The same, with the stacks of this set beneath CALLS_IDLE too. The set may be null. */
void call_tree_build_with_idle(struct call_tree *tree, const struct window *window,
                               const struct scope *scope, const struct table *table, unsigned flags,
                               const struct map *idle_stacks);
/* The same from these samples alone. Its roots are by the merged paths of their tasks. */
void call_tree_of_samples(struct call_tree *tree, const struct sample_sums *sums, unsigned flags);
void call_tree_free(struct call_tree *tree);

/* Of a row, or with a null path of the time outside any task. Null if it has no samples. */
const struct call *call_tree_root(const struct call_tree *tree, const struct path *row_path);

/* The path that a root of a tree is kept by. */
static inline const struct path *call_root_task(const struct call *root)
{
    return *(const struct path *const *)map_key(root);
}

/* The next call beneath `root`, parents first. Start with the root itself. */
const struct call *call_next(const struct call *call, const struct call *root);

/* The call's source location, with its share if others matter too: "a.c:7 (70%)". Allocated. */
char *call_describe_location(const struct call *call);

/* "on /data/wal.log", with its share if others matter too. Allocated; empty if not known. */
char *call_describe_wait(const struct call *call);

/* Whether it is the pseudo function that names the holder of a lock. */
static inline bool call_is_holder(const struct call *call)
{
    return call->wait && wait_has_holder(call->wait);
}

/* Whether it belongs to the runtime of OpenMP or oneTBB. */
bool function_is_in_pool_runtime(const struct path *function);
/* A worker of OpenMP or oneTBB that runs none of the program's code is waiting for work. */
bool stack_is_idle_worker(const struct path *stack);

/* Whether it is a C or C++ library function that only forwards a call, like std::mutex::lock. */
bool call_is_library_wrapper(const struct call *call);

/* Whether any stack has been sampled in the session. */
bool calls_are_sampled(const struct session *session);

/* The stacks that were sampled in the window, each by its innermost function. Free the list. */
contributions calls_list_stacks(const struct window *window, const struct scope *scope);

/*
 * Factors that scale sampled time up to measured time. Sampling may have covered only a part of the
 * window, or only one state, so there is one for awake (running or ready) and one for blocked.
 */
struct estimate {
    double awake, blocked;
    struct split unsampled; /* the row's own time in the states that have no sample */
};

/* `root` is the row's in a call tree, and may be null. */
struct estimate estimate_for(const struct row *row, const struct call *root);
/* The same from the sum of the row's samples, and whether any is under STACK_TASK_UNKNOWN. */
struct estimate estimate_from_samples(const struct row *row, const struct totals *samples,
                                      bool has_short_tasks);
struct split estimate_split(const struct estimate *estimate, const struct totals *samples);

static inline uint64_t split_sum_ns(struct split split)
{
    return split.cpu_ns + split.ready_ns + split.blocked_ns;
}
