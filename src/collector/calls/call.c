#include "collector/calls/call.h"

#include <pthread.h>

#include "collector/base/live.h"
#include "collector/calls/runtimes/code.h"
#include "collector/state/process.h"
#include "collector/state/slot.h"

static pthread_key_t exit_key;
static bool have_exit_key;

static void on_thread_exit(void *unused)
{
    (void)unused;
    struct call call;
    if (!call_enter(&call)) {
        /* A signal handler unwound the thread out of a call. Its slot must still be given up. */
        call = (struct call){local_get(), errno};
        if (!call.local)
            return;
    }
    if (call.local->epoch == seg_own(live->epoch))
        slot_leave(call.local->slot);
    call_leave(&call);
}

void call_setup(void)
{
    have_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

struct slot *call_attach(const struct call *call)
{
    if (!process_open())
        return NULL;
    code_publish();
    struct slot *const slot = slot_attach(call->local);
    if (slot && have_exit_key)
        pthread_setspecific(exit_key, slot);
    return slot;
}
