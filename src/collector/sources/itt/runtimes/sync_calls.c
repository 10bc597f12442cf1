/*
 * ITT's sync calls, by which programs and runtimes announce locks and barriers. They are installed
 * only with ITT_TOP_LOCKS=1. Barriers go to openmp.c, and locks to lock_waits.c.
 */
#include <string.h>

#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/runtimes/openmp.h"

/* oneTBB's type for its scheduler's objects. */
#define INTERNAL_TYPE "%Constant"

/*
 * The runtimes announce each task that passes between threads, on an address that they never
 * created. That is by far the commonest call, so it returns before the collector is entered.
 */
static ALWAYS_INLINE bool is_task_hand_over(const struct registered_object *object,
                                            const void *address)
{
    if (unlikely(object || !tls_is_static()))
        return false;
    const struct thread_slot *const slot = local_get_static()->slot;
    const struct runtime_thread *const thread = slot ? slot->runtimes : NULL;
    return !thread || !(thread->own.use_count || thread->own.barrier.address ||
                        thread->own.unknown_address == (uintptr_t)address);
}

/* Either handler may be null. This is not inlined, so that a hand-over saves no registers. */
static NEVER_INLINE void dispatch(struct registered_object *object, const void *address,
                                  bool (*as_barrier)(struct sync_call *sync),
                                  void (*as_lock)(const struct sync_call *sync))
{
    struct sync_call sync = {.address = (uintptr_t)address, .object = object};
    if (!address || (object && object_is(object, SYNC_INTERNAL)) || !call_enter(&sync.call))
        return;
    sync.thread = runtime_thread_of(&sync.call);
    if (sync.thread && sync.thread->own.is_parked)
        teams_catch_up(&sync);
    if (sync.thread && !(as_barrier && as_barrier(&sync)) && as_lock)
        as_lock(&sync);
    call_leave(&sync.call);
}

static ALWAYS_INLINE struct registered_object *object_at(const void *address)
{
    return registry_find(&sync_objects, (uintptr_t)address);
}

void call_sync_prepare(void *address)
{
    dispatch(object_at(address), address, teams_prepare, locks_prepare);
}

void call_sync_cancel(void *address)
{
    struct registered_object *const object = object_at(address);
    if (!is_task_hand_over(object, address))
        dispatch(object, address, teams_cancel, locks_cancel);
}

void call_sync_acquired(void *address)
{
    struct registered_object *const object = object_at(address);
    if (!is_task_hand_over(object, address))
        dispatch(object, address, teams_acquired, locks_acquired);
}

void call_sync_releasing(void *address)
{
    struct registered_object *const object = object_at(address);
    if (!is_task_hand_over(object, address) && !(object && object_is(object, SYNC_BARRIER)))
        dispatch(object, address, NULL, locks_releasing);
}

static struct interned_name *intern_lock_name(const char *text)
{
    return name_of_object(text, strnlen(text, LIMIT_NAME_BYTES + 1));
}

static uint32_t flags_of(const char *type, int attribute)
{
    if (strcmp(type, INTERNAL_TYPE) == 0)
        return SYNC_INTERNAL | OBJECT_NAMED;
    const uint32_t of_openmp = teams_flags_of(type);
    if (of_openmp)
        return of_openmp;
    if (attribute == __itt_attr_barrier)
        return SYNC_SIGNAL;
    const bool is_runtime_lock =
        strncmp(type, "tbb::", strlen("tbb::")) == 0 || strncmp(type, "OMP ", strlen("OMP ")) == 0;
    return (is_runtime_lock ? SYNC_ALL_RELEASES : 0U) |
           (strstr(type, "rw_mutex") ? SYNC_SHARED : 0U);
}

void call_sync_create(void *address, const char *type, const char *name, int attribute)
{
    struct api_call call;
    if (!call_enter(&call))
        return;
    type = type && type[0] ? type : SYNC_UNKNOWN_TYPE;
    name = name ? name : "";
    const uint32_t flags = flags_of(type, attribute) | (name[0] ? OBJECT_NAMED : 0);
    struct registered_object *const object = registry_put(
        &sync_objects, (uintptr_t)address, intern_lock_name(name), intern_lock_name(type), flags);
    call_leave(&call);
    if (object && flags & SYNC_JOIN)
        dispatch(object, address, teams_fork, NULL);
}

void call_sync_rename(void *address, const char *name)
{
    struct registered_object *const object = object_at(address);
    struct api_call call;
    if (!object) {
        call_sync_create(address, NULL, name, 0);
    } else if (name && call_enter(&call)) {
        seg_store(object->name, intern_lock_name(name));
        object_mark(object, OBJECT_NAMED);
        call_leave(&call);
    }
}

void call_sync_destroy(void *address)
{
    if (!is_task_hand_over(NULL, address))
        dispatch(NULL, address, NULL, locks_destroy);
    registry_remove(&sync_objects, (uintptr_t)address);
}
