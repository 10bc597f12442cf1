/* Polls each thread slot: which thread has it, its nodes' statistics, and its open tasks. */
#include <limits.h>

#include "reader/decode/segment_state.h"

/* A slot is reused only once its thread is gone, so there can be more slots than threads. */
enum { MAX_SLOTS = 4 * LIMIT_THREADS };

static void discover_slots(struct segment *segment)
{
    struct mapping *const mapping = &segment->mapping;
    const seg_offset newest = seg_load(mapping->header->slots);

    for (seg_offset offset = newest; offset != segment->newest_slot;) {
        const struct seg_slot *const shared = MAPPING_AT(struct seg_slot, mapping, offset);
        const seg_offset next = shared ? shared->next : 0;
        if (!mapping_expect(mapping, next < offset && segment->slots.count < MAX_SLOTS,
                            "its lists run in a circle"))
            return;
        vec_push(&segment->slots, (struct known_slot){.shared = shared});
        offset = next;
    }
    segment->newest_slot = newest;
}

static void discover_nodes(struct segment *segment, struct known_slot *slot)
{
    for (;;) {
        const seg_offset offset = slot->nodes.count
                                      ? seg_load(vec_last(&slot->nodes)->node->shared->next)
                                      : seg_load(slot->shared->nodes);
        struct known_node *const node = offset ? node_at(segment, offset) : NULL;
        if (!node ||
            !mapping_expect(&segment->mapping, !node->is_listed, "its lists run in a circle"))
            return;
        node->is_listed = true;
        slot->kinds |= 1U << node->path->key.kind;
        vec_push(&slot->nodes, (struct listed_node){offset, node->path, node});
    }
}

static void read_thread_from_proc(struct segment *segment, struct known_slot *slot,
                                  bool has_own_name)
{
    struct proc_stat status;
    if (!segment->in_other_pid_namespace)
        slot->outer_tid = slot->state.tid;
    else if (!slot->outer_tid)
        slot->outer_tid =
            procfs_outer_tid(&segment->outer_tids, segment->process.pid, slot->state.tid);

    if (slot->outer_tid <= 0 || !procfs_stat(segment->process.pid, slot->outer_tid, &status)) {
        slot->outer_tid = -1;
        return;
    }
    unaccounted_ask_kernel(segment, slot, &status);
    slot->state.kernel_state = status.state;
    if (!has_own_name)
        thread_state_set_name(&slot->state, status.name);
}

static void identify_thread(struct segment *segment, struct known_slot *slot,
                            uint64_t exited_threads)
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
        slot->unaccounted = (struct unaccounted_time){0};
    }
    state->tid = seg_load(shared->tid);
    state->begin_ns = ticks_to_time(segment->ticks, seg_load(shared->start_ticks));
    state->end_ns =
        exit_order ? MAX(ticks_to_time(segment->ticks, seg_load(shared->end_ticks)), 1) : 0;
    unaccounted_read_exit(segment, slot);
    state->kernel_state = '\0';

    /* The collector's name for an unnamed thread is older than what we last read from /proc. */
    char name[LIMIT_METADATA_BYTES + 1];
    if ((is_new || exit_order || flags & SEG_THREAD_NAMED) &&
        seg_seqlock_string_read(&shared->name, &(uint64_t){0}, name))
        thread_state_set_name(state, name);

    slot->serial = seg_load(shared->serial) == serial ? serial : 0;
    const bool exited_long_ago =
        exit_order && amount_subtract(exited_threads, exit_order) >= LIMIT_EXITED_THREADS;
    slot->row = exited_long_ago || flags & SEG_THREAD_IGNORED ? EXITED_THREADS : slot->serial;
    if (slot->row && !exit_order && segment->process.alive && segment->process.pid)
        read_thread_from_proc(segment, slot, flags & SEG_THREAD_NAMED);
}

/*
 * A slot's nodes are read in three passes, each a mask of kinds. The collector counts a task before
 * its groups, so reading groups first means that they never add up to more than their task.
 */
enum node_pass {
    PASS_GROUPS = 1 << KIND_GROUP,
    PASS_NESTED = 1 << KIND_TASK,
    PASS_REST = INT_MAX & ~(PASS_GROUPS | PASS_NESTED)
};

static void poll_nodes(struct segment *segment, const struct known_slot *slot, enum node_pass pass,
                       struct update *update)
{
    /* A slot that is being reused has no thread to credit, so it waits for the next poll. */
    if (!(slot->kinds & pass) || (!slot->serial && segment->process.alive))
        return;
    VEC_EACH (listed, &slot->nodes) {
        if (pass & 1U << listed->path->key.kind) {
            node_poll(segment, slot, listed->node, update);
            open_poll_node(segment, slot, listed->node, update);
        }
    }
}

static void poll_task_again(struct segment *segment, const struct known_slot *slot,
                            const struct path *task, enum kind kind, struct update *update)
{
    VEC_EACH (listed, &slot->nodes)
        if (listed->path->task == task && listed->path->key.kind == kind)
            node_poll(segment, slot, listed->node, update);
}

/*
 * A task that ends between our reading its node and our reading the stack would be in neither, and
 * its whole age would vanish for one poll. So the nodes of tasks that were open are read again.
 */
static void poll_stack_tasks(struct segment *segment, struct known_slot *slot,
                             struct update *update)
{
    static struct update before;
    update_clear(&before);
    open_poll_stack(segment, slot, &before);
    poll_nodes(segment, slot, PASS_GROUPS, update);
    poll_nodes(segment, slot, PASS_NESTED, update);

    const size_t first = update->snapshot.open.count;
    open_poll_stack(segment, slot, update);
    size_t same = 0;
    while (same < before.snapshot.open.count && first + same < update->snapshot.open.count &&
           before.snapshot.open.items[same].begin_ns ==
               update->snapshot.open.items[first + same].begin_ns)
        same++;

    enum { MIN_AGE_TO_REREAD_NS = 1000000 };
    for (size_t i = same; slot->serial && i < before.snapshot.open.count; i++) {
        const struct open_task *const task = &before.snapshot.open.items[i];
        if (update->snapshot.time_ns - task->begin_ns > MIN_AGE_TO_REREAD_NS) {
            poll_task_again(segment, slot, task->path, KIND_GROUP, update);
            poll_task_again(segment, slot, task->path, KIND_TASK, update);
        }
    }
}

void slots_poll(struct segment *segment, struct update *update)
{
    discover_slots(segment);

    const uint64_t exited_threads = seg_load(segment->mapping.header->exited_threads);
    VEC_EACH (slot, &segment->slots) {
        identify_thread(segment, slot, exited_threads);
        if (slot->row)
            vec_push(&update->snapshot.threads, slot->state);
        discover_nodes(segment, slot);
        poll_stack_tasks(segment, slot, update);
    }
    vec_sort_by(thread, &update->snapshot.threads, thread->id);

    /* Async nodes are read just before the open async tasks, so that few tasks end in between. */
    VEC_EACH (slot, &segment->slots) {
        poll_nodes(segment, slot, PASS_REST, update);
        open_poll_facets(segment, slot, update);
    }
    open_poll_async(segment, update);
}
