#include "collector/core/thread_slot.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector/base/allocator.h"
#include "collector/base/collector_lock.h"
#include "collector/base/collector_state.h"

enum { KERNEL_NAME_BYTES = 16, CHECKS_PER_ATTACH = 2 };

/* A slot is allocated whole, so that it cannot run out of memory halfway. */
struct shared_slot {
    struct seg_slot slot;
    struct tree_shared_reserve tree;
    struct stack_shared_reserve stack;
};

static bool is_gone(const struct thread_slot *slot)
{
    return tgkill(getpid(), slot->tid, 0) != 0 && errno == ESRCH;
}

static void publish_name(struct thread_slot *slot)
{
    char kernel_name[KERNEL_NAME_BYTES] = "";
    const char *name = slot->name;
    if (!name[0]) {
        prctl(PR_GET_NAME, kernel_name);
        name = kernel_name;
    }
    seg_seqlock_string_write(&slot->shared->name, 0, name, strlen(name));
    if (slot->name[0])
        slot->shared->flags |= SEG_THREAD_NAMED;
}

static void mark_exited(struct thread_slot *slot)
{
    run_queue_close(&slot->waits.reader.run_queue);
    slot->exited = true;
    slot->next_exited = NULL;
    *(collector->oldest_exited ? &collector->newest_exited->next_exited
                               : &collector->oldest_exited) = slot;
    collector->newest_exited = slot;
    collector->running_threads--;
    seg_store(slot->shared->end_ticks, ticks_now());
    seg_store(slot->shared->exit_order, ++collector->header->exited_threads);
}

/* `tid` is zero for the calling thread. */
static void store_cpu_time(struct thread_slot *slot, pid_t tid)
{
    const uint64_t ready_ns =
        tid ? run_queue_wait_ns_of(tid) : run_queue_wait_ns(&slot->waits.reader.run_queue);
    const uint64_t now = ticks_now();
    const uint64_t cpu_ns =
        (uint64_t)clock_read_ns(tid ? slot->cpu_clock : CLOCK_THREAD_CPUTIME_ID);
    seg_store(slot->shared->ready_ns, ready_ns);
    seg_store(slot->shared->cpu_ticks, now);
    seg_store(slot->shared->cpu_ns, cpu_ns);
}

void slot_leave(struct thread_slot *slot)
{
    /* Tasks that are left open get the waits up to now. */
    if (slot->stack.top > slot->stack.entries)
        waits_at_end(&slot->waits, &slot->stack, ticks_now());
    if (!lock_take(&collector->setup_lock))
        return;
    publish_name(slot);
    store_cpu_time(slot, 0);
    if (!slot->exited)
        mark_exited(slot);
    lock_release(&collector->setup_lock);
}

/* If a thread makes its first call after its destructors have run, slot_leave is never called. */
static void check_for_silent_exits(void)
{
    for (int i = 0; i < CHECKS_PER_ATTACH && collector->slots; i++) {
        struct thread_slot *const slot =
            collector->next_to_check ? collector->next_to_check : collector->slots;
        collector->next_to_check = slot->next_slot;
        if (!slot->exited && is_gone(slot))
            mark_exited(slot);
    }
}

static void abandon_open_tasks(struct thread_slot *slot)
{
    const uint64_t end = seg_load_relaxed(slot->shared->end_ticks),
                   last = seg_load_relaxed(slot->shared->boundary_ticks);
    if (end > last + slot->waits.longest_short)
        stack_charge(&slot->stack, SEG_UNMEASURED, end - last);
    stack_abandon(&slot->stack, end);
}

/* Takes the oldest slot whose thread is gone, and is no longer among those that viewers list. */
static struct thread_slot *reuse_slot(void)
{
    struct thread_slot *before = NULL;
    for (struct thread_slot *slot = collector->oldest_exited; slot; slot = slot->next_exited) {
        if (collector->header->exited_threads - slot->shared->exit_order < LIMIT_EXITED_THREADS)
            return NULL;
        if (is_gone(slot)) {
            /* `newest_exited` stays right, because the newest is still listed. */
            *(before ? &before->next_exited : &collector->oldest_exited) = slot->next_exited;
            rings_spill_all(&slot->rings);
            seg_store(slot->shared->serial, 0);
            abandon_open_tasks(slot);
            return slot;
        }
        before = slot;
    }
    return NULL;
}

static struct thread_slot *make_slot(void)
{
    seg_offset offset = 0;
    struct shared_slot *const shared =
        name_publish(&name_other) ? memory_shared(sizeof *shared, NEED_VITAL, &offset) : NULL;
    struct thread_slot *const slot = shared ? memory_private(sizeof *slot, NEED_VITAL) : NULL;
    if (!slot)
        return NULL;

    slot->shared = &shared->slot;
    tree_start(&slot->tree, &shared->slot.nodes, &slot->reserve, &shared->tree,
               offset + (seg_offset)offsetof(struct shared_slot, tree));
    stack_start(&slot->stack, &shared->slot.stack, &shared->stack,
                offset + (seg_offset)offsetof(struct shared_slot, stack));
    rings_start(&slot->rings, &shared->slot, &slot->stack.list);

    slot->next_slot = collector->slots;
    collector->slots = slot;
    shared->slot.next = seg_load_relaxed(collector->header->slots);
    seg_store(collector->header->slots, offset);
    return slot;
}

static void occupy(struct thread_slot *slot, const struct local_state *local)
{
    struct seg_slot *const shared = slot->shared;

    slot->exited = false;
    slot->tid = gettid();
    pthread_getcpuclockid(pthread_self(), &slot->cpu_clock);
    slot->tree.serial =
        ++collector->last_serial ? collector->last_serial : ++collector->last_serial;
    /* After a fork, `local` still points at the slot that this thread had in the parent. */
    slot->name[0] = '\0';
    if (local->slot)
        memcpy(slot->name, local->slot->name, sizeof slot->name);
    collector->running_threads++;

    for (int tier = 0; tier < TIERS; tier++)
        seg_store(shared->rings[tier].first, seg_load_relaxed(shared->rings[tier].head));
    for (int i = 0; i < SEG_OPEN_FACETS; i++)
        seg_store(shared->facets[i].what, 0);
    seg_store(shared->tid, slot->tid);
    seg_store(shared->flags, local->ignored ? SEG_THREAD_IGNORED : 0U);
    seg_store(shared->start_ticks, ticks_now());
    seg_store(shared->exit_order, 0);
    seg_store(shared->cpu_ns, 0);
    publish_name(slot);
    waits_start(&slot->waits, shared);
    seg_store(shared->start_cpu_ns, slot->waits.reader.cpu_ns);
    seg_store(shared->start_ready_ns, slot->waits.reader.ready_ns);
    seg_store(shared->serial, slot->tree.serial);
}

static struct thread_slot *take_slot(const struct local_state *local)
{
    if (!lock_take(&collector->setup_lock))
        return NULL;

    struct thread_slot *slot = NULL;
    check_for_silent_exits();
    if (collector->running_threads < LIMIT_THREADS &&
        ((slot = reuse_slot()) || (slot = make_slot())))
        occupy(slot, local);
    clock_publish_rate();
    lock_release(&collector->setup_lock);
    return slot;
}

struct thread_slot *slot_attach(struct local_state *local)
{
    enum { RETRY_AFTER_CALLS = 1024 };

    /* A thread that was refused asks again now and then, between tasks. */
    if ((local->dropped_depth && !local->slot) ||
        (local->refusals && local->refusals++ % RETRY_AFTER_CALLS))
        return NULL;

    struct thread_slot *const slot = take_slot(local);
    local->refusals = !slot;
    if (!slot) {
        /* Tasks that were open at a fork are forgotten, but their ends must still balance. */
        if (local->slot)
            local->dropped_depth += (uint64_t)(local->slot->stack.top - local->slot->stack.entries);
        local->slot = NULL;
        local->max_skipped = 0;
        return NULL;
    }
    const struct thread_slot *const in_parent = local->slot;
    local->slot = slot;
    local->max_skipped = LOCAL_MAX_SKIPPED;
    local->epoch = seg_load_relaxed(collector->epoch);
    if (in_parent)
        local->dropped_depth += stack_inherit(&slot->stack, &in_parent->stack);
    local_update_fast_epoch(local);
    return slot;
}

struct seg_open *slot_publish_facet(struct thread_slot *slot, const struct path_node *facet,
                                    uint64_t start)
{
    for (int i = 0; i < SEG_OPEN_FACETS; i++) {
        struct seg_open *const published = &slot->shared->facets[i];
        if (!seg_load_relaxed(published->what)) {
            seg_store(published->start, start);
            seg_store(published->what, facet->what);
            return published;
        }
    }
    return NULL;
}

enum warning slot_refusal_cause(void)
{
    return collector->running_threads >= LIMIT_THREADS ? WARNING_THREAD_LIMIT
                                                       : WARNING_MEMORY_LIMIT;
}

void slots_store_cpu_times(void)
{
    const pid_t caller = gettid();
    for (struct thread_slot *slot = collector->slots; slot; slot = slot->next_slot)
        if (!slot->exited)
            store_cpu_time(slot, slot->tid == caller ? 0 : slot->tid);
}

void slot_set_name(struct thread_slot *slot, const char *name, size_t length)
{
    const char *const mark = length > LIMIT_THREAD_NAME_BYTES ? "…" : "";
    length = text_cut(name, length, LIMIT_THREAD_NAME_BYTES - strlen(mark));
    memcpy(mempcpy(slot->name, name, length), mark, strlen(mark) + 1);
    publish_name(slot);
}
