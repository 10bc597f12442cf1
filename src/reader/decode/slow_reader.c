/*
 * Reads the collector's table of retained slow instances. An instance is emitted when it is new,
 * and again whenever its descendants change, because a linked child may end long after its parent.
 */
#include "reader/decode/descendants.h"
#include "segment/seqlock_string.h"

/* For this long after an instance ends, each poll looks for new children of its descendants. */
#define FOLLOW_NS (10 * NS_PER_SECOND)

/* What the reader remembers of one entry of the table. */
struct known_slow {
    const struct seg_slow *shared;
    uint64_t id;
    struct span_copy task;
    uint64_t buffers_checksum; /* changes when one of its child span buffers does */
    uint64_t emitted_checksum; /* changes with its descendants; zero until it is emitted */
    int64_t follow_until_ns;
    bool is_dirty; /* it must be put together again in this poll */
};

struct slow_poll {
    struct segment *segment;
    const struct seg_slow_table *table;
    struct known_slow *first, *stop;
    bool has_links;
};

/* The child span buffers of one task, on all threads. */
struct task_buffers {
    buffer_refs refs;
    uint64_t checksum;
};

/* Returns a map from each descent_task_key to its struct task_buffers. */
static struct map find_buffers(struct segment *segment)
{
    struct map by_task = {0};
    struct mapping *const mapping = &segment->mapping;
    VEC_EACH (slot, &segment->slots) {
        for (seg_offset offset = seg_load(slot->shared->child_buffers), next; offset;
             offset = next) {
            const struct seg_child_buffer *const shared =
                MAPPING_AT(struct seg_child_buffer, mapping, offset);
            next = shared ? shared->next : 0;
            if (!shared || !mapping_expect(mapping, next < offset, "its lists run in a circle"))
                return by_task;
            const uint64_t version = seg_load(shared->version), key = seg_load(shared->key);
            if (!key)
                continue;
            struct task_buffers *const buffers = MAP_GET(struct task_buffers, &by_task, key);
            vec_push(&buffers->refs, (struct buffer_ref){slot, shared, .offset = offset});
            buffers->checksum += version + offset;
        }
    }
    return by_task;
}

static struct task_buffers buffers_of(const struct map *by_task, const struct known_slow *known)
{
    const uint64_t key = descent_task_key(&known->task);
    const struct task_buffers *const buffers = MAP_FIND(struct task_buffers, by_task, key);
    return buffers ? *buffers : (struct task_buffers){0};
}

static void free_buffers(struct map *by_task)
{
    MAP_EACH (struct task_buffers, buffers, by_task)
        vec_free(&buffers->refs);
    map_free(by_task);
}

static void mark_new_instances(const struct slow_poll *poll)
{
    for (struct known_slow *known = poll->first; known < poll->stop; known++) {
        const seg_offset offset =
            known->shared ? 0 : seg_load(poll->table->entries[known - poll->first]);
        if (offset)
            known->shared = MAPPING_AT(struct seg_slow, &poll->segment->mapping, offset);
        const uint64_t id = known->shared ? seg_load(known->shared->id) : 0;
        if (known->shared && id != known->id)
            *known = (struct known_slow){known->shared, id, seg_slow_read_task(known->shared),
                                         .is_dirty = id != 0};
    }
}

static void mark_late_descendants(const struct slow_poll *poll, int64_t now_ns)
{
    VEC_EACH (slot, &poll->segment->slots) {
        struct span_index fresh = {0};
        for (unsigned tier = 0; tier < TIERS; tier++)
            slot->next_searched_span[tier] = span_index_add(
                &fresh, &poll->segment->mapping, slot, tier, slot->next_searched_span[tier], 0);
        for (struct known_slow *known = poll->first; known < poll->stop; known++)
            if (fresh.chunks.count && known->id && !known->is_dirty)
                known->is_dirty = now_ns < known->follow_until_ns ||
                                  span_index_has_descendant(&fresh, &known->task);
        span_index_free(&fresh);
    }
}

/* Returns whether any instance is dirty. */
static bool mark_changed_buffers(const struct slow_poll *poll)
{
    struct map by_task = find_buffers(poll->segment);
    bool is_any_dirty = false;
    for (struct known_slow *known = poll->first; known < poll->stop; known++) {
        known->is_dirty |=
            known->id && buffers_of(&by_task, known).checksum != known->buffers_checksum;
        is_any_dirty |= known->is_dirty;
    }
    free_buffers(&by_task);
    return is_any_dirty;
}

/* Copies the spans that may descend from a dirty instance. Only links cross threads. */
static struct span_index index_rings(const struct slow_poll *poll)
{
    struct span_index index = {0};
    VEC_EACH (slot, &poll->segment->slots) {
        uint64_t since = UINT64_MAX;
        for (const struct known_slow *known = poll->first; known < poll->stop; known++) {
            const struct span_copy *const task = &known->task;
            if (known->is_dirty &&
                (poll->has_links || (!task->is_leaf && task->what >> 32 == slot->serial)))
                since = MIN(since, task->what & SEG_WHAT_USER_CLOCK ? 0 : task->start);
        }
        for (unsigned tier = 0; since != UINT64_MAX && tier < TIERS; tier++)
            span_index_add(&index, &poll->segment->mapping, slot, tier, 0, since);
    }
    return index;
}

/* The short waits of one instance are estimates, which may add up to more than its duration. */
static union measures measures_of(const struct segment *segment, const struct seg_slow *shared,
                                  const struct slow_instance *slow)
{
    union measures measures;
    measures_copy(&measures, &shared->measures);
    measures_convert(&measures, segment, slow->path, slow_duration_ns(slow));
    measures.blocked_ns = MIN(measures.blocked_ns, measures.measured_ns);
    measures.ready_ns = MIN(measures.ready_ns, measures.measured_ns - measures.blocked_ns);
    return measures;
}

/* Fails if the entry now holds another instance. */
static bool read_instance(struct segment *segment, const struct known_slow *known,
                          struct slow_instance *slow)
{
    const struct seg_slow *const shared = known->shared;
    const struct known_node *const node =
        seg_load(shared->id) == known->id ? node_at(segment, seg_untag(known->task.what)) : NULL;
    if (!node || !mapping_expect(&segment->mapping, !path_is_facet(node->path),
                                 "a slow instance is no task"))
        return false;

    const struct clock_conversion *const conversion = conversion_of(segment, node->path);
    *slow = (struct slow_instance){.id = known->id,
                                   .path = node->path,
                                   .thread_name = thread_name_read(segment, shared->thread_name),
                                   .thread = seg_load(shared->thread),
                                   .begin_ns = ticks_to_time(conversion, known->task.start)};
    const uint64_t duration_ns = ticks_to_duration(conversion, known->task.duration);
    slow->end_ns =
        slow->begin_ns + (int64_t)MIN(duration_ns, (uint64_t)(TIME_MAX - slow->begin_ns));
    slow->measures = measures_of(segment, shared, slow);
    char text[LIMIT_METADATA_BYTES + 1];
    uint64_t unused;
    const bool has_text = known->task.what & SEG_SPAN_HAS_METADATA &&
                          seg_seqlock_string_read(&shared->metadata, &unused, text);
    if (seg_load(shared->id) != known->id)
        return false;
    slow->metadata = has_text ? metadata_of_list(text, LIMIT_METADATA_BYTES) : NULL;
    return true;
}

static void emit_dirty(const struct slow_poll *poll, struct update *update)
{
    /* Instances are read first, since the collector soon replaces them if durations are rising. */
    slow_instances instances = {0};
    for (struct known_slow *known = poll->first; known < poll->stop; known++) {
        struct slow_instance slow;
        known->is_dirty = known->is_dirty && read_instance(poll->segment, known, &slow);
        if (known->is_dirty)
            vec_push(&instances, slow);
    }
    struct span_index index = index_rings(poll);
    struct map by_task = find_buffers(poll->segment);
    struct known_slow *known = poll->first;
    VEC_EACH (slow, &instances) {
        while (!known->is_dirty)
            known++;
        struct task_buffers buffers = buffers_of(&by_task, known);
        if (descendants_gather(poll->segment, poll->table, &index, &buffers.refs, &known->task,
                               slow))
            known->follow_until_ns = slow->end_ns + FOLLOW_NS;
        /* Once an instance is evicted from the table, its descendants are no longer spilled. */
        slow->spans_uncounted |= seg_load(known->shared->id) != known->id;
        slow->spans_missing = MAX(slow->spans_missing, slow->spans_uncounted);

        const uint64_t checksum =
            2 * (slow->spans.count + slow->spans_missing + 1) + slow->spans_uncounted;
        if (checksum != known->emitted_checksum)
            vec_push(&update->slow, *slow);
        else
            slow_free(slow);
        known->emitted_checksum = checksum;
        known->buffers_checksum = buffers.checksum;
        known->is_dirty = false;
    }
    vec_free(&instances);
    free_buffers(&by_task);
    span_index_free(&index);
}

void slow_poll(struct segment *segment, struct update *update)
{
    const struct seg_header *const header = segment->mapping.header;
    const seg_offset offset = seg_load(header->slow);
    const struct seg_slow_table *const table =
        offset ? MAPPING_AT(struct seg_slow_table, &segment->mapping, offset) : NULL;
    if (!table)
        return;

    if (!segment->slow)
        segment->slow = xzalloc(SEG_SLOW_ENTRIES, sizeof *segment->slow);
    const uint32_t used = seg_load(table->used);
    const struct slow_poll poll = {segment, table, segment->slow,
                                   segment->slow + MIN(used, SEG_SLOW_ENTRIES),
                                   seg_load(header->has_links)};
    mark_new_instances(&poll);
    if (poll.has_links)
        mark_late_descendants(&poll, update->snapshot.time_ns);
    if (mark_changed_buffers(&poll))
        emit_dirty(&poll, update);
}
