#include "collector/core/api_call.h"

#include "collector/core/api.h"
#include "collector/core/jit_log.h"
#include "collector/core/lifecycle.h"

static pthread_key_t exit_key;
static bool has_exit_key;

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
    if (call.local->epoch == seg_load_relaxed(collector->epoch))
        slot_leave(call.local->slot);
    call_leave(&call);
}

void call_setup(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

static struct thread_slot *take_slot(struct local_state *local)
{
    if (!process_open())
        return NULL;
    jit_log_publish();
    struct thread_slot *const slot = slot_attach(local);
    if (slot && has_exit_key)
        pthread_setspecific(exit_key, slot);
    return slot;
}

struct thread_slot *call_attach(const struct api_call *call)
{
    struct local_state *const local = call->local;
    struct thread_slot *const slot =
        local->epoch == seg_load_relaxed(collector->epoch) ? local->slot : take_slot(local);
    for (size_t i = 0; i < local->skipped_count; i++) {
        enum warning cause;
        if (slot && !local->dropped_depth && stack_make_room(&slot->stack, &cause))
            stack_push_uncounted(&slot->stack, local->skipped[i]);
        else
            local->dropped_depth++;
    }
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

void thread_set_name(const char *name, size_t length)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    struct thread_slot *const slot = call_slot(&call);
    if (slot)
        slot_set_name(slot, name, length);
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
