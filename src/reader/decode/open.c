/* Copies out the tasks that are open: on stacks, in flight, and left behind by threads. */
#include "reader/decode/state.h"

/* Returns its `what`, which is zero for a free entry. */
static uint64_t copy_open(struct segment *segment, const struct seg_open *shared,
                          struct open_task *task)
{
    /* Acquire, and in this order: the start is then at least as new as the task. */
    const uint64_t what = seg_load(shared->what);
    const uint64_t start = seg_load(shared->start);
    const struct node *const node = seg_untag(what) ? node_at(segment, seg_untag(what)) : NULL;

    *task = (struct open_task){.thread = (uint32_t)(what >> 32), .count = 1};
    if (node) {
        task->path = node->path;
        task->begin_ns = line_time(line_of(segment, node->path), start);
    }
    return what;
}

static open_tasks *list_for(struct snapshot *snapshot, const struct path *path)
{
    return path_is_facet(path) ? &snapshot->open_facets : &snapshot->open;
}

/* Lists what the slot's thread has open, unless it is an earlier thread's. */
static void add_own(const struct segment *segment, const struct slot *slot, struct open_task task,
                    struct snapshot *snapshot)
{
    if (!task.path || (task.thread != slot->serial && segment->lineage.alive))
        return;
    task.thread = slot->row;
    task.stopped = slot->state.end_ns != 0;
    task.age_ns = (uint64_t)MAX(slot->state.end_ns - task.begin_ns, 0);
    vec_push(list_for(snapshot, task.path), task);
}

void open_poll_facets(struct segment *segment, const struct slot *slot, struct update *update)
{
    struct open_task task;
    for (int i = 0; i < SEG_OPEN_FACETS; i++)
        if (copy_open(segment, &slot->shared->facets[i], &task))
            add_own(segment, slot, task, &update->snapshot);
}

/* Measures stay in the segment's form until tail_complete. */
static void copy_stack(struct segment *segment, const struct slot *slot, struct snapshot *snapshot)
{
    const seg_offset tagged = seg_load(slot->shared->stack);
    const size_t capacity = (size_t)1 << (tagged & SEG_TAG_MASK);
    if (!mapping_expect(&segment->mapping, capacity <= LIMIT_DEPTH, "a stack is too deep"))
        return;
    const struct seg_open *const levels =
        mapping_at(&segment->mapping, seg_untag(tagged),
                   capacity * (sizeof *levels + sizeof(struct seg_details)));
    if (!levels)
        return;
    const struct seg_details *const details = (const void *)(levels + capacity);

    struct open_task task;
    for (size_t depth = 0; depth < capacity; depth++) {
        const uint64_t what = copy_open(segment, &levels[depth], &task);
        if (!what)
            return;
        if (!task.path || path_is_facet(task.path))
            continue;
        if (what & SEG_OPEN_HAS_MEASURES)
            task.measures = measures_copy(&details[depth].measures);
        add_own(segment, slot, task, snapshot);
    }
}

void open_poll_stack(struct segment *segment, struct slot *slot, struct update *update)
{
    struct snapshot *const snapshot = &update->snapshot;
    slot->stack.first = snapshot->open.count;
    slot->stack_groups.first = snapshot->open_facets.count;
    copy_stack(segment, slot, snapshot);
    slot->stack.count = snapshot->open.count - slot->stack.first;
    slot->stack_groups.count = snapshot->open_facets.count - slot->stack_groups.first;

    /* After a new boundary the collector has accounted for the tail, which must not count twice. */
    const uint64_t boundary_ticks = seg_load(slot->shared->boundary_ticks);
    if (boundary_ticks != slot->tail.boundary_ticks)
        slot->tail = (struct tail){.boundary_ticks = boundary_ticks};
}

void open_poll_node(struct segment *segment, const struct slot *slot, const struct node *node,
                    struct update *update)
{
    const struct clock_line *const line = line_of(segment, node->path);
    const uint64_t abandoned = seg_load(node->shared->abandoned_count);
    if (abandoned) {
        const uint64_t age_ns = line_duration(line, seg_load(node->shared->abandoned_total));
        const union measures measures = measures_copy(&node->shared->abandoned_measures);
        vec_push(list_for(&update->snapshot, node->path),
                 (struct open_task){.path = node->path,
                                    .count = MIN(abandoned, AMOUNT_MAX),
                                    .age_ns = age_ns,
                                    .stopped = true,
                                    .measures =
                                        measures_convert(segment, node->path, measures, age_ns)});
    }

    const uint64_t event_start = seg_load(node->shared->event_start);
    if (event_start && node->path->key.kind == KIND_EVENT)
        vec_push(
            &update->snapshot.open,
            (struct open_task){.path = node->path,
                               .begin_ns = line_time(line, event_start),
                               .count = 1,
                               .thread = node->owner == slot->serial ? slot->row : EXITED_THREADS});
}

static int oldest_first(const void *a, const void *b)
{
    return COMPARE(((const struct open_task *)a)->begin_ns,
                   ((const struct open_task *)b)->begin_ns);
}

void open_poll_flights(struct segment *segment, struct update *update)
{
    struct snapshot *const snapshot = &update->snapshot;
    const size_t first = snapshot->open.count;

    for (seg_offset offset = seg_load(segment->mapping.header->flights); offset;) {
        const struct seg_flights *const block =
            MAPPING_AT(struct seg_flights, &segment->mapping, offset);
        if (!block || !mapping_expect(&segment->mapping,
                                      snapshot->open.count - first <= 2 * (size_t)LIMIT_OVERLAPPED,
                                      "its lists run in a circle")) {
            snapshot->open.count = first;
            return;
        }
        for (int i = 0; i < SEG_FLIGHT_BLOCK; i++) {
            struct open_task task;
            if (!copy_open(segment, &block->entries[i], &task) || !task.path)
                continue;
            if (!snapshot_thread(snapshot, task.thread))
                task.thread = EXITED_THREADS;
            vec_push(list_for(snapshot, task.path), task);
        }
        offset = block->next;
    }
    if (snapshot->open.count > first)
        qsort(snapshot->open.items + first, snapshot->open.count - first, sizeof(struct open_task),
              oldest_first);
}

static void set_ages(open_tasks *tasks, int64_t until_ns)
{
    VEC_EACH (task, tasks)
        if (!task->stopped)
            task->age_ns = (uint64_t)MAX(until_ns - task->begin_ns, 0);
}

void open_set_ages(struct segment *segment, struct update *update)
{
    set_ages(&update->snapshot.open, update->snapshot.until_ns);
    set_ages(&update->snapshot.open_facets, update->snapshot.until_ns);
    VEC_EACH (slot, &segment->slots)
        tail_complete(segment, slot, &update->snapshot);
}
