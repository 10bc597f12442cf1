#include "collector/core/child_buffers.h"

#include "collector/base/allocator.h"

/* Most tasks have few descendants on any one thread, so a buffer starts small. */
enum { SMALL_CAPACITY = 8, MAX_BUFFERS = 1024, MIN_TAKES_PER_SWEEP = 8 };

/* The private side of a seg_child_buffer. */
struct child_buffer {
    struct seg_child_buffer *shared;
    struct child_buffer *next;  /* in `all` */
    struct child_buffer *chain; /* in its bucket, or in a free list */
    uint32_t serial, capacity;
    bool is_needed; /* set only during a sweep */
    uint8_t heap[]; /* once the buffer is full, a min-heap of its spans' indexes, by duration */
};

_Static_assert(SEG_SLOW_SPANS <= UINT8_MAX, "the heap's indexes are bytes");

static struct child_buffer **bucket_of(struct child_buffers *buffers, uint64_t key)
{
    return &buffers->buckets[hash_mix(0, key) % CHILD_BUFFER_BUCKETS];
}

static struct child_buffer **free_list(struct child_buffers *buffers, uint32_t capacity)
{
    return capacity == SMALL_CAPACITY ? &buffers->free_small : &buffers->free_large;
}

static void push(struct child_buffer **list, struct child_buffer *buffer)
{
    buffer->chain = *list;
    *list = buffer;
}

static void mark_needed(void *buffers, const struct span_copy *task)
{
    const uint64_t key = descent_task_key(task);
    for (struct child_buffer *buffer = *bucket_of(buffers, key); buffer; buffer = buffer->chain)
        buffer->is_needed |= seg_load_relaxed(buffer->shared->key) == key;
}

/* Frees the buffers of tasks that are neither open nor retained, by mark and sweep. */
static void sweep(struct child_buffers *buffers)
{
    /* Open tasks come first, because a task is retained before it stops being open. */
    open_lists_visit(UINT64_MAX, mark_needed, buffers);
    slow_visit(0, mark_needed, buffers);

    *buffers = (struct child_buffers){.all = buffers->all, .count = buffers->count};
    uint32_t needed = 0;
    for (struct child_buffer *buffer = buffers->all; buffer; buffer = buffer->next) {
        if (buffer->is_needed) {
            push(bucket_of(buffers, seg_load_relaxed(buffer->shared->key)), buffer);
            needed++;
        } else {
            seg_store(buffer->shared->key, 0);
            push(free_list(buffers, buffer->capacity), buffer);
        }
        buffer->is_needed = false;
    }
    buffers->takes_until_sweep = needed / 4 + MIN_TAKES_PER_SWEEP;
}

static struct child_buffer *allocate(struct child_buffers *buffers, struct seg_slot *slot,
                                     uint32_t capacity)
{
    seg_offset offset = 0;
    struct seg_child_buffer *const shared =
        buffers->count < MAX_BUFFERS
            ? memory_shared(sizeof *shared + capacity * sizeof *shared->spans, NEED_EXTRA, &offset)
            : NULL;
    struct child_buffer *const buffer =
        shared ? memory_private(sizeof *buffer + capacity, NEED_DETAIL) : NULL;
    if (!buffer)
        return NULL;
    *buffer = (struct child_buffer){shared, buffers->all, .capacity = capacity};
    buffers->all = buffer;
    buffers->count++;
    shared->next = seg_load_relaxed(slot->child_buffers);
    seg_store(slot->child_buffers, offset);
    return buffer;
}

/* Returns an empty buffer with an odd version, or null. */
static struct child_buffer *take(struct child_buffers *buffers, struct seg_slot *slot, uint64_t key,
                                 uint32_t capacity)
{
    struct child_buffer **const list = free_list(buffers, capacity), *buffer = *list;
    if (buffer)
        *list = buffer->chain;
    else if (!(buffer = allocate(buffers, slot, capacity)))
        return NULL;
    buffer->serial = seg_load_relaxed(slot->serial);
    push(bucket_of(buffers, key), buffer);

    struct seg_child_buffer *const shared = buffer->shared;
    seg_increment(&shared->version);
    seg_store(shared->count, 0);
    seg_store(shared->dropped, 0);
    seg_store(shared->is_unsure, 0);
    for (int tier = 0; tier < TIERS; tier++)
        seg_store(shared->saved_until[tier], 0);
    slow_store_thread_name(slot, shared->thread_name);
    seg_store(shared->key, key);
    return buffer;
}

/* Returns the present thread's buffer for a task with an odd version, or null. */
static struct child_buffer *begin_write(struct child_buffers *buffers, struct seg_slot *slot,
                                        uint64_t key)
{
    for (struct child_buffer *buffer = *bucket_of(buffers, key); buffer; buffer = buffer->chain) {
        if (seg_load_relaxed(buffer->shared->key) == key &&
            buffer->serial == seg_load_relaxed(slot->serial)) {
            seg_increment(&buffer->shared->version);
            return buffer;
        }
    }
    if (!buffers->takes_until_sweep)
        sweep(buffers);
    buffers->takes_until_sweep--;
    return take(buffers, slot, key, SMALL_CAPACITY);
}

static bool is_full(const struct child_buffer *buffer)
{
    return seg_load_relaxed(buffer->shared->count) == buffer->capacity;
}

static uint64_t heap_duration(const struct child_buffer *buffer, uint32_t position)
{
    return seg_load_relaxed(buffer->shared->spans[buffer->heap[position]].span.duration);
}

static void sift_down(struct child_buffer *buffer, uint32_t position)
{
    const uint8_t index = buffer->heap[position];
    const uint64_t duration = heap_duration(buffer, position);
    for (uint32_t child; (child = 2 * position + 1) < buffer->capacity; position = child) {
        child += child + 1 < buffer->capacity &&
                 heap_duration(buffer, child + 1) < heap_duration(buffer, child);
        if (heap_duration(buffer, child) >= duration)
            break;
        buffer->heap[position] = buffer->heap[child];
    }
    buffer->heap[position] = index;
}

/* In a full buffer, the span replaces the shortest one if it is longer. */
static void add(struct child_buffer *buffer, const struct span_copy *span)
{
    struct seg_child *const spans = buffer->shared->spans;
    if (is_full(buffer)) {
        seg_increment(&buffer->shared->dropped);
        if (span->duration > heap_duration(buffer, 0)) {
            span_write(&spans[buffer->heap[0]].span, &spans[buffer->heap[0]].links, span);
            sift_down(buffer, 0);
        }
        return;
    }
    const uint32_t index = seg_load_relaxed(buffer->shared->count);
    span_write(&spans[index].span, &spans[index].links, span);
    seg_store(buffer->shared->count, index + 1);
    buffer->heap[index] = (uint8_t)index;
    for (uint32_t position = is_full(buffer) ? buffer->capacity / 2 : 0; position > 0; position--)
        sift_down(buffer, position - 1);
}

/* Moves to a large buffer if there is memory for one. The next sweep frees the small buffer. */
static struct child_buffer *enlarge(struct child_buffers *buffers, struct seg_slot *slot,
                                    struct child_buffer *small)
{
    struct seg_child_buffer *const old = small->shared;
    struct child_buffer *const large =
        take(buffers, slot, seg_load_relaxed(old->key), SEG_SLOW_SPANS);
    if (!large)
        return small;
    for (uint32_t i = 0; i < SMALL_CAPACITY; i++) {
        const struct span_copy span = span_read(&old->spans[i].span, &old->spans[i].links, 0);
        add(large, &span);
    }
    for (int tier = 0; tier < TIERS; tier++)
        seg_store(large->shared->saved_until[tier], seg_load_relaxed(old->saved_until[tier]));
    seg_store(large->shared->is_unsure, seg_load_relaxed(old->is_unsure));
    seg_store(old->key, 0);
    seg_increment(&old->version);
    return large;
}

/*
 * For a full buffer: counts the spans from `index` on as dropped, up to the first that is long
 * enough to be stored, and returns its index. In a flood inside a long task, every span comes here.
 */
static size_t drop_short(const struct child_buffer *buffer, const struct evicted_spans *evicted,
                         size_t index)
{
    const uint64_t shortest = heap_duration(buffer, 0);
    const struct seg_span *span = evicted->spans + index;
    const struct seg_span *const stop = evicted->spans + evicted->count;
#pragma GCC unroll 8
    for (; span != stop; span++)
        if (unlikely(seg_load_relaxed(span->duration) > shortest))
            break;
    const size_t next = (size_t)(span - evicted->spans);
    seg_store(buffer->shared->dropped, seg_load_relaxed(buffer->shared->dropped) + next - index);
    return next;
}

void child_buffers_save(struct child_buffers *buffers, struct seg_slot *slot,
                        const struct span_copy *task, const struct evicted_spans *evicted,
                        const struct span_summary *summary)
{
    const bool all_descend = descent_is_certain(task, summary);
    struct child_buffer *buffer = NULL;
    for (size_t i = 0; i < evicted->count; i++) {
        const struct span_copy span = span_read(evicted->spans, evicted->links, i);
        const enum descent descent = all_descend ? DESCENT_YES : descent_of(task, &span);
        if (descent == DESCENT_NO)
            continue;
        if (!buffer && !(buffer = begin_write(buffers, slot, descent_task_key(task)))) {
            slow_note_loss(task->start);
            return;
        }
        if (descent == DESCENT_UNSURE) {
            seg_store(buffer->shared->is_unsure, 1);
            continue;
        }
        const bool has_dropped = seg_load_relaxed(buffer->shared->dropped);
        if (buffer->capacity == SMALL_CAPACITY && is_full(buffer) && !has_dropped)
            buffer = enlarge(buffers, slot, buffer);
        add(buffer, &span);
        if (all_descend && has_dropped)
            i = drop_short(buffer, evicted, i + 1) - 1;
    }
    if (buffer) {
        seg_store(buffer->shared->saved_until[evicted->tier], evicted->until);
        seg_increment(&buffer->shared->version);
    }
}
