/*
 * Which spans descend from a task. The collector asks when it saves spans that a ring is about to
 * lose, and the reader when it puts a slow instance together, so both use these rules.
 *
 * A task descends from those that it is nested in, which times and the thread show. It also
 * descends from the task that its parent id names. A chain of such links leads up to a root, and
 * every task beneath a link carries its `family`, which says where and when that root began. So one
 * span alone tells whether it belongs to a request, and an id that is used again misleads nobody.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "segment/layout.h"

/* All zeros for a task that has no id and is beneath no link. */
struct kin {
    /*
     * The hash of its id << 32 | that of its parent id. A hash is odd. A task with no parent id has
     * that of the nearest task around it that has one, with the lowest bit cleared.
     */
    uint64_t ids;
    uint64_t family; /* the low bits of the root's start and thread serial, and a FAMILY_* */
};

/* An orphan named a parent that was not known. Its family has that id in place of a start. */
enum { FAMILY_NESTED = 1, FAMILY_LOOSE, FAMILY_ORPHAN, FAMILY_FORMS = 3, FAMILY_TIME_SHIFT = 17 };

/* A copy of a seg_span, or of a seg_open with a duration of KIN_OPEN. */
struct span_copy {
    uint64_t start, duration, what;
    struct kin kin;
    bool is_leaf; /* nothing is nested in it, whatever given times may suggest */
};

/* A span outside a ring. */
struct seg_saved_span {
    struct seg_span span;
    struct seg_kin kin;
};

#define KIN_OPEN (UINT64_MAX / 4)

static inline uint32_t kin_id(struct kin kin)
{
    return (uint32_t)(kin.ids >> 32);
}

/* The parent id that the task itself gave, or zero. */
static inline uint32_t kin_parent_id(struct kin kin)
{
    return kin.ids & 1 ? (uint32_t)kin.ids : 0;
}

/* The parent id that it gave, or else the nearest task around it; or zero. */
static inline uint32_t kin_link(struct kin kin)
{
    return kin.family ? (uint32_t)kin.ids | 1 : 0;
}

static inline bool kin_is_orphan(struct kin kin)
{
    return (kin.family & FAMILY_FORMS) == FAMILY_ORPHAN;
}

/* Orphans fall into classes by the id that they name. */
enum { KIN_ORPHAN_CLASSES = 64 };

static inline unsigned kin_orphan_class(uint32_t parent_id)
{
    return parent_id / (UINT32_MAX / KIN_ORPHAN_CLASSES + 1);
}

static inline uint64_t family_of_orphan(uint32_t parent_id)
{
    return (uint64_t)parent_id << 32 | FAMILY_ORPHAN;
}

/* The family of the tasks that name this one as their parent. */
static inline uint64_t family_beneath(uint64_t start, uint64_t what, uint64_t own_family)
{
    const uint64_t serial = what >> 32 << 2 & ((1U << FAMILY_TIME_SHIFT) - 1);
    const uint64_t form = what & SEG_WHAT_ASYNC ? FAMILY_LOOSE : FAMILY_NESTED;
    return own_family ? own_family : start << FAMILY_TIME_SHIFT | serial | form;
}

static inline struct kin kin_read(const struct seg_kin *shared)
{
    return (struct kin){seg_load(shared->ids), seg_load(shared->family)};
}

static inline void kin_write(struct seg_kin *shared, struct kin kin)
{
    seg_store(shared->ids, kin.ids);
    seg_store(shared->family, kin.family);
}

/* `kins` may be null. */
static inline struct span_copy span_read(const struct seg_span *spans, const struct seg_kin *kins,
                                         size_t index)
{
    const struct seg_span *const span = &spans[index];
    const uint64_t what = seg_load(span->what);
    return (struct span_copy){seg_load(span->start), seg_load(span->duration), what,
                              .kin = what & SEG_SPAN_HAS_KIN && kins ? kin_read(&kins[index])
                                                                     : (struct kin){0}};
}

static inline struct span_copy span_read_saved(const struct seg_saved_span *saved)
{
    return span_read(&saved->span, &saved->kin, 0);
}

/* Zeroes `what` first and stores it last, so that a kill leaves no mixture of two spans. */
void span_write(struct seg_span *to, struct seg_kin *kin, const struct span_copy *span);

/* Tells one task from all others. It is the same while the task is open and once it has ended. */
uint64_t kin_key(const struct span_copy *task);

/* Whether the span ran inside the task, on its thread. A task is not inside itself. */
bool kin_is_inside(const struct span_copy *task, const struct span_copy *span);

/* Whether the task is the root of this family, or has that root nested in it. */
bool kin_has_root(const struct span_copy *task, const struct span_copy *span);

bool kin_descends(const struct span_copy *task, const struct span_copy *span);

/* What some spans have in common, which shows at a glance that most tasks have none of them. */
enum { KIN_FILTER_LOG2 = 12 };
struct kin_summary {
    uint64_t first_start, last_end; /* or wider */
    uint64_t lane;                  /* the thread and SEG_WHAT_* of the first span */
    bool is_one_lane;               /* all the spans have those */
    bool has_links;
    uint64_t orphans;                             /* a bit for the kin_orphan_class of each */
    uint64_t first_root, last_root;               /* the range of the families */
    uint64_t filter[(1 << KIN_FILTER_LOG2) / 64]; /* a bit for each family */
};

/* `count` must not be zero. `kins` may be null if no span has any. */
void kin_summarize(struct kin_summary *summary, const struct seg_span *spans,
                   const struct seg_kin *kins, size_t count);

/* False only if none of the spans descends from the task. */
bool kin_may_descend(const struct span_copy *task, const struct kin_summary *summary);

/* True only if all of them do. */
bool kin_all_descend(const struct span_copy *task, const struct kin_summary *summary);
