#include "collector/sources/itt/runtimes/lock_waits.h"

#include <string.h>
#include <sys/resource.h>

/* A reader may enter a shared lock at once while others release it, in less time than this. */
enum { SHARED_WAIT_TICKS = 1 << 11 };

/* Interrupts count as the thread's CPU time, so a shorter spin cannot be told from them. */
enum { MIN_SPIN_NS = 1000000, MIN_UNKNOWN_SPIN_NS = 10000 };

/* Prepare calls closer than this share one read_usage, since no sleep fits between them. */
enum { USAGE_GAP_TICKS = 1 << 16 };

struct object_registry sync_objects;

struct runtime_thread *runtime_thread_of(const struct api_call *call)
{
    struct thread_slot *const slot = call_slot(call);
    if (!slot)
        return NULL;
    if (!slot->runtimes)
        slot->runtimes = memory_private(sizeof *slot->runtimes, PRIORITY_NORMAL);
    struct runtime_thread *const thread = slot->runtimes;
    if (thread && thread->own.serial != slot->tree.serial) {
        seg_store(thread->parked_at, 0);
        memset(&thread->own, 0, sizeof thread->own);
        thread->own.serial = slot->tree.serial;
    }
    return thread;
}

struct path_node *lock_facet(const struct api_call *call, enum kind kind,
                             struct interned_name *type, struct interned_name *name)
{
    if (!call_is_counted(call, type))
        return NULL;
    struct thread_slot *const slot = call->local->slot;
    return tree_node(&slot->tree, slot->stack.top->context,
                     &(struct node_key){.domain = type, .name = name, .kind = kind});
}

void interval_begin(const struct api_call *call, struct lock_interval *interval, uintptr_t address,
                    struct path_node *facet, uint64_t start)
{
    *interval = (struct lock_interval){.address = address, .node = facet, .start = start};
    for (int i = 0; facet && i < SEG_OPEN_FACETS; i++) {
        struct seg_open *const published = &call->local->slot->shared->facets[i];
        if (!seg_load_relaxed(published->what)) {
            seg_store(published->start, start);
            seg_store(published->what, facet->what);
            interval->published = published;
            return;
        }
    }
}

void interval_count_wait(const struct api_call *call, const struct lock_interval *interval,
                         uint64_t end)
{
    if (!interval->node)
        return;
    const uint64_t duration = interval_duration(interval, end);
    record_without_span(interval->node, duration);
    rings_add_span(&call->local->slot->rings, interval->start, duration,
                   interval->node->what | SEG_SPAN_UNNESTED, (struct span_links){0});
}

static struct lock_use *find_use(const struct sync_call *sync, bool is_hold)
{
    struct runtime_thread *const thread = sync->thread;
    for (unsigned i = thread->own.use_count; i-- > 0;)
        if (thread->uses[i].interval.address == sync->address &&
            (thread->uses[i].depth > 0) == is_hold)
            return &thread->uses[i];
    return NULL;
}

/* Returns a copy of the use, because another is moved into its place. */
static struct lock_use remove_use(struct runtime_thread *thread, struct lock_use *use)
{
    const struct lock_use removed = *use;
    interval_unpublish(&use->interval);
    *use = thread->uses[--thread->own.use_count];
    return removed;
}

/* Drops the holds that the thread will never end, because the object is no lock or is gone. */
static void drop_stale_holds(struct runtime_thread *thread)
{
    for (unsigned i = thread->own.use_count; i-- > 0;) {
        struct lock_use *const use = &thread->uses[i];
        const struct registered_object *const object =
            registry_find(&sync_objects, use->interval.address);
        if (use->depth && (!object || object_is(object, SYNC_SIGNAL)))
            remove_use(thread, use);
    }
}

/* Adds a use that has yet to begin. Null if the thread has too many. */
static struct lock_use *add_use(const struct sync_call *sync, uint32_t depth)
{
    struct runtime_thread *const thread = sync->thread;
    /* A hold may not take the last free entry, which is kept for a wait, as waits matter more. */
    if (unlikely(thread->own.use_count + depth >= MAX_LOCK_USES)) {
        drop_stale_holds(thread);
        if (thread->own.use_count + depth >= MAX_LOCK_USES) {
            /* The release of this untracked hold must not make the lock look like SYNC_SIGNAL. */
            object_mark(sync->object, SYNC_WAS_HELD);
            collector_warn(WARNING_LOCK_LIMIT);
            return NULL;
        }
    }
    struct lock_use *const use = &thread->uses[thread->own.use_count++];
    use->depth = depth;
    use->releases = seg_load_relaxed(sync->object->count);
    return use;
}

static struct path_node *object_facet(const struct sync_call *sync, enum kind kind)
{
    return lock_facet(&sync->call, kind, seg_load(sync->object->type),
                      seg_load(sync->object->name));
}

static struct lock_wait_usage read_usage(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    const uint64_t cpu_ns = (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    return (struct lock_wait_usage){ticks_now(), cpu_ns, (uint64_t)usage.ru_nvcsw};
}

/* Gives the start of a wait that slept_or_spun may be asked about. */
static uint64_t start_wait(struct runtime_thread *thread)
{
    uint64_t now = ticks_now();
    if (unlikely(now - thread->own.last_prepare > USAGE_GAP_TICKS) && settings.reads_cpu) {
        thread->own.usage = read_usage();
        now = thread->own.usage.ticks;
    }
    return thread->own.last_prepare = now;
}

/* Whether a long wait was more than a loss of the CPU on the way into a free lock. */
static bool slept_or_spun(const struct sync_call *sync, const struct lock_interval *wait,
                          uint64_t min_spin_ns)
{
    if (!settings.reads_cpu)
        return true;
    const struct usage_reader *const reader = &sync->call.local->slot->waits.reader;
    const struct lock_wait_usage before = sync->thread->own.usage, after = read_usage();
    /* A prepare of another lock, in the middle of the wait, has replaced the earlier figures. */
    if (before.ticks > wait->start)
        return true;
    return after.sleeps != before.sleeps ||
           usage_ns_to_ticks(reader, after.cpu_ns - before.cpu_ns) >=
               wait->start - before.ticks + usage_ns_to_ticks(reader, min_spin_ns);
}

void locks_prepare(const struct sync_call *sync)
{
    if (!sync->object) {
        /* oneTBB announces waits that it never ends, so these are not shown while they last. */
        sync->thread->own.unknown_address = sync->address;
        sync->thread->own.unknown_start = start_wait(sync->thread);
        return;
    }
    /* OpenMP sends each call twice. */
    if (find_use(sync, false))
        return;
    struct path_node *const facet = object_facet(sync, KIND_LOCK_WAIT);
    struct lock_use *const wait = add_use(sync, 0);
    if (wait)
        interval_begin(&sync->call, &wait->interval, sync->address, facet,
                       object_is(sync->object, SYNC_ALL_RELEASES) ? ticks_now()
                                                                  : start_wait(sync->thread));
}

void locks_cancel(const struct sync_call *sync)
{
    if (sync->thread->own.unknown_address == sync->address)
        sync->thread->own.unknown_address = 0;
    struct lock_use *const use = find_use(sync, false);
    if (!use)
        return;
    const uint64_t now = ticks_now();
    const struct lock_use wait = remove_use(sync->thread, use);
    if (interval_duration(&wait.interval, now) >= CERTAIN_WAIT_TICKS)
        interval_count_wait(&sync->call, &wait.interval, now);
}

static bool had_to_wait(const struct sync_call *sync, const struct lock_use *wait,
                        uint64_t duration)
{
    const struct registered_object *const object = sync->object;
    if (object && seg_load_relaxed(object->count) != wait->releases)
        return !object_is(object, SYNC_SHARED) || duration >= SHARED_WAIT_TICKS;
    return (!object || !object_is(object, SYNC_ALL_RELEASES)) && duration >= CERTAIN_WAIT_TICKS &&
           slept_or_spun(sync, &wait->interval, MIN_SPIN_NS);
}

static void end_unknown_wait(const struct sync_call *sync, uint64_t now)
{
    struct lock_interval wait = {.start = sync->thread->own.unknown_start};
    sync->thread->own.unknown_address = 0;
    /* This address's releases are not tracked, so with several threads even a short spin counts. */
    const uint64_t min_spin_ns =
        collector_state->running_threads > 1 ? MIN_UNKNOWN_SPIN_NS : MIN_SPIN_NS;
    if (interval_duration(&wait, now) < CERTAIN_WAIT_TICKS ||
        !slept_or_spun(sync, &wait, min_spin_ns))
        return;
    wait.node = lock_facet(&sync->call, KIND_LOCK_WAIT, name_of_text(SYNC_UNKNOWN_TYPE),
                           name_of_text(NULL));
    interval_count_wait(&sync->call, &wait, now);
    if (wait.node && seg_load_relaxed(sync_objects.has_evicted))
        collector_warn(WARNING_LOCK_LIMIT);
}

static void begin_hold(const struct sync_call *sync, bool was_prepared, uint64_t now)
{
    struct lock_use *hold = find_use(sync, true);
    if (hold && object_is(sync->object, SYNC_SHARED))
        return;
    if (hold && !object_is(sync->object, SYNC_SIGNAL) &&
        (hold->releases == seg_load_relaxed(sync->object->count) || !was_prepared)) {
        /* After a new prepare call, this is recursive locking. Otherwise it is a duplicate call. */
        hold->depth += was_prepared;
        return;
    }
    /* Another thread has released what this thread took, so the object is a signal and no lock. */
    if (hold)
        remove_use(sync->thread, hold);
    if (!object_is(sync->object, SYNC_SIGNAL) && (hold = add_use(sync, 1)))
        interval_begin(&sync->call, &hold->interval, sync->address,
                       object_facet(sync, KIND_LOCK_HOLD), now);
}

void locks_acquired(const struct sync_call *sync)
{
    struct lock_use *const use = find_use(sync, false);
    const bool is_unknown = sync->thread->own.unknown_address == sync->address;
    if (!use && !is_unknown && !sync->object)
        return;

    const uint64_t now = ticks_now();
    if (use) {
        const struct lock_use wait = remove_use(sync->thread, use);
        if (had_to_wait(sync, &wait, interval_duration(&wait.interval, now))) {
            interval_count_wait(&sync->call, &wait.interval, now);
            if (sync->object)
                object_mark(sync->object, OBJECT_USED);
        }
    } else if (is_unknown && !sync->object) {
        end_unknown_wait(sync, now);
    }
    if (sync->object)
        begin_hold(sync, use != NULL, now);
}

/*
 * A hold counts for the innermost task that was open for all of it. Programs often take a lock in a
 * short task of its own, which marks the wait.
 */
static void end_hold(const struct sync_call *sync, struct lock_use *use)
{
    const uint64_t now = ticks_now();
    const struct lock_interval hold = remove_use(sync->thread, use).interval;
    if (!hold.node)
        return;
    struct thread_slot *const slot = sync->call.local->slot;
    const struct stack_entry *entry = slot->stack.top;
    while (entry > slot->stack.entries &&
           (!entry_counts_in_ticks(entry) || entry->start > hold.start))
        entry--;
    const struct path_node *const task = entry->node ? entry->node : &tree_root;
    struct path_node *const moved =
        task == hold.node->parent ? NULL : tree_node(&slot->tree, task, &hold.node->key);
    record_without_span(moved ? moved : hold.node, interval_duration(&hold, now));
}

void locks_releasing(const struct sync_call *sync)
{
    struct lock_use *const hold = find_use(sync, true);
    if (hold && hold->depth > 1) {
        hold->depth--;
        return;
    }
    if (hold)
        end_hold(sync, hold);

    struct registered_object *const object = sync->object;
    if (!object)
        return;
    if (hold)
        object_mark(object, SYNC_WAS_HELD);
    else if (!object_is(object, SYNC_WAS_HELD))
        object_mark(object, SYNC_SIGNAL);
    /*
     * The count is raised last, as close as possible to the program's unlocking. Waiters only ask
     * whether the count has changed, so it does no harm if two threads race and one increment is
     * lost.
     */
    seg_store(object->count, seg_load_relaxed(object->count) + 1);
}

void locks_destroy(const struct sync_call *sync)
{
    locks_cancel(sync);
    struct lock_use *const hold = find_use(sync, true);
    if (hold)
        end_hold(sync, hold);
}
