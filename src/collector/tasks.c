/* Nested tasks, in every form. fast.c takes the commonest case before it gets here. */
#include "collector/call.h"
#include "collector/ids.h"

struct begin {
    const __itt_domain *domain;
    const __itt_id *id, *parent;
    const __itt_string_handle *name;
    const void *function; /* names the task instead, if not null */
};

static void begin_on(const struct call *call, const struct begin *begin, struct stamp start)
{
    struct self *const self = call->self;
    struct thread *const thread = call_thread(call);
    struct name *const domain = name_of_domain(begin->domain);
    const bool counts = call_counts(call, domain);

    enum warning cause = WARNING_DEPTH_LIMIT;
    if (!thread || self->lost_depth || !stack_make_room(&thread->stack, &cause)) {
        if (!self->lost_depth++)
            self->lost_cause = (uint8_t)(thread ? cause : threads_shortage());
        self_update_fast_epoch(self);
        if (counts)
            process_drop(KIND_TASK, self->lost_cause);
        return;
    }
    if (!counts) {
        stack_push_uncounted(&thread->stack, domain);
        return;
    }

    const struct node *const parent = stack_context(&thread->stack, start.clock);
    const struct node_key key = {
        .domain = domain,
        .name = begin->function ? name_of_function(begin->function) : name_of_string(begin->name),
        .link = id_is_null(begin->parent)
                    ? NULL
                    : tree_link(parent, stack_find_parent(&thread->stack, begin->parent)),
        .clock = start.clock,
    };
    struct node *const node = tree_node(&thread->tree, parent, &key);
    const uint64_t id = id_hash(begin->id);
    if (id)
        ids_remember(id, node);
    stack_push(&thread->stack, node, domain, id, start);
}

static void begin_task(const struct begin *begin, struct stamp start)
{
    struct call call;
    if (!call_enter(&call)) {
        call_drop_interrupted(KIND_TASK);
        return;
    }
    begin_on(&call, begin, start);
    call_leave(&call);
}

/* The frame that an end in `domain` closes, or null. */
static struct frame *frame_to_end(const struct call *call, struct stack *stack,
                                  const struct name *domain)
{
    struct frame *frame = stack->top;
    bool overtakes = false;
    for (; frame > stack->frames && frame->domain != domain; frame--)
        overtakes |= frame->node != NULL;

    if (frame > stack->frames) {
        if (overtakes && frame->node)
            node_warn(frame->node, WARNING_OUT_OF_ORDER_END);
        return frame;
    }
    if (domain->hidden)
        return NULL;
    if (stack->top > stack->frames) {
        node_warn(stack->top->node, WARNING_DOMAIN_MISMATCH);
        return stack->top;
    }
    if (call_counts(call, domain))
        process_warn(WARNING_UNMATCHED_END);
    return NULL;
}

static void end_on(const struct call *call, const __itt_domain *domain, struct stamp end)
{
    struct thread *const thread = call_thread(call);
    if (call->self->lost_depth) {
        call->self->lost_depth--;
        self_update_fast_epoch(call->self);
        return;
    }
    struct frame *const frame =
        thread ? frame_to_end(call, &thread->stack, name_of_domain(domain)) : NULL;
    if (!frame)
        return;

    const enum stamp_source given = frame->flags & FRAME_BAD_CLOCK ? STAMP_BAD : STAMP_GIVEN;
    const struct instance instance = {
        .node = frame->node,
        .start = frame->start,
        .origin = thread->tree.serial,
        .start_source = frame->flags & FRAME_GIVEN ? given : STAMP_READ,
        .unnested = frame != thread->stack.top,
        .note = frame->flags & FRAME_NOTED ? frame->note : NULL,
    };
    stack_remove(&thread->stack, frame);
    if (instance.node)
        record_instance(&thread->rings, &instance, end);
}

static void end_task(const __itt_domain *domain, struct stamp end)
{
    struct call call;
    if (!call_enter(&call))
        return;
    /* In a forked child this call may itself restart the task, so the clock is read after that. */
    if (end.source == STAMP_NOW && call.self->epoch == seg_own(live->epoch))
        end = stamp_now();
    end_on(&call, domain, end);
    call_leave(&call);
}

void call_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    begin_task(&(struct begin){domain, &id, &parent, name, NULL}, STAMP_LATER);
}

void call_task_begin_fn(const __itt_domain *domain, __itt_id id, __itt_id parent, void *function)
{
    begin_task(&(struct begin){domain, &id, &parent, NULL, function}, STAMP_LATER);
}

void call_task_end(const __itt_domain *domain)
{
    end_task(domain, STAMP_LATER);
}

void call_task_begin_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time,
                        __itt_id id, __itt_id parent, __itt_string_handle *name)
{
    begin_task(&(struct begin){domain, &id, &parent, name, NULL}, stamp_given(clock, time));
}

void call_task_begin_fn_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                           __itt_timestamp time, __itt_id id, __itt_id parent, void *function)
{
    begin_task(&(struct begin){domain, &id, &parent, NULL, function}, stamp_given(clock, time));
}

void call_task_end_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time)
{
    end_task(domain, stamp_given(clock, time));
}
