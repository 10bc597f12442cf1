#include "collector/core/sheaves.h"

#include "collector/base/allocator.h"
#include "collector/base/stamp.h"

/* Most tasks have few descendants on any one thread, so a sheaf starts small. */
enum { SMALL_SPANS = 8, MIN_TO_SWEEP = 8 };

/* The private side of a seg_sheaf. */
struct sheaf {
    struct seg_sheaf *shared;
    struct sheaf *next, *chain; /* in `all`; and among those of its head, or the free */
    uint64_t key, task_start;
    uint64_t
        task_length; /* as the last sweep found it; zero if that task is neither kept nor open */
    uint32_t serial, capacity;
    uint8_t heap[]; /* indexes of its spans, with the shortest first */
};

_Static_assert(SEG_SLOW_SPANS <= UINT8_MAX, "the heap's indexes are bytes");

static struct sheaf **head_of(const struct sheaves *sheaves, uint64_t key)
{
    return &sheaves->heads[hash_mix(0, key) % SHEAF_HEADS];
}

static struct sheaf **free_list(struct sheaves *sheaves, uint32_t capacity)
{
    return capacity == SMALL_SPANS ? &sheaves->free_small : &sheaves->free_large;
}

static void release(struct sheaves *sheaves, struct sheaf *sheaf)
{
    struct sheaf **link = head_of(sheaves, sheaf->key);
    while (*link != sheaf)
        link = &(*link)->chain;
    *link = sheaf->chain;

    sheaf->key = 0;
    seg_store(sheaf->shared->key, 0);
    sheaf->chain = *free_list(sheaves, sheaf->capacity);
    *free_list(sheaves, sheaf->capacity) = sheaf;
    sheaves->in_use--;
}

static uint64_t length_of(const struct span_copy *task, uint64_t now)
{
    const uint64_t age = now > task->start ? now - task->start : 0;
    return (task->duration == KIN_OPEN ? age : task->duration) + 1;
}

struct sweep {
    const struct sheaves *sheaves;
    uint64_t now;
};

static void mark_needed(void *context, const struct span_copy *task)
{
    const struct sweep *const sweep = context;
    const uint64_t key = kin_key(task);
    for (struct sheaf *sheaf = *head_of(sweep->sheaves, key); sheaf; sheaf = sheaf->chain)
        if (sheaf->key == key)
            sheaf->task_length = length_of(task, sweep->now);
}

/* Frees the sheaves of tasks that have ended and are not kept. */
static void sweep(struct sheaves *sheaves)
{
    for (struct sheaf *sheaf = sheaves->all; sheaf; sheaf = sheaf->next)
        sheaf->task_length = 0;
    /* In this order, since a task is kept before it stops being open. */
    struct sweep context = {sheaves, ticks_now()};
    open_lists_visit(UINT64_MAX, mark_needed, &context);
    slow_visit(0, mark_needed, &context);
    for (struct sheaf *sheaf = sheaves->all; sheaf; sheaf = sheaf->next)
        if (sheaf->key && !sheaf->task_length)
            release(sheaves, sheaf);
    sheaves->in_use_after_sweep = sheaves->in_use;
}

static void make(struct sheaves *sheaves, uint32_t capacity)
{
    seg_offset offset = 0;
    struct seg_sheaf *const shared =
        sheaves->made < SEG_SLOT_SHEAVES
            ? memory_shared(sizeof *shared + capacity * sizeof *shared->spans, NEED_EXTRA, &offset)
            : NULL;
    struct sheaf *const sheaf =
        shared ? memory_private(sizeof *sheaf + capacity, NEED_DETAIL) : NULL;
    if (!sheaf)
        return;
    sheaf->shared = shared;
    sheaf->capacity = capacity;
    sheaf->next = sheaves->all;
    sheaves->all = *free_list(sheaves, capacity) = sheaf;
    sheaves->made++;
    shared->next = seg_own(*sheaves->published);
    seg_store(*sheaves->published, offset);
}

/* Memory goes to the slowest: frees the sheaf of the shortest task, if that is under `length`. */
static void evict(struct sheaves *sheaves, uint32_t capacity, uint64_t length)
{
    struct sheaf *shortest = NULL;
    for (struct sheaf *sheaf = sheaves->all; sheaf; sheaf = sheaf->next)
        if (sheaf->key && sheaf->capacity == capacity &&
            sheaf->task_length < (shortest ? shortest->task_length : length))
            shortest = sheaf;
    if (shortest) {
        slow_note_loss(shortest->task_start);
        release(sheaves, shortest);
    }
}

/* Gives an empty sheaf for the task, in the middle of a write; or null. */
static struct sheaf *take(struct sheaves *sheaves, const struct keeper *keeper,
                          const struct span_copy *task, uint32_t capacity)
{
    struct sheaf **const list = free_list(sheaves, capacity);
    const uint64_t length = length_of(task, ticks_now());
    if (!*list)
        make(sheaves, capacity);
    if (!*list)
        evict(sheaves, capacity, length);
    struct sheaf *const sheaf = *list;
    if (!sheaf)
        return NULL;
    *list = sheaf->chain;
    sheaves->in_use++;

    sheaf->key = kin_key(task);
    sheaf->task_start = task->start;
    sheaf->task_length = length;
    sheaf->serial = seg_own(keeper->slot->serial);
    sheaf->chain = *head_of(sheaves, sheaf->key);
    *head_of(sheaves, sheaf->key) = sheaf;

    struct seg_sheaf *const shared = sheaf->shared;
    seg_increment(&shared->version);
    seg_store(shared->count, 0);
    seg_store(shared->dropped, 0);
    for (int tier = 0; tier < TIERS; tier++)
        seg_store(shared->saved_until[tier], 0);
    keeper_store_name(keeper, shared->thread_name);
    seg_store(shared->key, sheaf->key);
    return sheaf;
}

static uint64_t duration_at(const struct sheaf *sheaf, uint32_t place)
{
    return seg_own(sheaf->shared->spans[sheaf->heap[place]].span.duration);
}

static void append(struct sheaf *sheaf, const struct span_copy *span)
{
    const uint32_t index = seg_own(sheaf->shared->count);
    span_write(&sheaf->shared->spans[index].span, &sheaf->shared->spans[index].kin, span);
    seg_store(sheaf->shared->count, index + 1);

    uint32_t place = index;
    for (; place > 0 && duration_at(sheaf, (place - 1) / 2) > span->duration;
         place = (place - 1) / 2)
        sheaf->heap[place] = sheaf->heap[(place - 1) / 2];
    sheaf->heap[place] = (uint8_t)index;
}

static void replace_shortest(struct sheaf *sheaf, const struct span_copy *span)
{
    const uint8_t index = sheaf->heap[0];
    span_write(&sheaf->shared->spans[index].span, &sheaf->shared->spans[index].kin, span);

    uint32_t place = 0;
    for (uint32_t child = 1; child < sheaf->capacity; place = child, child = 2 * child + 1) {
        child += child + 1 < sheaf->capacity &&
                 duration_at(sheaf, child + 1) < duration_at(sheaf, child);
        if (duration_at(sheaf, child) >= span->duration)
            break;
        sheaf->heap[place] = sheaf->heap[child];
    }
    sheaf->heap[place] = index;
}

static bool is_full(const struct sheaf *sheaf)
{
    return seg_own(sheaf->shared->count) == sheaf->capacity;
}

/* Moves to a large sheaf if there is one. Both are in the middle of a write. */
static struct sheaf *enlarge(struct sheaves *sheaves, const struct keeper *keeper,
                             const struct span_copy *task, struct sheaf *small)
{
    struct sheaf *const large = take(sheaves, keeper, task, SEG_SLOW_SPANS);
    if (!large)
        return small;
    for (uint32_t i = 0; i < SMALL_SPANS; i++) {
        const struct span_copy span = span_read_saved(&small->shared->spans[i]);
        append(large, &span);
    }
    for (int tier = 0; tier < TIERS; tier++)
        seg_store(large->shared->saved_until[tier], seg_own(small->shared->saved_until[tier]));
    release(sheaves, small);
    seg_increment(&small->shared->version);
    return large;
}

/* The present thread's sheaf for the task, in the middle of a write; or null. */
static struct sheaf *open_sheaf(struct sheaves *sheaves, const struct keeper *keeper,
                                const struct span_copy *task)
{
    if (!sheaves->heads)
        sheaves->heads = memory_private(SHEAF_HEADS * sizeof(struct sheaf *), NEED_DETAIL);
    if (!sheaves->heads)
        return NULL;

    const uint64_t key = kin_key(task);
    for (struct sheaf *sheaf = *head_of(sheaves, key); sheaf; sheaf = sheaf->chain) {
        if (sheaf->key == key && sheaf->serial == seg_own(keeper->slot->serial)) {
            seg_increment(&sheaf->shared->version);
            return sheaf;
        }
    }
    const uint32_t old = sheaves->in_use_after_sweep;
    if (sheaves->in_use >= old + old / 4 + MIN_TO_SWEEP)
        sweep(sheaves);
    return take(sheaves, keeper, task, SMALL_SPANS);
}

/* From `index` on, the first span that is longer than `least`, or their count. */
static size_t next_longer(const struct leaving *leaving, size_t index, uint64_t least)
{
    const struct seg_span *span = leaving->spans + index, *const stop =
                                                              leaving->spans + leaving->count;
    /* In a flood inside a long task, every span passes through here. */
#pragma GCC unroll 8
    for (; span != stop; span++)
        if (unlikely(seg_own(span->duration) > least))
            break;
    return (size_t)(span - leaving->spans);
}

void sheaves_save(struct sheaves *sheaves, const struct keeper *keeper,
                  const struct span_copy *task, const struct leaving *leaving,
                  const struct kin_summary *summary)
{
    const bool all_descend = kin_all_descend(task, summary);
    const size_t stop = leaving->count;
    size_t next = 0;
    for (; !all_descend && next < stop; next++) {
        const struct span_copy span = span_read(leaving->spans, leaving->kins, next);
        if (kin_descends(task, &span))
            break;
    }
    if (next == stop)
        return;
    struct sheaf *sheaf = open_sheaf(sheaves, keeper, task);
    if (!sheaf) {
        slow_note_loss(task->start);
        return;
    }

    uint64_t dropped = seg_own(sheaf->shared->dropped);
    for (; next < stop; next++) {
        if (all_descend && dropped) {
            const size_t longer = next_longer(leaving, next, duration_at(sheaf, 0));
            dropped += longer - next;
            next = longer;
            if (next == stop)
                break;
        }
        const struct span_copy span = span_read(leaving->spans, leaving->kins, next);
        if (!all_descend && !kin_descends(task, &span))
            continue;
        if (sheaf->capacity == SMALL_SPANS && is_full(sheaf) && !dropped)
            sheaf = enlarge(sheaves, keeper, task, sheaf);
        dropped += is_full(sheaf);
        if (!is_full(sheaf))
            append(sheaf, &span);
        else if (span.duration > duration_at(sheaf, 0))
            replace_shortest(sheaf, &span);
    }
    seg_store(sheaf->shared->dropped, dropped);
    seg_store(sheaf->shared->saved_until[leaving->tier], leaving->until);
    seg_increment(&sheaf->shared->version);
}
