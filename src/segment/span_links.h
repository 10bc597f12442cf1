/*
 * How tasks are linked by ids, and the private copy of a span that carries those links.
 *
 * A task may name another task as its parent, and a chain of such links leads up to a root task.
 * Every task beneath a link carries a trace id, which encodes the thread and the start time of the
 * root. So one span alone shows which request it belongs to, even if the program reuses its ids.
 *
 * An orphan names a parent that the collector does not know, or has forgotten. The trace id of an
 * orphan holds that parent id instead.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "segment/layout.h"

/* All zeros for a task that has no id and is beneath no link. */
struct span_links {
    /*
     * The hash of the task's id << 32 | the hash of its parent id. Hashes are odd. A task with no
     * parent id inherits the one of the task that it is nested in, with the lowest bit cleared.
     */
    uint64_t ids;
    /* The root's start << TRACE_TIME_SHIFT | the low bits of its thread's serial << 2 | TRACE_*. */
    uint64_t trace_id;
};

enum { TRACE_NESTED = 1, TRACE_ASYNC, TRACE_ORPHAN, TRACE_TYPE_MASK = 3, TRACE_TIME_SHIFT = 17 };

/* A copy of a seg_span, or of a seg_open with DURATION_OPEN. */
struct span_copy {
    uint64_t start, duration, what;
    struct span_links links;
    bool is_leaf; /* nothing is nested in the task, whatever times the program gave to others */
};

#define DURATION_OPEN (UINT64_MAX / 4)

static inline uint32_t links_id(struct span_links links)
{
    return (uint32_t)(links.ids >> 32);
}

/* The parent id that the task itself gave, or zero. */
static inline uint32_t links_parent_id(struct span_links links)
{
    return links.ids & 1 ? (uint32_t)links.ids : 0;
}

/* The parent id that the task gave or inherited, or zero. */
static inline uint32_t links_nearest_parent_id(struct span_links links)
{
    return links.trace_id ? (uint32_t)links.ids | 1 : 0;
}

static inline uint64_t trace_id_of_orphan(uint32_t parent_id)
{
    return (uint64_t)parent_id << 32 | TRACE_ORPHAN;
}

/* Evicted orphans are noted by a hash of the id that they name, so that few others are in doubt. */
enum { ORPHAN_BUCKETS = 64 };

static inline unsigned orphan_bucket(uint64_t trace_id)
{
    return (unsigned)(trace_id / (UINT64_MAX / ORPHAN_BUCKETS + 1));
}

/* The trace id of the tasks that name this task as their parent. */
static inline uint64_t trace_id_for_children(uint64_t start, uint64_t what, uint64_t own_trace_id)
{
    const uint64_t serial = what >> 32 << 2 & ((1U << TRACE_TIME_SHIFT) - 1);
    const uint64_t type = what & SEG_WHAT_ASYNC ? TRACE_ASYNC : TRACE_NESTED;
    return own_trace_id ? own_trace_id : start << TRACE_TIME_SHIFT | serial | type;
}

static inline struct span_links links_read(const struct seg_links *shared)
{
    return (struct span_links){seg_load(shared->ids), seg_load(shared->trace_id)};
}

static inline void links_write(struct seg_links *shared, struct span_links links)
{
    seg_store(shared->ids, links.ids);
    seg_store(shared->trace_id, links.trace_id);
}

/* Reads from two parallel arrays. `links` may be null. */
static inline struct span_copy span_read(const struct seg_span *spans,
                                         const struct seg_links *links, size_t index)
{
    const struct seg_span *const span = &spans[index];
    const uint64_t what = seg_load(span->what);
    const bool has_links = what & SEG_SPAN_HAS_LINKS && links;
    return (struct span_copy){seg_load(span->start), seg_load(span->duration), what,
                              .links =
                                  has_links ? links_read(&links[index]) : (struct span_links){0}};
}

static inline void span_write(struct seg_span *to, struct seg_links *links,
                              const struct span_copy *span)
{
    seg_store(to->start, span->start);
    seg_store(to->duration, span->duration);
    seg_store(to->what, span->what | SEG_SPAN_HAS_LINKS);
    links_write(links, span->links);
}
