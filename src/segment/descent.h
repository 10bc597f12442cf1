/*
 * Decides which spans descend from a task. The collector asks before a ring overwrites spans, and
 * the reader asks when it puts a slow instance together, so both use these rules. A trace is a tree
 * of tasks linked by parent ids, and an orphan names a parent that is unknown; see span_links.h.
 *
 * 1. A span descends from the tasks that it is nested in, which its times and its thread show.
 * 2. A span descends from the root of its trace, and from the tasks that the root is nested in.
 * 3. A span descends from the task that its parent id names. Programs reuse ids, so where the trace
 *    id does not confirm the link, the span must also begin while that task is open.
 */
#pragma once

#include "segment/span_links.h"

enum descent {
    DESCENT_NO,
    DESCENT_YES,
    DESCENT_UNSURE, /* a late child of the task, or the child of a later task with the same id */
};

enum descent descent_of(const struct span_copy *task, const struct span_copy *span);

/* Rule 1. A task is not nested in itself. */
bool descent_is_nested(const struct span_copy *task, const struct span_copy *span);

/* Rule 2. */
bool descent_is_by_trace(const struct span_copy *task, const struct span_copy *span);

/* Identifies a task, both while it is open and after it has ended. Never zero. */
uint64_t descent_task_key(const struct span_copy *task);

/*
 * A summary of consecutive spans of one ring. Thousands of tasks may be open or retained, and the
 * summary rules out nearly all of them as ancestors without a pass over the spans.
 */
enum { TRACE_FILTER_LOG2 = 12 };
struct span_summary {
    uint64_t first_start, last_end; /* the range may be wider than the spans */
    uint64_t stack; /* the thread and the SEG_WHAT_* flags of all the spans; zero if they differ */
    bool has_links;
    uint64_t orphan_buckets;        /* a bit for the orphan_bucket of each orphan */
    uint64_t first_root, last_root; /* the range of times in the trace ids */
    uint64_t trace_filter[(1 << TRACE_FILTER_LOG2) / 64]; /* a Bloom filter of the trace ids */
};

/* `count` must not be zero. `links` may be null if no span has any. */
void descent_summarize(struct span_summary *summary, const struct seg_span *spans,
                       const struct seg_links *links, size_t count);

/* False only if descent_of gives DESCENT_NO for every span. */
bool descent_is_possible(const struct span_copy *task, const struct span_summary *summary);

/* False only if no span is an orphan that names the task. */
bool descent_may_have_orphans(const struct span_copy *task, const struct span_summary *summary);

/* True only if every span is nested in the task. */
bool descent_is_certain(const struct span_copy *task, const struct span_summary *summary);
