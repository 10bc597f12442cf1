/*
 * Puts the retained slow instances together with their descendants, from the rings and the child
 * span buffers. See segment/slow_layout.h for the design, and segment/descent.h for the rules.
 *
 * An instance is emitted when it is new, and again whenever its descendants change, because a
 * linked child may end long after its parent.
 */
#include "reader/decode/segment_state.h"
#include "segment/slow_layout.h"

/* For this long after an instance ends, each poll looks for new children of its descendants. */
#define LATE_CHILD_WAIT_NS (10 * NS_PER_SECOND)

enum { CHUNK_SPANS = 256, BUFFER_ATTEMPTS = 3 };

/* Without limits, a long chain of links would have every descendant compared with every span. */
enum { MAX_CHUNKS_SEARCHED = 32, MAX_IDS_SEARCHED = 2 * SEG_SLOW_SPANS };

/* What the reader remembers of one entry of the table. */
struct known_slow {
    const struct seg_slow *shared;
    uint64_t id;
    struct span_copy task;
    uint64_t buffers_checksum; /* changes when one of its child span buffers does */
    uint64_t emitted_checksum; /* changes with its descendants; zero until it is emitted */
    int64_t search_until_ns;
    bool is_dirty;                 /* it must be put together again in this poll */
    struct slow_instance instance; /* valid only while it is being put together */
};

/* Consecutive spans of one ring. */
struct span_chunk {
    const struct known_slot *slot;
    unsigned tier;
    uint64_t first_number; /* in the ring */
    size_t begin, end;     /* in the index's `spans` */
    struct span_summary summary;
};

/* Spans from any number of rings, in chunks that each have a summary. */
struct span_index {
    span_copies spans;
    VEC(struct span_chunk) chunks;
};

struct known_buffer {
    const struct known_slot *slot;
    const struct seg_child_buffer *shared;
    seg_offset offset;
    uint64_t saved_until[TIERS]; /* as add_from_buffer read it */
};

/* The child span buffers of one task, on all threads. */
struct task_buffers {
    VEC(struct known_buffer) list;
    uint64_t checksum;
};

struct descendant {
    struct span_copy span;
    const char *thread_name;
    const struct path *path;
};

struct descendant_search {
    struct segment *segment;
    const struct seg_slow_table *table;
    const struct span_index *index;
    const struct span_copy *task;
    struct task_buffers *buffers;
    struct slow_instance *slow;
    VEC(struct descendant) found;
    struct map added_by_id; /* a set of positions in the index; see add_children_by_id */
    size_t chunks_searched;
};

/* Adds a ring's spans from number `first` on; see spans_copy. Returns where to go on next time. */
static uint64_t index_ring(struct span_index *index, struct mapping *mapping,
                           const struct known_slot *slot, unsigned tier, uint64_t first,
                           uint64_t since_ticks)
{
    /* The spans of the slot's earlier threads were spilled when the slot was reused. */
    const struct seg_ring *const ring = &slot->shared->rings[tier];
    const uint64_t head = seg_load(ring->head), own_first = seg_load(ring->first);
    size_t begin = index->spans.count;
    uint64_t number =
        spans_copy(mapping, slot, tier, MAX(first, own_first), head, since_ticks, &index->spans);
    for (; begin < index->spans.count; begin += CHUNK_SPANS, number += CHUNK_SPANS) {
        const size_t count = MIN(index->spans.count - begin, CHUNK_SPANS);
        struct seg_span spans[CHUNK_SPANS];
        struct seg_links links[CHUNK_SPANS];
        for (size_t i = 0; i < count; i++)
            span_write(&spans[i], &links[i], &index->spans.items[begin + i]);
        struct span_chunk chunk = {slot, tier, number, begin, .end = begin + count};
        descent_summarize(&chunk.summary, spans, links, count);
        vec_push(&index->chunks, chunk);
    }
    return seg_load(slot->shared->serial) == slot->serial ? head : first;
}

static bool has_descendant(const struct span_index *index, const struct span_copy *task)
{
    VEC_EACH (chunk, &index->chunks)
        if (descent_is_possible(task, &chunk->summary))
            for (size_t i = chunk->begin; i < chunk->end; i++)
                if (descent_of(task, &index->spans.items[i]) != DESCENT_NO)
                    return true;
    return false;
}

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
            vec_push(&buffers->list, (struct known_buffer){slot, shared, .offset = offset});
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
        vec_free(&buffers->list);
    map_free(by_task);
}

static const char *thread_name_of(struct segment *segment,
                                  const _Atomic uint64_t words[SEG_NAME_WORDS])
{
    uint64_t copy[SEG_NAME_WORDS];
    for (int i = 0; i < SEG_NAME_WORDS; i++)
        copy[i] = seg_load(words[i]);
    return catalog_name(segment->catalog, (const char *)copy, LIMIT_THREAD_NAME_BYTES);
}

/* Fails, and adds nothing, if the collector wrote to the buffer meanwhile. */
static bool add_from_buffer(struct descendant_search *search, struct known_buffer *buffer)
{
    const struct seg_child_buffer *shared = buffer->shared;
    const uint64_t version = seg_load(shared->version);
    const uint32_t claimed = seg_load(shared->count), count = MIN(claimed, SEG_SLOW_SPANS);
    if (version % 2 || seg_load(shared->key) != descent_task_key(search->task) ||
        !(shared = mapping_at(&search->segment->mapping, buffer->offset,
                              sizeof *shared + count * sizeof *shared->spans)))
        return false;

    const size_t before = search->found.count;
    const char *const name = thread_name_of(search->segment, shared->thread_name);
    for (const struct seg_child *child = shared->spans; child < shared->spans + count; child++) {
        /* The spill may have seen the task while it was open, when its end was not known. */
        const struct span_copy span = span_read(&child->span, &child->links, 0);
        const enum descent descent = descent_of(search->task, &span);
        search->slow->spans_uncounted |= descent == DESCENT_UNSURE;
        if (descent == DESCENT_YES)
            vec_push(&search->found, (struct descendant){span, .thread_name = name});
    }
    uint64_t saved_until[TIERS];
    for (int tier = 0; tier < TIERS; tier++)
        saved_until[tier] = seg_load(shared->saved_until[tier]);
    const uint64_t dropped = seg_load(shared->dropped);
    search->slow->spans_uncounted |= seg_load(shared->is_unsure) != 0;
    if (seg_load(shared->version) != version) {
        search->found.count = before;
        return false;
    }
    memcpy(buffer->saved_until, saved_until, sizeof saved_until);
    search->slow->spans_missing += MIN(dropped, AMOUNT_MAX - search->slow->spans_missing);
    return true;
}

/* Adds the chunk's descendants of `ancestor`, which is the instance or one of its descendants. */
static void add_from_chunk(struct descendant_search *search, const struct span_chunk *chunk,
                           const struct span_copy *ancestor)
{
    const bool is_instance = ancestor == search->task;
    uint64_t spilled = 0;
    VEC_EACH (buffer, &search->buffers->list)
        if (is_instance && buffer->slot == chunk->slot)
            spilled = MAX(spilled,
                          amount_subtract(buffer->saved_until[chunk->tier], chunk->first_number));

    const char *const name =
        catalog_name(search->segment->catalog, chunk->slot->state.name, SIZE_MAX);
    for (size_t i = chunk->begin + MIN(spilled, CHUNK_SPANS); i < chunk->end; i++) {
        const struct span_copy span = search->index->spans.items[i];
        const enum descent descent = descent_of(ancestor, &span);
        if (descent == DESCENT_NO ||
            (!is_instance && (descent_of(search->task, &span) == DESCENT_YES ||
                              descent_task_key(&span) == descent_task_key(search->task) ||
                              MAP_FIND(bool, &search->added_by_id, i))))
            continue;
        search->slow->spans_uncounted |= descent == DESCENT_UNSURE;
        if (descent == DESCENT_YES)
            vec_push(&search->found, (struct descendant){span, .thread_name = name});
        if (descent == DESCENT_YES && !is_instance)
            *MAP_GET(bool, &search->added_by_id, i) = true;
    }
}

/*
 * A descendant with an id may have children that the rules of descent.h do not connect to the
 * instance: orphans (whose parent the collector did not know), and any children if the root of its
 * trace is outside the instance. Those are not spilled to child span buffers, so they are found
 * only while the rings hold them.
 */
static void add_children_by_id(struct descendant_search *search, struct span_copy parent,
                               bool may_search)
{
    const uint64_t trace_id = parent.links.trace_id;
    const bool only_orphans = !trace_id || descent_is_by_trace(search->task, &parent) ||
                              trace_id == trace_id_of_orphan(links_id(search->task->links));
    const unsigned bucket = orphan_bucket(trace_id_of_orphan(links_id(parent.links)));
    const uint64_t evicted_until =
        seg_load(*(only_orphans ? &search->table->orphans_evicted_until[bucket]
                                : &search->table->links_evicted_until));
    search->slow->spans_uncounted |= evicted_until >= parent.start;
    if (!may_search) {
        search->slow->spans_uncounted |= !only_orphans;
        return;
    }
    VEC_EACH (chunk, &search->index->chunks) {
        if (only_orphans ? !descent_may_have_orphans(&parent, &chunk->summary)
                         : !descent_is_possible(&parent, &chunk->summary))
            continue;
        if (search->chunks_searched++ >= MAX_CHUNKS_SEARCHED) {
            search->slow->spans_uncounted = true;
            return;
        }
        add_from_chunk(search, chunk, &parent);
    }
}

/* There may be very many to sort, and this is faster than vec_sort_by. */
static int longest_first(const void *left, const void *right)
{
    const struct descendant *const a = left, *const b = right;
    int order = COMPARE(b->span.duration, a->span.duration);
    order = order ? order : COMPARE(a->span.start, b->span.start);
    return order ? order : COMPARE(a->span.what, b->span.what);
}

/* Whether a span lies within the instance only by the program's own times, and not by its path. */
static bool only_seems_nested(const struct descendant *descendant, const struct path *instance)
{
    if (!(descendant->span.what & SEG_SPAN_GIVEN_TIME) || descendant->span.links.trace_id)
        return false;
    const struct path *ancestor = descendant->path->key.parent;
    while (ancestor && ancestor != instance)
        ancestor = ancestor->key.parent;
    return !ancestor;
}

static void keep_longest(struct descendant_search *search)
{
    vec_sort(&search->found, longest_first);
    size_t count = 0;
    VEC_EACH (descendant, &search->found) {
        const struct known_node *const node =
            node_at(search->segment, seg_untag(descendant->span.what));
        descendant->path = node ? node->path : NULL;
        if (!node || path_is_facet(node->path) || only_seems_nested(descendant, search->slow->path))
            continue;
        if (count < SEG_SLOW_SPANS)
            search->found.items[count++] = *descendant;
        else
            search->slow->spans_missing++;
    }
    search->found.count = count;
    vec_sort_by(descendant, &search->found, descendant->span.start,
                DESCENDING(descendant->span.duration), descendant->path->depth);
}

/* Returns the `parent` of a slow_span: the task that it names, or else the one it is nested in. */
static uint32_t parent_of(const struct descendant_search *search, uint32_t index)
{
    const struct span_copy *const span = &search->found.items[index].span;
    const uint32_t link = links_nearest_parent_id(span->links);
    uint32_t named = 0, enclosing = 0;
    for (uint32_t i = 0; i < index; i++) {
        const struct span_copy *const other = &search->found.items[i].span;
        named = link && links_id(other->links) == link ? i + 1 : named;
        enclosing = descent_is_nested(other, span) ? i + 1 : enclosing;
    }
    if (links_parent_id(span->links) && (named || link == links_id(search->task->links)))
        return named;
    return enclosing || descent_is_nested(search->task, span) ? enclosing : named;
}

/* Gives the instance its spans. Returns whether any descendant has an id. */
static bool add_descendants(struct descendant_search search)
{
    const struct span_copy *const task = search.task;
    struct slow_instance *const slow = search.slow;
    VEC_EACH (buffer, &search.buffers->list) {
        int failures = 0;
        while (failures < BUFFER_ATTEMPTS && !add_from_buffer(&search, buffer))
            failures++;
        slow->spans_uncounted |= failures == BUFFER_ATTEMPTS;
    }
    VEC_EACH (chunk, &search.index->chunks)
        if (descent_is_possible(task, &chunk->summary))
            add_from_chunk(&search, chunk, task);

    const bool has_links = seg_load(search.segment->mapping.header->has_links);
    size_t ids = 0;
    for (size_t i = 0; has_links && i < search.found.count; i++)
        if (links_id(search.found.items[i].span.links))
            add_children_by_id(&search, search.found.items[i].span, ids++ < MAX_IDS_SEARCHED);
    slow->spans_uncounted |=
        seg_load(search.table->losses[task->start % SEG_SLOW_LOSSES]) >= task->start ||
        ((ids || links_id(task->links)) && seg_load(search.table->links_lost_until) >= task->start);

    keep_longest(&search);
    for (uint32_t i = 0; i < search.found.count; i++) {
        const struct descendant *const descendant = &search.found.items[i];
        const struct clock_conversion *const conversion =
            conversion_of(search.segment, descendant->path);
        const int64_t begin_ns = ticks_to_time(conversion, descendant->span.start);
        const int64_t end_ns =
            ticks_to_time(conversion, descendant->span.start + descendant->span.duration);
        vec_push(&slow->spans,
                 (struct slow_span){descendant->path, descendant->thread_name, begin_ns,
                                    MAX(end_ns, begin_ns), parent_of(&search, i),
                                    (uint32_t)(descendant->span.what >> 32)});
    }
    vec_free(&search.found);
    map_free(&search.added_by_id);
    return ids > 0;
}

static void mark_new_instances(struct segment *segment, const struct seg_slow_table *table)
{
    for (size_t i = 0; i < SEG_SLOW_ENTRIES && i < seg_load(table->used); i++) {
        if (i == segment->slow.count)
            vec_push(&segment->slow, (struct known_slow){0});
        struct known_slow *const known = &segment->slow.items[i];
        const struct seg_slow *const shared =
            known->shared
                ? known->shared
                : MAPPING_OPTIONAL(struct seg_slow, &segment->mapping, seg_load(table->entries[i]));
        const uint64_t id = shared ? seg_load(shared->id) : 0;
        if (shared && id != known->id)
            *known =
                (struct known_slow){shared, id, seg_slow_read_task(shared), .is_dirty = id != 0};
    }
}

static void mark_late_descendants(struct segment *segment, int64_t now_ns)
{
    VEC_EACH (slot, &segment->slots) {
        struct span_index fresh = {0};
        for (unsigned tier = 0; tier < TIERS; tier++)
            slot->next_searched_span[tier] = index_ring(&fresh, &segment->mapping, slot, tier,
                                                        slot->next_searched_span[tier], 0);
        VEC_EACH (known, &segment->slow)
            if (fresh.chunks.count && known->id && !known->is_dirty)
                known->is_dirty =
                    now_ns < known->search_until_ns || has_descendant(&fresh, &known->task);
        vec_free(&fresh.spans);
        vec_free(&fresh.chunks);
    }
}

/* Copies the spans that may descend from a dirty instance. Only links cross threads. */
static struct span_index index_rings(struct segment *segment, bool has_links)
{
    struct span_index index = {0};
    VEC_EACH (slot, &segment->slots) {
        uint64_t since = UINT64_MAX;
        VEC_EACH (known, &segment->slow) {
            const struct span_copy *const task = &known->task;
            if (known->is_dirty &&
                (has_links || (!task->is_leaf && task->what >> 32 == slot->serial)))
                since = MIN(since, task->what & SEG_WHAT_USER_CLOCK ? 0 : task->start);
        }
        for (unsigned tier = 0; since != UINT64_MAX && tier < TIERS; tier++)
            index_ring(&index, &segment->mapping, slot, tier, 0, since);
    }
    return index;
}

/* Fails if the entry now holds another instance. */
static bool read_instance(struct segment *segment, struct known_slow *known)
{
    const struct seg_slow *const shared = known->shared;
    const struct known_node *const node =
        seg_load(shared->id) == known->id ? node_at(segment, seg_untag(known->task.what)) : NULL;
    if (!node || !mapping_expect(&segment->mapping, !path_is_facet(node->path),
                                 "a slow instance is no task"))
        return false;

    const struct clock_conversion *const conversion = conversion_of(segment, node->path);
    struct slow_instance *const slow = &known->instance;
    *slow = (struct slow_instance){.id = known->id,
                                   .path = node->path,
                                   .thread_name = thread_name_of(segment, shared->thread_name),
                                   .thread = seg_load(shared->thread),
                                   .begin_ns = ticks_to_time(conversion, known->task.start)};
    const uint64_t duration_ns = ticks_to_duration(conversion, known->task.duration);
    slow->end_ns =
        slow->begin_ns + (int64_t)MIN(duration_ns, (uint64_t)(TIME_MAX - slow->begin_ns));

    /* The short waits of one instance are estimates, which may add up to more than its duration. */
    union measures *const measures = &slow->measures;
    measures_copy(measures, &shared->measures);
    measures_convert(measures, segment, slow->path, slow_duration_ns(slow));
    measures->blocked_ns = MIN(measures->blocked_ns, measures->measured_ns);
    measures->ready_ns = MIN(measures->ready_ns, measures->measured_ns - measures->blocked_ns);

    if (known->task.what & SEG_SPAN_HAS_METADATA)
        slow->metadata = metadata_read(&shared->metadata, &(uint64_t){0});
    if (seg_load(shared->id) == known->id)
        return true;
    slow_free(slow);
    return false;
}

static void emit_dirty(struct segment *segment, const struct seg_slow_table *table, bool has_links,
                       struct update *update)
{
    /* The buffers are found after the rings are copied: a span that has left a ring is in one. */
    struct span_index index = index_rings(segment, has_links);
    struct map by_task = find_buffers(segment);
    VEC_EACH (known, &segment->slow) {
        if (!known->is_dirty)
            continue;
        struct slow_instance *const slow = &known->instance;
        struct task_buffers buffers = buffers_of(&by_task, known);
        if (add_descendants((struct descendant_search){segment, table, &index, &known->task,
                                                       &buffers, .slow = slow}))
            known->search_until_ns = slow->end_ns + LATE_CHILD_WAIT_NS;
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
    free_buffers(&by_task);
    vec_free(&index.spans);
    vec_free(&index.chunks);
}

void slow_poll(struct segment *segment, struct update *update)
{
    const struct seg_header *const header = segment->mapping.header;
    const struct seg_slow_table *const table =
        MAPPING_OPTIONAL(struct seg_slow_table, &segment->mapping, seg_load(header->slow));
    if (!table)
        return;
    const bool has_links = seg_load(header->has_links);
    mark_new_instances(segment, table);
    if (has_links)
        mark_late_descendants(segment, update->snapshot.time_ns);

    /* Instances are read first, since the collector soon replaces them if durations are rising. */
    struct map by_task = find_buffers(segment);
    bool is_any_dirty = false;
    VEC_EACH (known, &segment->slow) {
        known->is_dirty |=
            known->id && buffers_of(&by_task, known).checksum != known->buffers_checksum;
        known->is_dirty = known->is_dirty && read_instance(segment, known);
        is_any_dirty |= known->is_dirty;
    }
    free_buffers(&by_task);
    if (is_any_dirty)
        emit_dirty(segment, table, has_links, update);
}
