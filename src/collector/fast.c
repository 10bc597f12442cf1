/*
 * The plain task_begin and task_end: a path that this thread has taken before, with no parent id.
 * No lock, no atomic read-modify-write, no system call. Anything else goes to tasks.c, untouched.
 */
#include "collector/fast.h"

#include "collector/call.h"
#include "collector/ids.h"

bool fast_path_is_usable(void)
{
    return self_offset != 0 && settings.clock == SEG_CLOCK_TSC;
}

static ALWAYS_INLINE void open_frame(struct stack *stack, struct frame *frame)
{
    const uint64_t what = frame->node->what;
    stack->top = frame;
    frame->start = tsc_read();
    stack_show(frame, frame->start, what);
}

static ALWAYS_INLINE bool begin_another(const struct self *self, const struct name *domain,
                                        const struct name *name, uint64_t id)
{
    struct thread *const thread = self->thread;
    struct frame *const top = thread->stack.top, *const frame = top + 1;
    if (unlikely(top == thread->stack.last))
        return false;

    /* Programs repeat sequences of tasks, and a guess need not wait for the name and the table. */
    struct node *const before = frame->node, *node = before ? before->follower : NULL;
    if (!node || !tree_is(&thread->tree, node, top->context, domain, name, 0)) {
        node = tree_find(&thread->tree, top->context, domain, name, 0);
        if (unlikely(!node))
            return false;
        if (before)
            before->follower = node;
    }
    frame->node = node;
    frame->context = node;
    frame->domain = domain;
    frame->repeat_name = name;
    frame->repeat_parent = id ? NULL : top->context;
    frame->id = id;
    frame->flags = 0;
    if (id)
        ids_remember(id, node);
    open_frame(&thread->stack, frame);
    return true;
}

/* In a loop, the frame above the top still holds the task that is beginning again. */
static ALWAYS_INLINE bool begin_again(const struct self *self, const struct name *domain,
                                      const struct name *name)
{
    struct stack *const stack = &self->thread->stack;
    struct frame *const frame = stack->top + 1;
    if (frame->repeat_name != name || frame->repeat_parent != frame[-1].context ||
        frame->domain != domain)
        return false;
    open_frame(stack, frame);
    return true;
}

static ALWAYS_INLINE bool begin_uncounted(const struct self *self, const struct name *domain)
{
    if (unlikely(self->fast_epoch != seg_own(live->epoch) ||
                 self->thread->stack.top == self->thread->stack.last))
        return false;
    stack_push_uncounted(&self->thread->stack, domain);
    return true;
}

/* A function of its own, so that the cases before it save no registers. The flag is already set. */
static __attribute__((noinline)) void look_up_and_begin(const __itt_domain *domain, __itt_id id,
                                                        __itt_id parent, __itt_string_handle *name)
{
    /* The first id of all must make the cache, in tasks.c. */
    struct self *const self = self_static();
    const bool done = id_is_null(&parent) && name && (id_is_null(&id) || seg_own(live->ids)) &&
                      begin_another(self, NAME_IN(domain), NAME_IN(name), id_hash(&id));
    self_set_busy(self, false);
    if (unlikely(!done))
        call_task_begin(domain, id, parent, name);
}

void fast_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    struct self *const self = self_static();
    const struct name *const known = domain ? NAME_IN(domain) : NULL;
    if (likely(known && !self->busy)) {
        bool done = true;
        self_set_busy(self, true);
        if (self->fast_epoch != seg_own(live->counting_epoch) || known->hidden) {
            done = begin_uncounted(self, known);
        } else if (!name || !id_is_null(&id) || !id_is_null(&parent) ||
                   !begin_again(self, known, NAME_IN(name))) {
            look_up_and_begin(domain, id, parent, name);
            return;
        }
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
    if (unlikely(!frame->node)) {
        stack_pop(&thread->stack, frame);
        return true;
    }
    struct fast_record record;
    if (!fast_record_find_bucket(&record, frame->node) ||
        !fast_record_find_ring(&record, &thread->rings, frame->start, tsc_read()))
        return false;
    stack_pop(&thread->stack, frame);
    fast_record_commit(&record, record.node->what);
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
