/* Polls the thread slots: who has each one, its statistics, and its stack. */
#include <limits.h>

#include "reader/decode/state.h"
#include "segment/seqlock_string.h"

/* Slots wait for their threads to be really gone, so there can be more than there are threads. */
enum { MAX_SLOTS = 4 * LIMIT_THREADS };

static void discover(struct segment *segment)
{
    struct mapping *const mapping = &segment->mapping;
    const seg_offset newest = seg_load(mapping->header->slots);

    for (seg_offset offset = newest; offset != segment->newest_slot;) {
        const struct seg_slot *const shared = MAPPING_AT(struct seg_slot, mapping, offset);
        const seg_offset next = shared ? shared->next : 0;
        if (!mapping_expect(mapping, next < offset && segment->slots.count < MAX_SLOTS,
                            "its lists run in a circle"))
            return;
        vec_push(&segment->slots, (struct slot){.shared = shared});
        offset = next;
    }
    segment->newest_slot = newest;
}

/* Finds what the threads of a process in another PID namespace are called in ours. */
static void map_foreign_tids(struct segment *segment)
{
    pids tids = procfs_list(segment->lineage.pid);
    VEC_EACH (tid, &tids) {
        const pid_t inner = procfs_inner_id(segment->lineage.pid, *tid);
        VEC_EACH (slot, &segment->slots)
            if (!slot->outer_tid && inner && seg_load(slot->shared->tid) == inner &&
                !seg_load(slot->shared->exit_order))
                slot->outer_tid = *tid;
    }
    vec_free(&tids);
}

static void ask_kernel(struct segment *segment, struct slot *slot, bool has_own_name)
{
    struct task_status status;
    if (!segment->is_foreign)
        slot->outer_tid = slot->state.tid;
    else if (!slot->outer_tid)
        map_foreign_tids(segment);

    if (slot->outer_tid <= 0 || !procfs_status(segment->lineage.pid, slot->outer_tid, &status)) {
        slot->outer_tid = -1;
        return;
    }
    tail_ask_kernel(segment, slot, &status);
    slot->state.kernel_state = status.state;
    if (!has_own_name)
        thread_state_set_name(&slot->state, status.name);
}

static void identify(struct segment *segment, struct slot *slot, uint64_t exited_threads)
{
    const struct seg_slot *const shared = slot->shared;
    const uint32_t serial = seg_load(shared->serial);
    const uint32_t flags = seg_load(shared->flags);
    const uint64_t exit_order = seg_load(shared->exit_order);

    struct thread_state *const state = &slot->state;
    const bool is_new = serial != slot->serial;
    if (is_new) {
        *state = (struct thread_state){.id = serial, .cpu_ns = -1};
        slot->outer_tid = 0;
        slot->tail = (struct tail){0};
    }
    state->tid = seg_load(shared->tid);
    state->begin_ns = line_time(segment->ticks, seg_load(shared->start_ticks));
    state->end_ns = exit_order ? MAX(line_time(segment->ticks, seg_load(shared->end_ticks)), 1) : 0;
    tail_read_exit(segment, slot);
    state->kernel_state = '\0';

    /* Of a dead process, the kernel's name as we last saw it is newer than the collector's. */
    char name[LIMIT_METADATA_BYTES + 1];
    uint64_t unused;
    if ((is_new || exit_order || flags & SEG_THREAD_NAMED) &&
        seg_seqlock_string_read(&shared->name, &unused, name))
        thread_state_set_name(state, name);

    slot->serial = seg_load(shared->serial) == serial ? serial : 0;
    const bool is_old =
        exit_order && amount_subtract(exited_threads, exit_order) >= LIMIT_EXITED_THREADS;
    slot->row = is_old || flags & SEG_THREAD_IGNORED ? EXITED_THREADS : slot->serial;
    if (slot->row && !exit_order && segment->lineage.alive && segment->lineage.pid)
        ask_kernel(segment, slot, flags & SEG_THREAD_NAMED);
}

/*
 * The order in which a slot's nodes are read. The collector counts a task before its groups, so
 * reading groups first means that they never add up to more than their task.
 */
enum turn {
    TURN_GROUPS = 1 << KIND_GROUP,
    TURN_NESTED = 1 << KIND_TASK,
    TURN_REST = INT_MAX & ~(TURN_GROUPS | TURN_NESTED)
};

static bool has_turn(const struct path *path, enum turn turn)
{
    return turn >> path->key.kind & 1;
}

/* A poll mostly waits for memory: for our node, then the segment's, and then its buckets. */
static void prefetch_after(const struct segment *segment, const struct slot *slot, size_t index)
{
    enum { BUCKETS_AHEAD = 3, SHARED_AHEAD = 7, OURS_AHEAD = 12 };
    struct node *const *const nodes = slot->nodes.items + index;
    const size_t left = slot->nodes.count - index;
    if (left > OURS_AHEAD)
        for (size_t at = 0; at <= sizeof(struct node); at += SEG_ALIGN)
            __builtin_prefetch((const char *)nodes[OURS_AHEAD] + at);
    if (left > SHARED_AHEAD)
        for (size_t at = 0; at < sizeof(struct seg_node); at += SEG_ALIGN)
            __builtin_prefetch((const char *)nodes[SHARED_AHEAD]->shared + at);
    if (left > BUCKETS_AHEAD &&
        seg_load(nodes[BUCKETS_AHEAD]->shared->stats.count) != nodes[BUCKETS_AHEAD]->count)
        buckets_prefetch(&segment->mapping, &nodes[BUCKETS_AHEAD]->shared->histogram);
}

static void poll_nodes(struct segment *segment, const struct slot *slot, enum turn turn,
                       struct update *update)
{
    /* With no thread to credit, a live slot can wait for the next poll. */
    if (!slot->serial && segment->lineage.alive)
        return;
    for (size_t i = 0; slot->kinds & turn && i < slot->nodes.count; i++) {
        if (has_turn(slot->paths.items[i].path, turn)) {
            prefetch_after(segment, slot, i);
            node_poll(segment, slot, slot->nodes.items[i], update);
            open_poll_node(segment, slot, slot->nodes.items[i], update);
        }
    }
}

static void poll_task_again(struct segment *segment, const struct slot *slot,
                            const struct path *task, struct update *update)
{
    static const enum turn turns[] = {TURN_GROUPS, TURN_NESTED};
    for (size_t i = 0; i < LENGTH(turns); i++)
        VEC_EACH (node, &slot->nodes)
            if ((*node)->path->task == task && has_turn((*node)->path, turns[i]))
                node_poll(segment, slot, *node, update);
}

/*
 * A task that ends between our reading its node and our reading the stack would be in neither, and
 * its whole age would vanish for one poll. So the nodes of tasks that were open are read again.
 */
static void poll_stack_tasks(struct segment *segment, struct slot *slot, struct update *update)
{
    static struct update before;
    update_clear(&before);
    open_poll_stack(segment, slot, &before);
    poll_nodes(segment, slot, TURN_GROUPS, update);
    poll_nodes(segment, slot, TURN_NESTED, update);

    const size_t first = update->snapshot.open.count;
    open_poll_stack(segment, slot, update);
    size_t same = 0;
    while (same < before.snapshot.open.count && first + same < update->snapshot.open.count &&
           before.snapshot.open.items[same].begin_ns ==
               update->snapshot.open.items[first + same].begin_ns)
        same++;

    enum { SHORT_NS = 1000000 };
    for (size_t i = same; slot->serial && i < before.snapshot.open.count; i++) {
        const struct open_task *const task = &before.snapshot.open.items[i];
        if (update->snapshot.time_ns - task->begin_ns > SHORT_NS)
            poll_task_again(segment, slot, task->path, update);
    }
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const struct thread_state *)a)->id, ((const struct thread_state *)b)->id);
}

void slots_poll(struct segment *segment, struct update *update)
{
    const seg_offset ignored = seg_load(segment->mapping.header->ignored_calls);
    update->snapshot.ignored_calls = ignored ? text_at(segment, ignored) : NULL;

    segment->reads_cpu = segment->mapping.header->identity.reads_cpu;
    discover(segment);

    const uint64_t exited_threads = seg_load(segment->mapping.header->exited_threads);
    VEC_EACH (slot, &segment->slots) {
        identify(segment, slot, exited_threads);
        if (slot->row)
            vec_push(&update->snapshot.threads, slot->state);
        nodes_discover(segment, slot);
        poll_stack_tasks(segment, slot, update);
    }
    vec_sort(&update->snapshot.threads, by_id);

    /* These come last, just before the table of those that are open, for the same reason. */
    VEC_EACH (slot, &segment->slots) {
        poll_nodes(segment, slot, TURN_REST, update);
        open_poll_facets(segment, slot, update);
    }
    open_poll_async(segment, update);
}
