/*
 * ITT's JIT interface. A program that generates code opens the library that INTEL_JIT_PROFILER64
 * names, and calls these two functions. It need not make any other ITT call.
 */
#include "collector/core/api.h"
#include "collector/core/thread_slot.h"

/* These numbers and the starts of these structures are ITT's ABI. */
enum {
    EVENT_LOAD = 13,
    EVENT_UNLOAD = 14,
    EVENT_UPDATE = 15,
    EVENT_INLINE_LOAD = 16,
    EVENT_LOAD_V2 = 21,
    EVENT_LOAD_V3 = 22,
};

struct itt_jit_method {
    unsigned id;
    const char *name;
    const void *address;
    unsigned size;
};

struct itt_jit_inlined_method {
    unsigned id, parent_id;
    const char *name;
    const void *address;
    unsigned size;
};

__attribute__((visibility("default"))) int Initialize(void);
__attribute__((visibility("default"))) int NotifyEvent(int type, void *data);

/* Returns 1 to tell the program that a profiler is listening. */
int Initialize(void)
{
    return collector_state != NULL;
}

/* Version 2 of ITT's update event is ignored: it only marks bytes of a method that is loaded. */
int NotifyEvent(int type, void *data)
{
    struct api_call call;
    if (!collector_state || !call_enter(&call))
        return 0;
    const struct itt_jit_method *const method = data;
    const struct itt_jit_inlined_method *const inlined = data;
    if (data && !process_is_detached()) {
        process_open();
        if (type == EVENT_LOAD || type == EVENT_LOAD_V2 || type == EVENT_LOAD_V3)
            jit_log_load(method->id, method->name, method->address, method->size);
        else if (type == EVENT_INLINE_LOAD)
            jit_log_load(inlined->id, inlined->name, inlined->address, inlined->size);
        else if (type == EVENT_UPDATE) /* Its name need not be set, and may hold anything. */
            jit_log_load(method->id, NULL, method->address, method->size);
        else if (type == EVENT_UNLOAD)
            jit_log_unload(*(const unsigned *)data);
    }
    call_leave(&call);
    return 1;
}
