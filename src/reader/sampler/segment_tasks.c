#include "reader/sampler/segment_tasks.h"

#include "segment/seqlock_string.h"

enum { MAX_SLOTS = 4 * LIMIT_THREADS, LARGEST_RING = 1 << 16 };

uint32_t tasks_list_threads(struct segment *segment, slot_users *users, uint32_t *newest_serial)
{
    struct mapping *const mapping = &segment->mapping;
    const uint32_t known_serial = *newest_serial;
    uint32_t new_and_alive = 0;
    users->count = 0;
    mapping_begin(mapping);
    seg_offset offset = seg_load(mapping->header->slots);
    for (int i = 0; offset && i < MAX_SLOTS; i++) {
        const struct seg_slot *const slot = MAPPING_AT(struct seg_slot, mapping, offset);
        if (!slot)
            break;
        const struct slot_user user = {slot, seg_load(slot->serial), seg_load(slot->tid)};
        const bool is_alive = user.serial && user.tid > 0 && !seg_load(slot->exit_order);
        if (is_alive && !(seg_load(slot->flags) & SEG_THREAD_IGNORED) &&
            seg_load(slot->serial) == user.serial)
            vec_push(users, user);
        new_and_alive += is_alive && user.serial > known_serial;
        *newest_serial = MAX(*newest_serial, user.serial);
        offset = slot->next;
    }
    mapping_end(mapping);
    return (uint32_t)amount_subtract(*newest_serial - known_serial, new_and_alive);
}

struct slot_user tasks_find_thread(struct segment *segment, pid_t tid,
                                   char name[LIMIT_METADATA_BYTES + 1])
{
    slot_users users = {0};
    struct slot_user found = {0};
    tasks_list_threads(segment, &users, &(uint32_t){0});
    VEC_EACH (user, &users)
        found = user->tid == tid ? *user : found;
    vec_free(&users);

    mapping_begin(&segment->mapping);
    if (!found.slot || !(seg_load(found.slot->flags) & SEG_THREAD_NAMED) ||
        !seg_seqlock_string_read(&found.slot->name, &(uint64_t){0}, name))
        *name = '\0';
    mapping_end(&segment->mapping);
    return found;
}

bool tasks_may_be_unseen(struct segment *segment)
{
    mapping_begin(&segment->mapping);
    const bool has_been_in_standby = seg_load(segment->mapping.header->standby.is_used);
    mapping_end(&segment->mapping);
    return has_been_in_standby;
}

/* Of the tasks that were open at `time_ns`, the one that began last is the innermost. */
struct task_search {
    struct segment *segment;
    uint32_t serial;
    int64_t time_ns, begin_ns;
    const struct path *path;
    seg_offset node;
    uint64_t lost_below; /* a span of fewer ticks than this may have been overwritten */
};

static int64_t time_of(const struct task_search *search, uint64_t ticks)
{
    return line_time(search->segment->ticks, ticks);
}

/* Returns whether it is a nested task that had begun by then. */
static bool consider(struct task_search *search, uint64_t what, uint64_t start)
{
    const int64_t begin_ns = time_of(search, start);
    if (begin_ns > search->time_ns || what >> 32 != search->serial || !seg_untag(what))
        return false;
    const struct node *const node = node_at(search->segment, seg_untag(what));
    if (!node || !path_is_work(node->path))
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
    const struct seg_open *const levels =
        mapping_at(&search->segment->mapping, seg_untag(tagged), capacity * sizeof *levels);
    for (size_t depth = 0; levels && depth < capacity; depth++) {
        const uint64_t what = seg_load(levels[depth].what);
        if (!what)
            return;
        consider(search, what, seg_load(levels[depth].start));
    }
}

struct ring_view {
    const struct seg_span *spans;
    uint64_t mask;
};

static int64_t end_of(const struct task_search *search, const struct seg_span *span)
{
    return time_of(search, seg_load(span->start) + seg_load(span->duration));
}

/* Spans are in the order of their ends, except those whose times the program gave. */
static uint64_t first_ending_later(const struct task_search *search, struct ring_view ring,
                                   uint64_t low, uint64_t high)
{
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        uint64_t timed = middle;
        while (timed < high && seg_load(ring.spans[timed & ring.mask].what) & SEG_SPAN_GIVEN)
            timed++;
        if (timed < high && end_of(search, &ring.spans[timed & ring.mask]) <= search->time_ns)
            low = timed + 1;
        else
            high = middle;
    }
    return low;
}

/* Every span that is read costs the thread a cache miss later, so this reads as few as it can. */
static void search_ring(struct task_search *search, const struct seg_ring *shared, unsigned tier)
{
    const uint64_t head = seg_load(shared->head);
    const seg_offset tagged = seg_load(shared->spans);
    const uint64_t capacity = UINT64_C(1) << (tagged & SEG_TAG_MASK);
    if (!head || !tagged || capacity > LARGEST_RING)
        return;
    const struct ring_view ring = {mapping_at(&search->segment->mapping, seg_untag(tagged),
                                              capacity * sizeof(struct seg_span)),
                                   capacity - 1};
    if (!ring.spans)
        return;

    const uint64_t longest = UINT64_C(1) << (TIER_FIRST_LOG2 + tier * TIER_STEP_LOG2);
    const int64_t latest_end_ns =
        tier == TIERS - 1
            ? INT64_MAX
            : search->time_ns + (int64_t)line_duration(search->segment->ticks, longest);
    const uint64_t oldest = amount_subtract(head, capacity - 1);
    const uint64_t first = first_ending_later(search, ring, oldest, head);
    const struct task_search before = *search;
    for (uint64_t number = first; number < head; number++) {
        const struct seg_span *const span = &ring.spans[number & ring.mask];
        const uint64_t what = seg_load(span->what);
        if (!(what & SEG_SPAN_GIVEN) &&
            (end_of(search, span) > latest_end_ns || consider(search, what, seg_load(span->start))))
            break;
    }

    /* Unless the span before the first is still there, spans that ended later may be gone too. */
    const uint64_t overwritten = amount_subtract(seg_load(shared->head), capacity - 1);
    if (overwritten && first <= overwritten) {
        *search = before;
        search->lost_below = tier == TIERS - 1 ? UINT64_MAX : longest;
    }
}

/* An overwritten span matters only if the task that was found has ever had so short a child. */
static bool has_short_child(const struct task_search *search, const struct seg_slot *slot)
{
    for (seg_offset offset = seg_load(slot->nodes); offset;) {
        const struct seg_node *const child =
            MAPPING_AT(struct seg_node, &search->segment->mapping, offset);
        if (!child || (child->parent == search->node && child->kind == KIND_TASK &&
                       seg_load(child->stats.min) < search->lost_below))
            return true;
        offset = seg_load(child->next);
    }
    return false;
}

struct task_at tasks_find(struct segment *segment, const struct slot_user *user, int64_t time_ns)
{
    struct task_search search = {segment, user->serial, .time_ns = time_ns};
    mapping_begin(&segment->mapping);
    /* The stack comes first, so that a task which ends meanwhile is found in a ring. */
    search_stack(&search, user->slot);
    for (unsigned tier = 0; tier < TIERS; tier++)
        search_ring(&search, &user->slot->rings[tier], tier);
    const bool is_enclosing = search.lost_below && has_short_child(&search, user->slot);
    mapping_end(&segment->mapping);
    return (struct task_at){search.path, is_enclosing};
}
