/*
 * The plain task_begin and task_end: a path that this thread has taken before, with no ids.
 * No lock, no atomic read-modify-write, no call. Anything else goes to tasks.c, untouched.
 */
#include "collector/call.h"
#include "collector/ids.h"

bool fast_path_is_usable(void)
{
    return self_offset != 0 && settings.clock == SEG_CLOCK_TSC;
}

static ALWAYS_INLINE bool try_begin(const struct self *self, const __itt_domain *domain_handle,
                                    const __itt_string_handle *name_handle)
{
    const bool counting = self->fast_epoch == seg_own(live->counting_epoch);
    if (unlikely(!counting && self->fast_epoch != seg_own(live->epoch)))
        return false;

    struct thread *const thread = self->thread;
    struct frame *const top = thread->stack.top;
    const struct name *const domain = NAME_IN(domain_handle);
    if (unlikely(top == thread->stack.last))
        return false;

    struct node *const node =
        counting ? tree_find(&thread->tree, top->context, domain, NAME_IN(name_handle), 0) : NULL;
    if (unlikely(!node)) {
        if (!domain || (counting && !domain->hidden))
            return false;
        stack_push_uncounted(&thread->stack, domain);
        return true;
    }

    struct frame *const frame = thread->stack.top = top + 1;
    frame->node = node;
    frame->context = node;
    frame->domain = domain;
    frame->id = 0;
    frame->flags = 0;
    frame->start = tsc_read();
    stack_show(frame, frame->start, node->what);
    return true;
}

void fast_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    struct self *const self = self_static();
    if (likely(id_is_null(&id) && id_is_null(&parent) && domain && name && !self->busy)) {
        self_set_busy(self, true);
        const bool done = try_begin(self, domain, name);
        self_set_busy(self, false);
        if (likely(done))
            return;
    }
    call_task_begin(domain, id, parent, name);
}

static ALWAYS_INLINE bool try_end(const struct self *self, const __itt_domain *domain)
{
    if (unlikely(self->fast_epoch != seg_own(live->epoch)))
        return false;

    struct thread *const thread = self->thread;
    struct frame *const frame = thread->stack.top;
    if (unlikely(frame->domain != NAME_IN(domain) || frame->flags))
        return false;

    const struct node *const node = frame->node;
    if (unlikely(!node)) {
        stack_pop(&thread->stack, frame);
        return true;
    }

    const uint64_t start = frame->start;
    const uint64_t duration = tsc_read() - start;
    const unsigned bucket = log_bucket(duration, SEG_BUCKET_BITS);
    _Atomic uint64_t *const block = node->blocks[bucket / SEG_BLOCK_BUCKETS];
    const struct ring *const ring = &thread->rings.tiers[record_tier(duration)];
    const uint64_t head = seg_own(ring->shared->head);
    if (unlikely(!block || head == ring->grow_at || (int64_t)duration < 0))
        return false;

    struct seg_stats *const stats = &node->shared->stats;
    const uint64_t what = node->what;
    stack_pop(&thread->stack, frame);
    record_duration(stats, duration);
    record_increment(&block[bucket % SEG_BLOCK_BUCKETS]);
    record_span(ring, head, start, duration, what);
    record_increment(&stats->count);
    return true;
}

void fast_task_end(const __itt_domain *domain)
{
    struct self *const self = self_static();
    if (likely(domain && !self->busy)) {
        self_set_busy(self, true);
        const bool done = try_end(self, domain);
        self_set_busy(self, false);
        if (likely(done))
            return;
    }
    call_task_end(domain);
}
