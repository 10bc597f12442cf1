#include "collector/core/api_call.h"

#include <pthread.h>

#include "collector/base/collector_state.h"
#include "collector/core/jit_log.h"
#include "collector/core/lifecycle.h"
#include "collector/core/thread_slot.h"

static pthread_key_t exit_key;
static bool have_exit_key;

static void on_thread_exit(void *unused)
{
    (void)unused;
    struct api_call call;
    if (!call_enter(&call)) {
        /* A signal handler unwound the thread out of a call. Its slot must still be given up. */
        call = (struct api_call){local_get(), errno};
        if (!call.local)
            return;
    }
    if (call.local->epoch == seg_own(collector->epoch))
        slot_leave(call.local->slot);
    call_leave(&call);
}

void call_setup(void)
{
    have_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

static struct thread_slot *take_slot(const struct api_call *call)
{
    if (!process_open())
        return NULL;
    code_publish();
    struct thread_slot *const slot = slot_attach(call->local);
    if (slot && have_exit_key)
        pthread_setspecific(exit_key, slot);
    return slot;
}

struct thread_slot *call_attach(const struct api_call *call)
{
    struct local_state *const local = call->local;
    struct thread_slot *const slot =
        local->epoch == seg_own(collector->epoch) ? local->slot : take_slot(call);
    for (size_t i = 0; i < local->skipped_count; i++) {
        enum warning cause;
        if (slot && !local->lost_depth && stack_make_room(&slot->stack, &cause))
            stack_push_uncounted(&slot->stack, local->skipped[i]);
        else
            local->lost_depth++;
    }
    local->skipped_count = 0;
    local_update_fast_epoch(local);
    return slot;
}
