#include "collector/core/thread_slot.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/core/api.h"

enum { KERNEL_NAME_BYTES = 16, CHECKS_PER_ATTACH = 2, RETRY_AFTER_CALLS = 1024 };

/* A name that was given to a thread before it had a slot. */
struct pending_name {
    struct pending_name *next;
    pid_t tid; /* zero if the record is free */
    char text[LIMIT_THREAD_NAME_BYTES + 1];
};

static pthread_key_t exit_key;
static bool has_exit_key;

/* glibc wraps gettid and tgkill only from 2.30. */
static pid_t own_tid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

static bool is_gone(pid_t tid)
{
    return syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH;
}

static struct pending_name *find_pending_name(pid_t tid)
{
    struct pending_name *pending = collector_state->pending_names;
    while (pending && pending->tid != tid)
        pending = pending->next;
    return pending;
}

static void publish_name(struct thread_slot *slot)
{
    char kernel_name[KERNEL_NAME_BYTES] = "";
    if (!slot->name[0])
        prctl(PR_GET_NAME, kernel_name);
    const char *const name = slot->name[0] ? slot->name : kernel_name;
    seg_seqlock_string_write(&slot->shared->name, 0, name, strlen(name));
    if (slot->name[0])
        slot->shared->flags |= SEG_THREAD_NAMED;
}

static void mark_exited(struct thread_slot *slot)
{
    run_queue_close(&slot->waits.reader.run_queue);
    slot->exited = true;
    slot->next_exited = NULL;
    if (collector_state->oldest_exited)
        collector_state->newest_exited->next_exited = slot;
    else
        collector_state->oldest_exited = slot;
    collector_state->newest_exited = slot;
    collector_state->running_threads--;
    seg_store(slot->shared->end_ticks, ticks_now());
    seg_store(slot->shared->exit_order, ++collector_state->header->exited_threads);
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

/* Tells viewers that the calling thread is exiting. The thread may still use its slot. */
static void on_thread_exit(void *unused)
{
    (void)unused;
    struct api_call call;
    if (!call_enter(&call)) {
        /* A signal handler jumped out of a call. The thread's slot must still be given up. */
        call = (struct api_call){local_get(), errno};
        if (!call.local)
            return;
    }
    struct thread_slot *const slot =
        call.local->epoch == seg_load_relaxed(collector_state->epoch) ? call.local->slot : NULL;
    /* Tasks that are left open get the waits up to now. */
    if (slot && slot->stack.top > slot->stack.entries)
        waits_at_end(&slot->waits, &slot->stack, ticks_now());
    if (slot && lock_take(&collector_state->setup_lock)) {
        publish_name(slot);
        store_cpu_time(slot, 0);
        if (!slot->exited)
            mark_exited(slot);
        lock_release(&collector_state->setup_lock);
    }
    call_leave(&call);
}

void slots_setup(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

/* If a thread makes its first call after its destructors have run, on_thread_exit never runs. */
static void check_for_silent_exits(void)
{
    for (int i = 0; i < CHECKS_PER_ATTACH && collector_state->slots; i++) {
        struct thread_slot *const slot = collector_state->next_exit_check
                                             ? collector_state->next_exit_check
                                             : collector_state->slots;
        collector_state->next_exit_check = slot->next_slot;
        if (!slot->exited && is_gone(slot->tid))
            mark_exited(slot);
    }
}

/*
 * Dequeues the oldest slot whose thread is gone, and is no longer among those that viewers list.
 * Viewers always list the newest, so it is never dequeued, and `newest_exited` needs no update.
 */
static struct thread_slot *dequeue_exited(void)
{
    const uint64_t exits = collector_state->header->exited_threads;
    for (struct thread_slot **link = &collector_state->oldest_exited;
         *link && exits - (*link)->shared->exit_order >= LIMIT_EXITED_THREADS;
         link = &(*link)->next_exited) {
        struct thread_slot *const slot = *link;
        if (is_gone(slot->tid)) {
            *link = slot->next_exited;
            return slot;
        }
    }
    return NULL;
}

static struct thread_slot *reuse_slot(void)
{
    struct thread_slot *const slot = dequeue_exited();
    if (!slot)
        return NULL;

    rings_spill_all(&slot->rings);
    seg_store(slot->shared->serial, 0);
    const uint64_t end = seg_load_relaxed(slot->shared->end_ticks),
                   last = seg_load_relaxed(slot->shared->boundary_ticks);
    if (end > last + slot->waits.longest_short)
        stack_charge(&slot->stack, SEG_UNMEASURED, end - last);
    stack_abandon(&slot->stack, end);
    return slot;
}

static struct thread_slot *make_slot(void)
{
    if (collector_state->no_memory_for_slots)
        return NULL;
    seg_offset offset = 0;
    struct seg_slot *const shared = memory_shared(sizeof *shared, PRIORITY_ESSENTIAL, &offset);
    struct thread_slot *const slot =
        shared ? memory_private(sizeof *slot, PRIORITY_ESSENTIAL) : NULL;
    if (!slot || !tree_start(&slot->tree, &shared->nodes) ||
        !stack_start(&slot->stack, &shared->stack)) {
        /* Memory is never freed, so another try would fail too, and waste what it got. */
        collector_state->no_memory_for_slots = true;
        return NULL;
    }

    slot->shared = shared;
    rings_start(&slot->rings, shared, &slot->stack.list);
    slot->next_slot = collector_state->slots;
    collector_state->slots = slot;
    shared->next = seg_load_relaxed(collector_state->header->slots);
    seg_store(collector_state->header->slots, offset);
    return slot;
}

static void occupy_slot(struct thread_slot *slot, const struct local_state *local)
{
    struct seg_slot *const shared = slot->shared;

    slot->exited = false;
    slot->tid = own_tid();
    pthread_getcpuclockid(pthread_self(), &slot->cpu_clock);
    slot->tree.serial = ++collector_state->last_serial ? collector_state->last_serial
                                                       : ++collector_state->last_serial;
    /* After a fork, `local` still points at the slot that this thread had in the parent. */
    slot->name[0] = '\0';
    if (local->slot)
        memcpy(slot->name, local->slot->name, sizeof slot->name);
    struct pending_name *const pending = find_pending_name(slot->tid);
    if (pending) {
        memcpy(slot->name, pending->text, sizeof slot->name);
        pending->tid = 0;
    }
    collector_state->running_threads++;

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

static void push_uncounted(struct local_state *local, struct thread_slot *slot,
                           const struct interned_name *domain)
{
    if (slot && stack_make_room(&slot->stack))
        stack_push_uncounted(&slot->stack, domain);
    else
        local->dropped_depth++;
}

/* Gives the calling thread a slot in the present segment, which it makes if necessary. Or null. */
static struct thread_slot *attach(struct local_state *local)
{
    if (!process_open())
        return NULL;
    /* A thread that was refused asks again now and then, between tasks. */
    if ((local->dropped_depth && !local->slot) ||
        (local->refused_calls && local->refused_calls++ % RETRY_AFTER_CALLS))
        return NULL;

    struct thread_slot *slot = NULL;
    if (lock_take(&collector_state->setup_lock)) {
        check_for_silent_exits();
        if (collector_state->running_threads < LIMIT_THREADS &&
            ((slot = reuse_slot()) || (slot = make_slot())))
            occupy_slot(slot, local);
        clock_publish_rate();
        lock_release(&collector_state->setup_lock);
    }
    const struct thread_slot *const in_parent = local->slot;
    local->slot = slot;
    local->refused_calls = !slot;
    if (slot)
        local->epoch = seg_load_relaxed(collector_state->epoch);
    if (slot && has_exit_key)
        pthread_setspecific(exit_key, slot);

    /* The tasks that were open at a fork belong to the parent, but the child may end them. */
    if (in_parent)
        for (const struct stack_entry *old = in_parent->stack.entries + 1;
             old <= in_parent->stack.top; old++)
            push_uncounted(local, slot, old->domain);
    return slot;
}

struct thread_slot *call_attach(const struct api_call *call)
{
    struct local_state *const local = call->local;
    struct thread_slot *const slot =
        local->epoch == seg_load_relaxed(collector_state->epoch) ? local->slot : attach(local);
    for (size_t i = 0; i < local->skipped_count; i++)
        push_uncounted(local, local->dropped_depth ? NULL : slot, local->skipped[i]);
    local->skipped_count = 0;
    local_update_fast_epoch(local);
    return slot;
}

void thread_attach(void)
{
    struct api_call call;
    if (call_enter(&call)) {
        call_slot(&call);
        call_leave(&call);
    }
}

/* Null without memory. The record of a thread that exited without making a call is reused. */
static struct pending_name *take_pending_name(pid_t tid)
{
    struct pending_name *pending = find_pending_name(tid);
    for (struct pending_name *each = collector_state->pending_names; each && !pending;
         each = each->next)
        if (!each->tid || is_gone(each->tid))
            pending = each;
    if (!pending && (pending = memory_private(sizeof *pending, PRIORITY_LOW))) {
        pending->next = collector_state->pending_names;
        collector_state->pending_names = pending;
    }
    if (pending)
        pending->tid = tid;
    return pending;
}

/* A name that is too long is cut, and ends with an ellipsis. */
static void copy_name(char into[LIMIT_THREAD_NAME_BYTES + 1], const char *name, size_t length)
{
    const char *const mark = length > LIMIT_THREAD_NAME_BYTES ? "…" : "";
    length = text_cut(name, length, LIMIT_THREAD_NAME_BYTES - strlen(mark));
    memcpy(mempcpy(into, name, length), mark, strlen(mark) + 1);
}

static struct thread_slot *running_slot_of(pid_t tid)
{
    struct thread_slot *slot = collector_state->slots;
    while (slot && (slot->exited || slot->tid != tid))
        slot = slot->next_slot;
    return slot;
}

void thread_set_name(pid_t tid, const char *name, size_t length)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    struct thread_slot *const own = call_slot(&call);
    if (own && lock_take(&collector_state->setup_lock)) {
        struct thread_slot *const slot = tid ? running_slot_of(tid) : own;
        struct pending_name *const pending =
            !slot && tid > 0 && !is_gone(tid) ? take_pending_name(tid) : NULL;
        if (slot) {
            copy_name(slot->name, name, length);
            publish_name(slot);
        } else if (pending) {
            copy_name(pending->text, name, length);
        }
        lock_release(&collector_state->setup_lock);
    }
    call_leave(&call);
}

void thread_ignore(void)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    call.local->ignored = true;
    local_update_fast_epoch(call.local);
    struct thread_slot *const slot = call_slot(&call);
    if (slot)
        slot->shared->flags |= SEG_THREAD_IGNORED;
    call_leave(&call);
}

enum warning slot_refusal_cause(void)
{
    return collector_state->running_threads >= LIMIT_THREADS ? WARNING_THREAD_LIMIT
                                                             : WARNING_MEMORY_LIMIT;
}

void slots_store_cpu_times(void)
{
    const pid_t caller = own_tid();
    for (struct thread_slot *slot = collector_state->slots; slot; slot = slot->next_slot)
        if (!slot->exited)
            store_cpu_time(slot, slot->tid == caller ? 0 : slot->tid);
}
