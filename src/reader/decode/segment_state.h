/*
 * What the reader remembers of one segment between polls, and the steps of a poll, which each have
 * a file in this folder. Other code uses segment.h; only the sampler also reads this state.
 */
#pragma once

#include <pthread.h>

#include "model/data/collect.h"
#include "model/data/stats.h"
#include "reader/decode/mapping.h"
#include "reader/system/process_origin.h"
#include "reader/system/procfs.h"
#include "reader/system/timebase.h"
#include "segment/span_links.h"
#include "util/map.h"

/* A node of the segment, and how much of its statistics has been emitted in updates. */
struct known_node {
    const struct seg_node *shared;
    const struct path *path;
    uint32_t merged_depth;    /* its depth when a link, if it has one, is taken for its parent */
    bool is_listed;           /* it is in a slot's `nodes` */
    uint32_t owner, warnings; /* as last read from its seg_node */
    uint64_t count, total_ns, metadata_version;
    union measures measures;                 /* in the model's form */
    uint64_t *buckets[SEG_HISTOGRAM_BLOCKS]; /* null for a block that is not in use */
};

/* The node's offset and path are repeated here, so that a search touches no node. */
struct listed_node {
    seg_offset offset;
    const struct path *path;
    struct known_node *node;
};

/* A thread's time since it last began or ended a nested task; see unaccounted.c. */
struct unaccounted_time {
    uint64_t boundary_ticks; /* when that begin or end was */
    int64_t until_ns;        /* the end of the time that `measures` cover; zero if unknown */
    union measures measures;
    uint64_t cpu_ns;   /* of the thread, as the kernel last gave it */
    char kernel_state; /* at `until_ns`; zero if unknown */
};

/* Consecutive items of a list of open tasks. */
struct task_range {
    size_t first, count;
};

/* A slot of the segment, and its present thread. */
struct known_slot {
    const struct seg_slot *shared;
    VEC(struct listed_node) nodes; /* sorted by offset */
    uint32_t kinds;                /* a bit for each enum kind among `nodes` */
    uint32_t serial;               /* of its thread; zero if that is unknown */
    uint32_t row;                  /* the serial, or EXITED_THREADS if the thread has no row */
    struct thread_state state;
    pid_t outer_tid; /* in the viewer's PID namespace; negative if the thread is gone */
    struct unaccounted_time unaccounted;
    struct task_range stack, stack_groups; /* in the `open` and `open_facets` of this poll */
    /* For each ring, the first span not yet emitted, and the first not yet seen by slow_poll. */
    uint64_t next_span[TIERS], next_searched_span[TIERS];
    int64_t spans_until_ns[TIERS]; /* the end of the last span emitted from each ring */
};

/* See standby_reader.c. */
struct standby_reader {
    pthread_t sleeper; /* sleeps on the segment's futex, which shows the collector a viewer */
    bool should_wake_collector, has_sleeper;
    _Atomic bool should_stop;
    /* The last snapshot's time, and the standby by then, as the collector and we count it. */
    int64_t until_ns, collector_ns, reported_ns;
};

struct segment {
    struct mapping mapping;
    struct catalog *catalog;
    struct catalog_user catalog_user;
    struct identity identity;
    struct process_origin process;
    /* These point to the viewer's own conversions, or to the ones below. */
    const struct clock_conversion *ticks, *monotonic;
    struct clock_conversion past_ticks, past_monotonic; /* for a segment from before a reboot */
    struct clock_conversion shifted_monotonic;          /* for the target's time namespace */
    uint64_t monotonic_shift_ns;
    struct clock_offsets viewer_offsets;
    int64_t start_cpu_ns, cpu_ns; /* of the whole process */
    struct proc_memory memory;
    bool reads_cpu;              /* the collector measures the waits of nested tasks */
    bool in_other_pid_namespace; /* its thread ids belong to another PID namespace */

    struct map texts;          /* names from the catalog, by offset */
    struct map nodes;          /* struct known_node, by offset */
    struct map function_names; /* see symbols_task_name */
    struct map outer_tids;     /* see procfs_outer_tid */
    VEC(struct known_slot) slots;
    seg_offset newest_slot;
    struct standby_reader standby;
    VEC(struct known_slow) slow; /* one for each entry of the table of slow instances */
    int64_t seen_alive_ns;       /* the latest time at which the process is known to have lived */
};

/* The conversion for a path's times. Times on a user clock are stored as CLOCK_MONOTONIC. */
static inline const struct clock_conversion *conversion_of(const struct segment *segment,
                                                           const struct path *path)
{
    return path->key.clock ? segment->monotonic : segment->ticks;
}

/* Whether the collector measures the waits of a path's instances. */
static inline bool is_measured(const struct segment *segment, const struct path *path)
{
    return segment->reads_cpu &&
           path_is_ordinary_task(path->key.kind == KIND_GROUP ? path->task : path);
}

/* nodes.c. text_at and node_at return null if the segment is damaged. */
const char *text_at(struct segment *segment, seg_offset offset);
enum group_type group_type_at(struct segment *segment, seg_offset value);
/* Null if the string is empty, or is rewritten each time that we read it. */
struct metadata *metadata_read(const struct seg_seqlock_string *string, uint64_t *instance_key);
struct known_node *node_at(struct segment *segment, seg_offset offset);

/* node_changes.c */
void measures_copy(union measures *copy, const struct seg_measures *shared);
/* Converts from the segment's form to the model's, for instances that add up to `total_ns`. */
void measures_convert(union measures *measures, const struct segment *segment,
                      const struct path *path, uint64_t total_ns);
void node_poll(struct segment *segment, const struct known_slot *slot, struct known_node *node,
               struct update *update);

/* slots.c */
void slots_poll(struct segment *segment, struct update *update);

/* open_tasks.c. Ages are filled in later, by unaccounted_charge. */
void open_poll_stack(struct segment *segment, struct known_slot *slot, struct update *update);
void open_poll_facets(struct segment *segment, const struct known_slot *slot,
                      struct update *update);
void open_poll_node(struct segment *segment, const struct known_slot *slot,
                    const struct known_node *node, struct update *update);
void open_poll_async(struct segment *segment, struct update *update);

/* unaccounted.c. The first two also fill in the thread's CPU time and run-queue wait. */
void unaccounted_ask_kernel(const struct segment *segment, struct known_slot *slot,
                            const struct proc_stat *status);
void unaccounted_read_exit(const struct segment *segment, struct known_slot *slot);
/* Gives the open tasks their ages and measures, once the snapshot has its `until_ns`. */
void unaccounted_charge(struct segment *segment, struct snapshot *snapshot);

/* span_reader.c */
void spans_poll(struct segment *segment, size_t budget, struct update *update);
/*
 * Appends the spans of a ring from number `first` up to `head`, and returns the number of the first
 * that was still intact. Spans that ended before `since_ticks` may be left out too.
 */
typedef VEC(struct span_copy) span_copies;
uint64_t spans_copy(struct mapping *mapping, const struct known_slot *slot, unsigned tier,
                    uint64_t first, uint64_t head, uint64_t since_ticks, span_copies *copies);

/* slow_reader.c */
void slow_poll(struct segment *segment, struct update *update);

/* standby_reader.c. standby_describe needs a snapshot that has its state and its times. */
void standby_describe(struct segment *segment, struct snapshot *snapshot);
void standby_release(struct segment *segment);
