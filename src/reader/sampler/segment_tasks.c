#include "reader/sampler/segment_tasks.h"

#include "reader/decode/segment_state.h"

enum { MAX_SLOTS = 4 * LIMIT_THREADS, MAX_RING_SPANS = 1 << 16 };

bool tasks_are_in_other_pid_namespace(const struct segment *segment)
{
    return segment->in_other_pid_namespace;
}

uint32_t tasks_list_threads(struct task_source *source)
{
    if (!source->segment)
        return 0;
    struct mapping *const mapping = &source->segment->mapping;
    const uint32_t known_serial = source->newest_serial;
    uint32_t new_and_alive = 0;
    source->threads.count = 0;
    mapping_begin(mapping);
    seg_offset offset = seg_load(mapping->header->slots);
    for (int i = 0; offset && i < MAX_SLOTS; i++) {
        const struct seg_slot *const slot = MAPPING_AT(struct seg_slot, mapping, offset);
        if (!slot)
            break;
        const uint32_t serial = seg_load(slot->serial);
        const uint64_t ready_ns = seg_load(slot->start_ready_ns);
        const struct task_thread thread = {source->segment,
                                           slot,
                                           serial,
                                           seg_load(slot->tid),
                                           seg_load(slot->flags) & SEG_THREAD_IGNORED,
                                           seg_load(slot->flags) & SEG_THREAD_NAMED,
                                           seg_load(slot->exit_order) != 0,
                                           seg_load(slot->start_cpu_ns),
                                           .start_ready_ns =
                                               ready_ns == SEG_READY_UNKNOWN ? 0 : ready_ns};
        const bool is_alive = serial && thread.tid > 0 && !thread.has_exited;
        if ((is_alive || serial > known_serial) && seg_load(slot->serial) == serial)
            vec_push(&source->threads, thread);
        new_and_alive += is_alive && thread.serial > known_serial;
        source->newest_serial = MAX(source->newest_serial, thread.serial);
        offset = slot->next;
    }
    mapping_end(mapping);
    return (uint32_t)amount_subtract(source->newest_serial - known_serial, new_and_alive);
}

/* Of the tasks that were open at `time_ns`, the one that began last is the innermost. */
struct task_search {
    struct segment *segment;
    uint32_t serial;
    int64_t time_ns, begin_ns;
    const struct path *path;
    seg_offset node;
    uint64_t lost_below_ticks; /* a span of fewer ticks than this may have been overwritten */
};

static int64_t time_of(const struct task_search *search, uint64_t ticks)
{
    return ticks_to_time(search->segment->ticks, ticks);
}

/* Returns whether the task is this thread's and had begun by `time_ns`. Keeps the innermost. */
static bool consider_task(struct task_search *search, uint64_t what, uint64_t start)
{
    const int64_t begin_ns = time_of(search, start);
    if (begin_ns > search->time_ns || what >> 32 != search->serial || !seg_untag(what))
        return false;
    const struct known_node *const node = node_at(search->segment, seg_untag(what));
    if (!node || !path_is_ordinary_task(node->path))
        return false;

    const struct path *const best = search->path;
    if (!best || begin_ns > search->begin_ns ||
        (begin_ns == search->begin_ns && node->path->depth > best->depth)) {
        search->path = node->path;
        search->node = seg_untag(what);
        search->begin_ns = begin_ns;
    }
    return true;
}

static void search_stack(struct task_search *search, const struct seg_slot *slot)
{
    const seg_offset tagged = seg_load(slot->stack);
    const uint64_t capacity = MIN(UINT64_C(1) << (tagged & SEG_TAG_MASK), LIMIT_DEPTH);
    const struct seg_open *const entries =
        mapping_at(&search->segment->mapping, seg_untag(tagged), capacity * sizeof *entries);
    for (size_t depth = 0; entries && depth < capacity; depth++) {
        const uint64_t what = seg_load(entries[depth].what);
        if (!what)
            return;
        consider_task(search, what, seg_load(entries[depth].start));
    }
}

static int64_t end_of(const struct task_search *search, const struct seg_span *span)
{
    return time_of(search, seg_load(span->start) + seg_load(span->duration));
}

/*
 * Spans are in the order of their ends, except those whose times the program gave. The time is
 * recent, so the search steps back from the newest span by doubling strides before it bisects.
 */
static uint64_t first_span_ending_later(const struct task_search *search,
                                        const struct seg_span *spans, uint64_t mask, uint64_t low,
                                        uint64_t high)
{
    for (uint64_t stride = 1; low < high; stride *= 2) {
        const uint64_t middle = high - MIN(stride, (high - low + 1) / 2);
        uint64_t timed = middle;
        while (timed < high && seg_load(spans[timed & mask].what) & SEG_SPAN_GIVEN_TIME)
            timed++;
        if (timed < high && end_of(search, &spans[timed & mask]) <= search->time_ns)
            low = timed + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the number of the first of the newest spans that all have given times, or `head`. */
static uint64_t skip_given_spans(struct ring_cursor *cursor, const struct seg_span *spans,
                                 uint64_t mask, uint64_t oldest, uint64_t head)
{
    uint64_t from = head;
    while (from > oldest && seg_load(spans[(from - 1) & mask].what) & SEG_SPAN_GIVEN_TIME)
        from = from == cursor->given_until ? MIN(cursor->given_from, from - 1) : from - 1;
    *cursor = (struct ring_cursor){MAX(from, oldest), head};
    return cursor->given_from;
}

/* Each span that we read costs the target a cache miss later, so this reads as few as it can. */
static void search_ring(struct task_search *search, const struct seg_ring *shared,
                        struct ring_cursor *cursor, unsigned tier)
{
    const uint64_t head = seg_load(shared->head);
    const seg_offset tagged = seg_load(shared->spans);
    const uint64_t capacity = UINT64_C(1) << (tagged & SEG_TAG_MASK);
    if (!head || !tagged || capacity > MAX_RING_SPANS)
        return;
    const struct seg_span *const spans =
        mapping_at(&search->segment->mapping, seg_untag(tagged), capacity * sizeof *spans);
    if (!spans)
        return;

    const uint64_t tier_max_ticks = UINT64_C(1) << (TIER_FIRST_LOG2 + tier * TIER_STEP_LOG2);
    const int64_t latest_end_ns =
        tier == TIERS - 1
            ? INT64_MAX
            : search->time_ns + (int64_t)ticks_to_duration(search->segment->ticks, tier_max_ticks);
    const uint64_t oldest = amount_subtract(head, capacity - 1);
    const uint64_t end = skip_given_spans(cursor, spans, capacity - 1, oldest, head);
    const uint64_t first = first_span_ending_later(search, spans, capacity - 1, oldest, end);
    const struct task_search before = *search;
    for (uint64_t number = first; number < end; number++) {
        const struct seg_span *const span = &spans[number % capacity];
        const uint64_t what = seg_load(span->what);
        if (!(what & SEG_SPAN_GIVEN_TIME) && (end_of(search, span) > latest_end_ns ||
                                              consider_task(search, what, seg_load(span->start))))
            break;
    }

    /* If the span before `first` is overwritten, the task that we seek may be overwritten too. */
    const uint64_t overwritten = amount_subtract(seg_load(shared->head), capacity - 1);
    if (overwritten && first <= overwritten) {
        *search = before;
        search->lost_below_ticks = tier == TIERS - 1 ? UINT64_MAX : tier_max_ticks;
    }
}

/* An overwritten span matters only if the task that was found has ever had so short a child. */
static bool has_short_child(const struct task_search *search, const struct seg_slot *slot)
{
    for (seg_offset offset = seg_load(slot->nodes); offset;) {
        const struct seg_node *const child =
            MAPPING_AT(struct seg_node, &search->segment->mapping, offset);
        if (!child || (child->parent == search->node && child->kind == KIND_TASK &&
                       seg_load(child->stats.min) < search->lost_below_ticks))
            return true;
        offset = seg_load(child->next);
    }
    return false;
}

struct task_at tasks_find(struct task_thread *thread, int64_t time_ns)
{
    if (!thread->slot)
        return (struct task_at){0};
    struct task_search search = {thread->segment, thread->serial, .time_ns = time_ns};
    mapping_begin(&thread->segment->mapping);
    /* The stack comes first, so that a task which ends meanwhile is found in a ring. */
    search_stack(&search, thread->slot);
    for (unsigned tier = 0; tier < TIERS; tier++)
        search_ring(&search, &thread->slot->rings[tier], &thread->cursors[tier], tier);
    const bool may_be_in_child = search.lost_below_ticks && has_short_child(&search, thread->slot);
    mapping_end(&thread->segment->mapping);
    return (struct task_at){search.path, may_be_in_child, search.begin_ns};
}

static struct task_thread listed_thread(const struct task_source *source, pid_t tid)
{
    VEC_EACH (thread, &source->threads)
        if (thread->tid == tid && !thread->has_exited && !thread->is_ignored)
            return *thread;
    return (struct task_thread){0};
}

const char *tasks_describe_thread(const struct task_source *source, pid_t tid,
                                  char name[LIMIT_METADATA_BYTES + 1])
{
    *name = '\0';
    if (!source->segment)
        return NULL;
    struct task_thread found = listed_thread(source, tid);
    /* The thread may be newer than the source's list. */
    if (!found.slot) {
        struct task_source fresh = {source->segment, .newest_serial = UINT32_MAX};
        tasks_list_threads(&fresh);
        found = listed_thread(&fresh, tid);
        vec_free(&fresh.threads);
    }

    struct mapping *const mapping = &source->segment->mapping;
    mapping_begin(mapping);
    if (!found.slot || !(seg_load(found.slot->flags) & SEG_THREAD_NAMED) ||
        !seg_seqlock_string_read(&found.slot->name, &(uint64_t){0}, name))
        *name = '\0';
    /* The segment does not show a task that began in standby. */
    const bool has_been_in_standby = seg_load(mapping->header->standby.is_enabled);
    mapping_end(mapping);

    const struct path *const task = tasks_find(&found, timebase_now()).path;
    return task ? task->title : has_been_in_standby ? "an unknown task" : NULL;
}
