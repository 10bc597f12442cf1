/* Naming and ignoring the calling thread. */
#include <string.h>

#include "collector/core/api_call.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"

static void set_name(const char *name, size_t length)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    struct thread_slot *const slot = call_slot(&call);
    if (slot)
        slot_set_name(slot, name, length);
    call_leave(&call);
}

void call_thread_set_name(const char *name)
{
    if (name)
        set_name(name, strlen(name));
}

int call_thr_name_set(const char *name, int length)
{
    if (name && length > 0)
        set_name(name, strnlen(name, (size_t)length));
    return 0;
}

void call_thread_ignore(void)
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

void call_thr_ignore(void)
{
    call_thread_ignore();
}
