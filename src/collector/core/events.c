#include "collector/core/events.h"

#include "collector/base/allocator.h"
#include "collector/base/stamp.h"
#include "collector/core/path_node.h"
#include "collector/core/record.h"

enum { DEEPEST = SEG_UNSETTLED_EVENTS };

struct start {
    uint64_t ticks; /* zero if it is not counted */
    bool is_drawn;  /* it has a span as an instant already */
};

/* Start n is at n modulo DEEPEST. Those from `oldest` up to `next` may yet end. */
struct events {
    uint64_t oldest, next;
    uint32_t serial; /* of the thread that started them */
    bool has_ended, has_overflowed;
    struct start starts[DEEPEST];
};

static struct task_instance instance_of(struct path_node *node, uint64_t ticks)
{
    return (struct task_instance){.node = node,
                                  .start = ticks,
                                  .origin = (uint32_t)(node->what >> 32),
                                  .start_source = STAMP_READ};
}

static struct start *newest(struct events *events)
{
    return events->next > events->oldest ? &events->starts[(events->next - 1) % DEEPEST] : NULL;
}

static void settle(struct path_node *node, struct span_rings *rings, const struct start *start,
                   uint64_t end)
{
    if (!start->ticks)
        return;
    seg_store(node->shared->unsettled_events, seg_own(node->shared->unsettled_events) - 1);
    const struct task_instance instance = instance_of(node, start->ticks);
    if (start->is_drawn && end == start->ticks)
        record_statistics(node, 0);
    else
        record_precounted(rings, &instance, (struct stamp){.value = end, .source = STAMP_READ});
}

static void settle_oldest_as_instant(struct path_node *node, struct span_rings *rings)
{
    const struct start *const start = &node->events->starts[node->events->oldest++ % DEEPEST];
    settle(node, rings, start, start->ticks);
}

/* Starts that an earlier thread of the slot left can never end. */
static struct events *events_of(struct path_node *node, struct span_rings *rings)
{
    struct events *const events = node->events;
    const uint32_t serial = (uint32_t)(node->what >> 32);
    if (events && events->serial != serial) {
        while (newest(events))
            settle_oldest_as_instant(node, rings);
        events->serial = serial;
        events->has_overflowed = false;
    }
    return events;
}

/* An event that has never been ended is probably an instant, and should not be late on the
 * timeline. */
static void draw_newest_as_instant(struct path_node *node, struct span_rings *rings)
{
    struct start *const start = newest(node->events);
    if (start && start->ticks && !node->events->has_ended) {
        start->is_drawn = true;
        record_instant_span(rings, start->ticks, node->what);
    }
}

void events_start(struct path_node *node, struct span_rings *rings, bool counts)
{
    if (!node->events && counts)
        node->events = memory_private(sizeof *node->events, NEED_PATH);
    struct events *const events = events_of(node, rings);
    if (!events) {
        const struct stamp now = stamp_now();
        const struct task_instance instance = instance_of(node, now.value);
        if (counts)
            record_instance(rings, &instance, now);
        return;
    }
    draw_newest_as_instant(node, rings);
    if (events->next - events->oldest == DEEPEST) {
        settle_oldest_as_instant(node, rings);
        events->has_overflowed = true;
    }
    const uint64_t ticks = counts ? ticks_now() : 0;
    events->starts[events->next++ % DEEPEST] = (struct start){.ticks = ticks};
    if (counts) {
        seg_increment(&node->shared->stats.count);
        seg_store(node->shared->unsettled_events, seg_own(node->shared->unsettled_events) + 1);
        seg_store(node->shared->event_start, ticks);
    }
}

void events_end(struct path_node *node, struct span_rings *rings)
{
    struct events *const events = events_of(node, rings);
    const struct start *const start = events ? newest(events) : NULL;
    if (!start) {
        if (events && events->has_overflowed)
            node_warn(node, WARNING_DEPTH_LIMIT);
        return;
    }
    events->next--;
    events->has_ended = true;
    settle(node, rings, start, ticks_now());
    seg_store(node->shared->event_start, newest(events) ? newest(events)->ticks : 0);
}
