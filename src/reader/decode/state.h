/* What the reader remembers of a segment between polls. Private to this folder. */
#pragma once

#include "model/data/collect.h"
#include "reader/decode/buckets.h"
#include "reader/decode/mapping.h"
#include "reader/system/process_origin.h"
#include "reader/system/procfs.h"
#include "reader/system/timebase.h"
#include "util/map.h"

/* A node, and how much of it has been passed on. */
struct node {
    const struct seg_node *shared;
    const struct path *path;
    uint32_t merged_depth;
    bool listed; /* in a slot */
    uint32_t owner, warnings;
    uint64_t count, total_ns, metadata_version;
    union measures measures; /* in the model's form */
    struct bucket_counts known;
};

struct placed_path {
    seg_offset offset;
    const struct path *path;
};

/*
 * A thread's time since its last boundary. The collector accounts for it only at the next one, so
 * for the tasks that are open the reader works it out.
 */
struct tail {
    uint64_t boundary_ticks;
    int64_t until_ns; /* how far `measures` reach; zero if nothing is known */
    union measures measures;
    uint64_t cpu_ns;   /* of the thread, as the kernel last gave it */
    char kernel_state; /* at `until_ns`; zero if unknown */
};

/* Some consecutive tasks of a list. */
struct range {
    size_t first, count;
};

struct slot {
    const struct seg_slot *shared;
    VEC(struct node *) nodes;
    VEC(struct placed_path) paths; /* of those nodes, which are in order of offset */
    uint32_t kinds;                /* of those paths, a bit for each */
    uint32_t serial;               /* of its thread; zero if that is unknown */
    uint32_t row;                  /* the serial, or EXITED_THREADS if the thread has no row */
    struct thread_state state;
    pid_t outer_tid;
    struct tail tail;
    struct range stack, stack_groups; /* in the `open` and `open_facets` of this poll */
    /* For each ring, the first span not yet emitted, and the first not yet seen by slow_poll. */
    uint64_t next_span[TIERS], next_searched_span[TIERS];
    int64_t spans_until_ns[TIERS];
};

struct segment {
    struct mapping mapping;
    struct catalog *catalog;
    struct catalog_user catalog_user;
    struct identity identity;
    struct lineage lineage;
    const struct clock_line *ticks, *monotonic;
    struct clock_line past_ticks, past_monotonic;
    struct clock_line
        shifted_monotonic; /* the viewer's line, moved to the target's time namespace */
    uint64_t monotonic_shift_ns;
    int64_t start_cpu_ns, cpu_ns; /* of the whole process */
    bool reads_cpu;
    bool is_foreign; /* its thread ids are another PID namespace's */

    struct map texts;          /* const char *, by offset */
    struct map nodes;          /* struct node, by offset */
    struct map function_names; /* see symbols_task_name */
    VEC(struct slot) slots;
    seg_offset newest_slot;
    struct standby *standby;
    struct known_slow *slow; /* one for each entry of the table of slow instances, or null */
    int64_t seen_alive_ns;   /* the last sighting or event */
};

/* The line of a path's times: user clocks are stored as CLOCK_MONOTONIC. */
static inline const struct clock_line *line_of(const struct segment *segment,
                                               const struct path *path)
{
    return path->key.clock ? segment->monotonic : segment->ticks;
}

/* Whether the collector measures the waits of a path's instances. */
static inline bool is_measured(const struct segment *segment, const struct path *path)
{
    return segment->reads_cpu && path_is_work(path->key.kind == KIND_GROUP ? path->task : path);
}

/* nodes.c. The first two return null if the segment is damaged. */
const char *text_at(struct segment *segment, seg_offset offset);
/* For a value that text_at has read. */
enum group_type group_type_at(const struct segment *segment, seg_offset value);
struct node *node_at(struct segment *segment, seg_offset offset);
void nodes_discover(struct segment *segment, struct slot *slot);
void nodes_init(struct segment *segment);
void nodes_free(struct segment *segment);

/* changes.c */
void measures_copy(union measures *copy, const struct seg_measures *shared);
/* From the segment's form to the model's, for instances that add up to `total_ns`. */
void measures_convert(union measures *measures, const struct segment *segment,
                      const struct path *path, uint64_t total_ns);
void node_poll(struct segment *segment, const struct slot *slot, struct node *node,
               struct update *update);

/* slots.c */
void slots_poll(struct segment *segment, struct update *update);

/* open.c. Ages are filled in later, once the time of the update is known. */
void open_poll_stack(struct segment *segment, struct slot *slot, struct update *update);
void open_poll_facets(struct segment *segment, const struct slot *slot, struct update *update);
void open_poll_node(struct segment *segment, const struct slot *slot, const struct node *node,
                    struct update *update);
void open_poll_async(struct segment *segment, struct update *update);
void open_set_ages(struct segment *segment, struct update *update);

/* tails.c. These two also fill in the thread's CPU time and run-queue wait. */
void tail_ask_kernel(const struct segment *segment, struct slot *slot,
                     const struct task_status *status);
void tail_read_exit(const struct segment *segment, struct slot *slot);
/* Completes the measures of a slot's open tasks, once their ages are known. */
void tail_complete(struct segment *segment, struct slot *slot, struct snapshot *snapshot);

/* spans.c */
void spans_poll(struct segment *segment, size_t budget, struct update *update);

/* slow_reader.c */
void slow_poll(struct segment *segment, struct update *update);
