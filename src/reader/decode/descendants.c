#include "reader/decode/descendants.h"

enum { CHUNK_SPANS = 256 };

/* Without limits, a long chain of links would have every descendant compared with every span. */
enum { MAX_FOLLOWED_CHUNKS = 32, MAX_FOLLOWED_IDS = 2 * SEG_SLOW_SPANS };

struct descendant {
    struct span_copy span;
    const char *thread_name;
    const struct path *path; /* looked up only for the longest */
};

struct descendant_search {
    struct segment *segment;
    const struct span_copy *task;
    const struct span_index *index;
    buffer_refs *buffers;
    struct slow_instance *slow;
    VEC(struct descendant) found;
    struct map followed; /* the offsets in the index of the spans that follow_id added */
    size_t followed_chunks;
};

uint64_t span_index_add(struct span_index *index, struct mapping *mapping,
                        const struct known_slot *slot, unsigned tier, uint64_t first,
                        uint64_t since_ticks)
{
    /* The spans of the slot's earlier threads were spilled when the slot was reused. */
    const struct seg_ring *const ring = &slot->shared->rings[tier];
    const uint64_t head = seg_load(ring->head), own_first = seg_load(ring->first);
    struct ring_range range = {slot, tier, MAX(first, own_first), head};
    size_t offset = index->copy.spans.count;
    ring_copy_append(&index->copy, mapping, &range, since_ticks);
    for (size_t count; (count = MIN(head - range.first, CHUNK_SPANS)); offset += count) {
        range.head = range.first + count;
        struct span_chunk *const chunk =
            vec_push(&index->chunks, (struct span_chunk){range, .offset = offset});
        descent_summarize(&chunk->summary, &index->copy.spans.items[offset],
                          &index->copy.links.items[offset], count);
        range.first = range.head;
    }
    return seg_load(slot->shared->serial) == slot->serial ? head : first;
}

static size_t end_of(const struct span_chunk *chunk)
{
    return chunk->offset + (chunk->range.head - chunk->range.first);
}

bool span_index_has_descendant(const struct span_index *index, const struct span_copy *task)
{
    VEC_EACH (chunk, &index->chunks) {
        const size_t end = descent_is_possible(task, &chunk->summary) ? end_of(chunk) : 0;
        for (size_t i = chunk->offset; i < end; i++) {
            const struct span_copy span = ring_copy_at(&index->copy, i);
            if (descent_of(task, &span) != DESCENT_NO)
                return true;
        }
    }
    return false;
}

void span_index_free(struct span_index *index)
{
    ring_copy_free(&index->copy);
    vec_free(&index->chunks);
}

const char *thread_name_read(struct segment *segment, const _Atomic uint64_t words[SEG_NAME_WORDS])
{
    uint64_t copy[SEG_NAME_WORDS];
    for (int i = 0; i < SEG_NAME_WORDS; i++)
        copy[i] = seg_load(words[i]);
    return catalog_name(segment->catalog, (const char *)copy, LIMIT_THREAD_NAME_BYTES);
}

/* Fails, and adds nothing, if the collector wrote to the buffer meanwhile. */
static bool add_from_buffer(struct descendant_search *search, struct buffer_ref *buffer)
{
    const struct seg_child_buffer *shared = buffer->shared;
    const uint64_t version = seg_load(shared->version);
    const uint32_t claimed = seg_load(shared->count), count = MIN(claimed, SEG_SLOW_SPANS);
    if (version % 2 || seg_load(shared->key) != descent_task_key(search->task) ||
        !(shared = mapping_at(&search->segment->mapping, buffer->offset,
                              sizeof *shared + count * sizeof *shared->spans)))
        return false;

    const size_t before = search->found.count;
    const char *const name = thread_name_read(search->segment, shared->thread_name);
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
    search->slow->spans_missing =
        MIN(search->slow->spans_missing + MIN(dropped, AMOUNT_MAX), AMOUNT_MAX);
    return true;
}

/* Adds the chunk's descendants of `ancestor`, which is the instance or one of its descendants. */
static void add_from_chunk(struct descendant_search *search, const struct span_chunk *chunk,
                           const struct span_copy *ancestor)
{
    const bool is_instance = ancestor == search->task;
    const struct ring_range *const range = &chunk->range;
    uint64_t first = range->first;
    VEC_EACH (buffer, search->buffers)
        if (is_instance && buffer->slot == range->slot)
            first = CLAMP(buffer->saved_until[range->tier], first, range->head);

    const char *const name =
        catalog_name(search->segment->catalog, range->slot->state.name, SIZE_MAX);
    for (size_t i = chunk->offset + (first - range->first); i < end_of(chunk); i++) {
        const struct span_copy span = ring_copy_at(&search->index->copy, i);
        const enum descent descent = descent_of(ancestor, &span);
        if (descent == DESCENT_NO ||
            (!is_instance && (descent_of(search->task, &span) == DESCENT_YES ||
                              descent_task_key(&span) == descent_task_key(search->task) ||
                              MAP_FIND(bool, &search->followed, i))))
            continue;
        search->slow->spans_uncounted |= descent == DESCENT_UNSURE;
        if (descent == DESCENT_YES)
            vec_push(&search->found, (struct descendant){span, .thread_name = name});
        if (descent == DESCENT_YES && !is_instance)
            *MAP_GET(bool, &search->followed, i) = true;
    }
}

/*
 * A descendant with an id may have children that the rules of descent.h do not connect to the
 * instance: orphans, and any children if the root of its trace is outside the instance. Those are
 * not spilled, so they are found only while the rings hold them.
 */
static void follow_id(struct descendant_search *search, const struct seg_slow_table *table,
                      struct span_copy parent, bool may_search)
{
    const uint64_t trace_id = parent.links.trace_id;
    const bool only_orphans = !trace_id || descent_is_by_trace(search->task, &parent) ||
                              trace_id == trace_id_of_orphan(links_id(search->task->links));
    const uint64_t evicted_until =
        seg_load(*(only_orphans ? &table->orphans_evicted_until : &table->links_evicted_until));
    search->slow->spans_uncounted |= evicted_until >= parent.start;
    if (!may_search) {
        search->slow->spans_uncounted |= !only_orphans;
        return;
    }
    VEC_EACH (chunk, &search->index->chunks) {
        if (only_orphans ? !descent_may_have_orphans(&parent, &chunk->summary)
                         : !descent_is_possible(&parent, &chunk->summary))
            continue;
        if (search->followed_chunks++ >= MAX_FOLLOWED_CHUNKS) {
            search->slow->spans_uncounted = true;
            return;
        }
        add_from_chunk(search, chunk, &parent);
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct span_copy *const a = &((const struct descendant *)left)->span,
                                  *const b = &((const struct descendant *)right)->span;
    int order = COMPARE(b->duration, a->duration);
    order = order ? order : COMPARE(a->start, b->start);
    return order ? order : COMPARE(a->what, b->what);
}

static int parents_first(const void *left, const void *right)
{
    const struct descendant *const a = left, *const b = right;
    int order = COMPARE(a->span.start, b->span.start);
    order = order ? order : COMPARE(b->span.duration, a->span.duration);
    return order ? order : COMPARE(a->path->depth, b->path->depth);
}

/* Times that the program gave can put a task within the instance although its path is elsewhere. */
static bool only_seems_nested(const struct descendant_search *search,
                              const struct descendant *descendant)
{
    if (!(descendant->span.what & SEG_SPAN_GIVEN) || descendant->span.links.trace_id)
        return false;
    const struct known_node *const node =
        node_at(search->segment, seg_untag(descendant->span.what));
    const struct path *ancestor = node ? node->path->key.parent : NULL;
    while (ancestor && ancestor != search->slow->path)
        ancestor = ancestor->key.parent;
    return !ancestor;
}

static void keep_longest(struct descendant_search *search)
{
    vec_sort(&search->found, longest_first);
    size_t count = 0;
    VEC_EACH (descendant, &search->found) {
        if (only_seems_nested(search, descendant))
            continue;
        if (count == SEG_SLOW_SPANS) {
            search->slow->spans_missing++;
            continue;
        }
        const struct known_node *const node =
            node_at(search->segment, seg_untag(descendant->span.what));
        descendant->path = node ? node->path : NULL;
        if (node && !path_is_facet(node->path))
            search->found.items[count++] = *descendant;
    }
    search->found.count = count;
    vec_sort(&search->found, parents_first);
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

bool descendants_gather(struct segment *segment, const struct seg_slow_table *table,
                        const struct span_index *index, buffer_refs *buffers,
                        const struct span_copy *task, struct slow_instance *slow)
{
    enum { ATTEMPTS = 3 };
    struct descendant_search search = {segment, task, index, buffers, .slow = slow};
    VEC_EACH (buffer, buffers) {
        int failures = 0;
        while (failures < ATTEMPTS && !add_from_buffer(&search, buffer))
            failures++;
        slow->spans_uncounted |= failures == ATTEMPTS;
    }
    VEC_EACH (chunk, &index->chunks)
        if (descent_is_possible(task, &chunk->summary))
            add_from_chunk(&search, chunk, task);

    const bool has_links = seg_load(segment->mapping.header->has_links);
    size_t ids = 0;
    for (size_t i = 0; has_links && i < search.found.count; i++)
        if (links_id(search.found.items[i].span.links))
            follow_id(&search, table, search.found.items[i].span, ids++ < MAX_FOLLOWED_IDS);
    slow->spans_uncounted |=
        seg_load(table->losses[task->start % SEG_SLOW_LOSSES]) >= task->start ||
        ((ids || links_id(task->links)) && seg_load(table->unlinked_until) >= task->start);

    keep_longest(&search);
    for (uint32_t i = 0; i < search.found.count; i++) {
        const struct descendant *const descendant = &search.found.items[i];
        const struct clock_conversion *const conversion = conversion_of(segment, descendant->path);
        const int64_t begin_ns = ticks_to_time(conversion, descendant->span.start);
        const int64_t end_ns =
            ticks_to_time(conversion, descendant->span.start + descendant->span.duration);
        vec_push(&slow->spans,
                 (struct slow_span){descendant->path, descendant->thread_name, begin_ns,
                                    MAX(end_ns, begin_ns), parent_of(&search, i),
                                    (uint32_t)(descendant->span.what >> 32)});
    }
    vec_free(&search.found);
    map_free(&search.followed);
    return ids > 0;
}
