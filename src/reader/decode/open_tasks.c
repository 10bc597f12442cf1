/* Copies the open tasks: nested ones, async ones, and those that exited threads left open. */
#include "reader/decode/segment_state.h"

/* Returns the entry's `what` word (thread, node and flags), which is zero for a free entry. */
static uint64_t copy_open(struct segment *segment, const struct seg_open *shared,
                          struct open_task *task)
{
    /* Acquire, and in this order: the start is then at least as new as the task. */
    const uint64_t what = seg_load(shared->what);
    const uint64_t start = seg_load(shared->start);
    const struct known_node *const node =
        seg_untag(what) ? node_at(segment, seg_untag(what)) : NULL;

    *task = (struct open_task){.thread = (uint32_t)(what >> 32), .count = 1};
    if (node) {
        const struct span_links links = links_read(&shared->links);
        task->id = links_id(links);
        task->parent_id = links_parent_id(links);
        task->path = node->path;
        task->begin_ns = ticks_to_time(conversion_of(segment, node->path), start);
    }
    return what;
}

static open_tasks *list_for(struct snapshot *snapshot, const struct path *path)
{
    return path_is_facet(path) ? &snapshot->open_facets : &snapshot->open;
}

/* Assigns a task to the slot's present thread. Fails if an earlier thread began the task. */
static bool assign_to_thread(const struct segment *segment, const struct known_slot *slot,
                             struct open_task *task)
{
    if (!task->path || (task->thread != slot->serial && segment->process.alive))
        return false;
    task->thread = slot->row;
    task->stopped = slot->state.end_ns != 0;
    task->age_ns = (uint64_t)MAX(slot->state.end_ns - task->begin_ns, 0);
    return true;
}

/* Gives a task the text of its metadata, and lists its groups. */
static void copy_metadata(struct segment *segment, seg_offset offset, struct open_task *task,
                          open_tasks *groups)
{
    const struct seg_metadata *const shared =
        MAPPING_AT(struct seg_metadata, &segment->mapping, offset);
    const uint64_t shape = shared ? seg_load(shared->shape) : 0;
    const size_t count = MIN(shape & SEG_METADATA_COUNT_MASK, LIMIT_KEYS);
    struct path_key key = {task->path, .clock = task->path->key.clock, .kind = KIND_GROUP};
    for (size_t i = 0; i < count; i++) {
        const uint64_t texts = seg_load(shared->groups[i]);
        key.domain = text_at(segment, (seg_offset)(texts >> 32));
        key.name = text_at(segment, (seg_offset)texts);
        key.group_type = (uint8_t)group_type_at(segment, (seg_offset)texts);
        if (!key.domain || !key.name)
            return;
        vec_push(groups, *task)->path = catalog_path(segment->catalog, &key);
    }
    if (shape & SEG_METADATA_HAS_TEXT)
        task->metadata = metadata_read(&shared->text, &(uint64_t){0});
    else if (count)
        task->metadata = metadata_of_pairs(&(struct pair){key.domain, key.name, false}, 1);
}

/* Adds a task to the snapshot, with its metadata and its groups. */
static void add_task(struct segment *segment, const struct seg_open *entry,
                     const _Atomic seg_offset *metadata, struct open_task task,
                     struct snapshot *snapshot)
{
    const size_t first_group = snapshot->open_facets.count;
    if (seg_load(entry->what) & SEG_OPEN_HAS_METADATA && !path_is_facet(task.path)) {
        copy_metadata(segment, seg_load(*metadata), &task, &snapshot->open_facets);

        /* If the entry was reused during the copy, the metadata may be another task's. */
        struct open_task again;
        copy_open(segment, entry, &again);
        if (again.path != task.path || again.begin_ns != task.begin_ns) {
            snapshot->open_facets.count = first_group;
            free(task.metadata);
            task.metadata = NULL;
        }
    }
    vec_push(list_for(snapshot, task.path), task);
}

/* A lock may be held longer than a task. It is credited to the innermost task open throughout. */
static void attach_hold_to_task(struct segment *segment, const struct known_slot *slot,
                                const struct snapshot *snapshot, struct open_task *hold)
{
    struct path_key key = hold->path->key;
    key.parent = NULL;
    for (size_t i = 0; i < slot->stack.count; i++) {
        const struct open_task *const task = &snapshot->open.items[slot->stack.first + i];
        if (path_is_ordinary_task(task->path) && task->begin_ns <= hold->begin_ns)
            key.parent = task->path;
    }
    hold->path = catalog_path(segment->catalog, &key);
}

void open_poll_facets(struct segment *segment, const struct known_slot *slot, struct update *update)
{
    for (int i = 0; i < SEG_OPEN_FACETS; i++) {
        struct open_task task;
        copy_open(segment, &slot->shared->facets[i], &task);
        if (!assign_to_thread(segment, slot, &task) || !path_is_facet(task.path))
            continue;
        if (task.path->key.kind == KIND_LOCK_HOLD)
            attach_hold_to_task(segment, slot, &update->snapshot, &task);
        vec_push(&update->snapshot.open_facets, task);
    }
}

/* The measures are copied in ticks. unaccounted_charge converts them later. */
static void copy_stack(struct segment *segment, const struct known_slot *slot,
                       struct snapshot *snapshot)
{
    const seg_offset tagged = seg_load(slot->shared->stack);
    const size_t capacity = (size_t)1 << (tagged & SEG_TAG_MASK);
    if (!mapping_expect(&segment->mapping, capacity <= LIMIT_DEPTH, "a stack is too deep"))
        return;
    const struct seg_open *const entries =
        mapping_at(&segment->mapping, seg_untag(tagged),
                   capacity * (sizeof *entries + sizeof(struct seg_details)));
    if (!entries)
        return;
    const struct seg_details *const details = (const void *)(entries + capacity);

    struct open_task task;
    for (size_t depth = 0; depth < capacity; depth++) {
        const uint64_t what = copy_open(segment, &entries[depth], &task);
        if (!what)
            return;
        if (!assign_to_thread(segment, slot, &task) || path_is_facet(task.path))
            continue;
        if (what & SEG_OPEN_HAS_MEASURES)
            measures_copy(&task.measures, &details[depth].measures);
        add_task(segment, &entries[depth], &details[depth].metadata, task, snapshot);
    }
}

void open_poll_stack(struct segment *segment, struct known_slot *slot, struct update *update)
{
    struct snapshot *const snapshot = &update->snapshot;
    slot->stack.first = snapshot->open.count;
    slot->stack_groups.first = snapshot->open_facets.count;
    copy_stack(segment, slot, snapshot);
    slot->stack.count = snapshot->open.count - slot->stack.first;
    slot->stack_groups.count = snapshot->open_facets.count - slot->stack_groups.first;

    /* If a task has begun or ended since, the collector has counted the waits that we estimated. */
    const uint64_t boundary_ticks = seg_load(slot->shared->boundary_ticks);
    if (boundary_ticks != slot->unaccounted.boundary_ticks)
        slot->unaccounted = (struct unaccounted_time){.boundary_ticks = boundary_ticks};
}

void open_poll_node(struct segment *segment, const struct known_slot *slot,
                    const struct known_node *node, struct update *update)
{
    const struct clock_conversion *const conversion = conversion_of(segment, node->path);
    const uint64_t abandoned = seg_load(node->shared->abandoned_count);
    if (abandoned) {
        const uint64_t age_ns =
            ticks_to_duration(conversion, seg_load(node->shared->abandoned_total));
        struct open_task task = {.path = node->path,
                                 .count = MIN(abandoned, AMOUNT_MAX),
                                 .age_ns = age_ns,
                                 .stopped = true};
        measures_copy(&task.measures, &node->shared->abandoned_measures);
        measures_convert(&task.measures, segment, node->path, age_ns);
        vec_push(list_for(&update->snapshot, node->path), task);
    }

    const uint64_t event_start = seg_load(node->shared->event_start);
    if (event_start && node->path->key.kind == KIND_EVENT) {
        const uint32_t thread = node->owner == slot->serial ? slot->row : EXITED_THREADS;
        vec_push(&update->snapshot.open,
                 (struct open_task){node->path, ticks_to_time(conversion, event_start), .count = 1,
                                    .thread = thread});
    }
}

static int oldest_first(const void *a, const void *b)
{
    return COMPARE(((const struct open_task *)a)->begin_ns,
                   ((const struct open_task *)b)->begin_ns);
}

void open_poll_async(struct segment *segment, struct update *update)
{
    struct snapshot *const snapshot = &update->snapshot;
    const size_t first = snapshot->open.count;

    for (seg_offset offset = seg_load(segment->mapping.header->async_blocks); offset;) {
        const struct seg_async_block *const block =
            MAPPING_AT(struct seg_async_block, &segment->mapping, offset);
        if (!block || !mapping_expect(&segment->mapping,
                                      snapshot->open.count - first <= 2 * (size_t)LIMIT_OVERLAPPED,
                                      "its lists run in a circle")) {
            while (snapshot->open.count > first)
                free(snapshot->open.items[--snapshot->open.count].metadata);
            return;
        }
        for (int i = 0; i < SEG_ASYNC_BLOCK; i++) {
            struct open_task task;
            if (!copy_open(segment, &block->entries[i], &task) || !task.path)
                continue;
            if (!snapshot_thread(snapshot, task.thread))
                task.thread = EXITED_THREADS;
            add_task(segment, &block->entries[i], &block->metadata[i], task, snapshot);
        }
        offset = block->next;
    }
    if (snapshot->open.count > first)
        qsort(snapshot->open.items + first, snapshot->open.count - first, sizeof(struct open_task),
              oldest_first);
}
