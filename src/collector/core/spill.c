#include "collector/core/spill.h"

#include "collector/base/collector_state.h"

/*
 * Each ancestor costs a pass over the spans, and thousands of async tasks can be open. So only the
 * oldest of those get a pass, being the likeliest to be slow. The rest are marked as incomplete.
 */
enum { MAX_ASYNC_ANCESTORS = 48 };

struct ancestor_search {
    struct spill *spill;
    const struct evicted_spans *evicted;
    struct span_summary summary;
    struct span_copy async[MAX_ASYNC_ANCESTORS + 1]; /* oldest first */
    size_t async_count;
};

void open_lists_add(struct open_task_list *list)
{
    while (!atomic_compare_exchange_weak(&collector_state->open_lists, &list->next, list))
        continue;
}

/* Visits the counted tasks that began by `until`. A task that stays open is never missed. */
static void open_list_visit(const struct open_task_list *list, uint64_t until, task_visitor *visit,
                            void *context)
{
    const uint32_t count = seg_load(list->count);
    const struct seg_open *const entries = seg_load(list->entries);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t what = seg_load(entries[i].what);
        if (!what && list->is_stack)
            return;
        const uint64_t start = seg_load(entries[i].start);
        if (seg_untag(what) && (start <= until || what & SEG_WHAT_USER_CLOCK))
            visit(context, &(struct span_copy){start, DURATION_OPEN, what,
                                               .links = links_read(&entries[i].links)});
    }
}

static void open_lists_visit(uint64_t until, task_visitor *visit, void *context)
{
    for (const struct open_task_list *list = seg_load(collector_state->open_lists); list;
         list = list->next)
        open_list_visit(list, until, visit, context);
}

/* Most tasks have few descendants on any one thread, so a buffer starts small. */
enum { SMALL_CAPACITY = 8, MAX_BUFFERS = 1024, MIN_TAKES_PER_SWEEP = 8 };

/* The private side of a seg_child_buffer. */
struct child_buffer {
    struct seg_child_buffer *shared;
    struct child_buffer *next;  /* in `all` */
    struct child_buffer *chain; /* in its bucket, or in a free list */
    uint32_t serial, capacity;
    uint32_t shortest; /* the index of its shortest span, once it is full */
    bool is_needed;    /* set only during a sweep */
};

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
            ? memory_shared(sizeof *shared + capacity * sizeof *shared->spans, PRIORITY_LOWEST,
                            &offset)
            : NULL;
    struct child_buffer *const buffer =
        shared ? memory_private(sizeof *buffer, PRIORITY_LOW) : NULL;
    if (!buffer)
        return NULL;
    *buffer = (struct child_buffer){shared, buffers->all, .capacity = capacity};
    buffers->all = buffer;
    buffers->count++;
    shared->next = seg_load_relaxed(slot->child_buffers);
    seg_store(slot->child_buffers, offset);
    return buffer;
}

/* Returns an empty buffer, or null. Its seqlock version is left odd, to show a write under way. */
static struct child_buffer *take_buffer(struct child_buffers *buffers, struct seg_slot *slot,
                                        uint64_t key, uint32_t capacity)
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

/* Finds or makes this thread's buffer for a task, and makes its seqlock version odd. Or null. */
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
    return take_buffer(buffers, slot, key, SMALL_CAPACITY);
}

static bool is_full(const struct child_buffer *buffer)
{
    return seg_load_relaxed(buffer->shared->count) == buffer->capacity;
}

static uint64_t duration_at(const struct child_buffer *buffer, uint32_t index)
{
    return seg_load_relaxed(buffer->shared->spans[index].span.duration);
}

/* In a full buffer, the span replaces the shortest one if it is longer. */
static void add_span(struct child_buffer *buffer, const struct span_copy *span)
{
    struct seg_child_buffer *const shared = buffer->shared;
    const uint32_t count = seg_load_relaxed(shared->count);
    const uint32_t index = is_full(buffer) ? buffer->shortest : count;
    if (is_full(buffer)) {
        seg_increment(&shared->dropped);
        if (span->duration <= duration_at(buffer, index))
            return;
    }
    span_write(&shared->spans[index].span, &shared->spans[index].links, span);
    seg_store(shared->count, count + (index == count));

    uint64_t min_duration = UINT64_MAX;
    for (uint32_t i = is_full(buffer) ? buffer->capacity : 0; i-- > 0;) {
        if (duration_at(buffer, i) < min_duration) {
            min_duration = duration_at(buffer, i);
            buffer->shortest = i;
        }
    }
}

/* Moves to a large buffer if there is memory for one. The next sweep frees the small buffer. */
static struct child_buffer *enlarge(struct child_buffers *buffers, struct seg_slot *slot,
                                    struct child_buffer *small)
{
    struct seg_child_buffer *const old = small->shared;
    struct child_buffer *const large =
        take_buffer(buffers, slot, seg_load_relaxed(old->key), SEG_SLOW_SPANS);
    if (!large)
        return small;
    for (uint32_t i = 0; i < SMALL_CAPACITY; i++) {
        const struct span_copy span = span_read(&old->spans[i].span, &old->spans[i].links, 0);
        add_span(large, &span);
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
    const uint64_t shortest = duration_at(buffer, buffer->shortest);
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

/* Saves the spans that descend from the task. With no memory for them, it notes the loss. */
static void save_descendants(void *context, const struct span_copy *task)
{
    const struct ancestor_search *const search = context;
    const struct evicted_spans *const evicted = search->evicted;
    struct child_buffers *const buffers = &search->spill->buffers;
    struct seg_slot *const slot = search->spill->writer.slot;
    if (!descent_is_possible(task, &search->summary))
        return;

    const bool all_descend = descent_is_certain(task, &search->summary);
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
        add_span(buffer, &span);
        if (all_descend && has_dropped)
            i = drop_short(buffer, evicted, i + 1) - 1;
    }
    if (buffer) {
        seg_store(buffer->shared->saved_until[evicted->tier], evicted->until);
        seg_increment(&buffer->shared->version);
    }
}

static void consider_open(void *context, const struct span_copy *task)
{
    struct ancestor_search *const search = context;
    if (!(task->what & SEG_WHAT_ASYNC)) {
        save_descendants(search, task);
    } else if (descent_is_possible(task, &search->summary)) {
        size_t at = search->async_count++;
        for (; at > 0 && search->async[at - 1].start > task->start; at--)
            search->async[at] = search->async[at - 1];
        search->async[at] = *task;
        if (search->async_count > MAX_ASYNC_ANCESTORS)
            slow_note_loss(search->async[--search->async_count].start);
    }
}

static void set_found(void *found, const struct span_copy *task)
{
    (void)task;
    *(bool *)found = true;
}

static uint64_t end_of(const struct seg_span *span)
{
    return seg_load_relaxed(span->start) + seg_load_relaxed(span->duration);
}

void spill_spans(struct spill *spill, const struct evicted_spans *evicted)
{
    /* Ordinary spans are in order of their ends, and descend only from this thread's tasks. */
    const struct seg_span *const spans = evicted->spans;
    const uint64_t first_end = end_of(spans), last_end = end_of(&spans[evicted->count - 1]);
    bool may_have_ancestor =
        spill->has_linked_or_given || spill->writer.retained_until >= first_end;
    if (!may_have_ancestor)
        open_list_visit(spill->stack, last_end, set_found, &may_have_ancestor);
    if (!may_have_ancestor)
        return;

    struct ancestor_search search = {.spill = spill, .evicted = evicted};
    struct span_summary *const summary = &search.summary;
    /* For a flood of short nested tasks, the first and the last span give the summary. */
    if (evicted->tier == 0 && !spill->has_linked_or_given && !spill->has_async)
        *summary = (struct span_summary){first_end - (1U << TIER_FIRST_LOG2), last_end,
                                         .stack = seg_load_relaxed(spans->what) >> 32 << 32};
    else
        descent_summarize(summary, spans, evicted->links, evicted->count);

    /* Open tasks come first, because a task is retained before it stops being open. */
    if (summary->has_links) {
        slow_note_evicted_links(summary);
        open_lists_visit(summary->last_end, consider_open, &search);
    } else {
        open_list_visit(spill->stack, summary->last_end, save_descendants, &search);
    }
    for (size_t i = 0; i < search.async_count; i++)
        save_descendants(&search, &search.async[i]);
    slow_visit(spill->has_linked_or_given ? 0 : summary->first_start, save_descendants, &search);
}
