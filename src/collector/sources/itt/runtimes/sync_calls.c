/*
 * ITT's sync calls, by which programs and runtimes announce locks and barriers. They are installed
 * only with ITT_TOP_LOCKS=1. Barriers go to openmp_teams.c, and locks to lock_waits.c.
 */
#include <string.h>

#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/runtimes/lock_waits.h"
#include "collector/sources/itt/runtimes/openmp_teams.h"

/* oneTBB's type for its scheduler's objects. */
#define INTERNAL_TYPE "%Constant"

/*
 * The runtimes announce each task that passes between threads, on an address that they never
 * created. That is by far the commonest call, so it returns before the collector is entered.
 */
static ALWAYS_INLINE bool is_task_hand_over(const struct registered_object *object,
                                            const void *address)
{
    if (unlikely(object || !local_is_static()))
        return false;
    const struct thread_slot *const slot = local_static()->slot;
    const struct runtime_thread *const thread = slot ? slot->runtimes : NULL;
    return !thread || !(thread->own.use_count || thread->own.barrier.address ||
                        thread->own.unknown_address == (uintptr_t)address);
}

static ALWAYS_INLINE bool enter(struct sync_call *sync, struct registered_object *object,
                                const void *address)
{
    if (!address || (object && object_is(object, SYNC_INTERNAL)) || !call_enter(&sync->call))
        return false;
    sync->thread = runtime_thread_of(&sync->call);
    if (unlikely(!sync->thread)) {
        call_leave(&sync->call);
        return false;
    }
    sync->address = (uintptr_t)address;
    sync->object = object;
    if (unlikely(sync->thread->own.is_parked))
        teams_catch_up(sync);
    return true;
}

static ALWAYS_INLINE struct registered_object *object_at(const void *address)
{
    return registry_find(&sync_objects, (uintptr_t)address);
}

void call_sync_prepare(void *address)
{
    struct sync_call sync;
    if (!enter(&sync, object_at(address), address))
        return;
    if (!teams_prepare(&sync))
        locks_prepare(&sync);
    call_leave(&sync.call);
}

void call_sync_cancel(void *address)
{
    struct registered_object *const object = object_at(address);
    struct sync_call sync;
    if (is_task_hand_over(object, address) || !enter(&sync, object, address))
        return;
    if (!teams_cancel(&sync))
        locks_cancel(&sync);
    call_leave(&sync.call);
}

/* These two are not inlined, so that a hand-over saves no registers. */
static NEVER_INLINE void take_acquired(struct registered_object *object, const void *address)
{
    struct sync_call sync;
    if (!enter(&sync, object, address))
        return;
    if (!teams_acquired(&sync))
        locks_acquired(&sync);
    call_leave(&sync.call);
}

static NEVER_INLINE void take_releasing(struct registered_object *object, const void *address)
{
    struct sync_call sync;
    if ((object && object_is(object, SYNC_BARRIER)) || !enter(&sync, object, address))
        return;
    locks_releasing(&sync);
    call_leave(&sync.call);
}

void call_sync_acquired(void *address)
{
    struct registered_object *const object = object_at(address);
    if (!is_task_hand_over(object, address))
        take_acquired(object, address);
}

void call_sync_releasing(void *address)
{
    struct registered_object *const object = object_at(address);
    if (!is_task_hand_over(object, address))
        take_releasing(object, address);
}

static struct interned_name *limited_name(const char *text)
{
    struct interned_name *const name = object_name_of(text, strnlen(text, LIMIT_NAME_BYTES + 1));
    if (name == &name_other)
        collector_warn(WARNING_LOCK_LIMIT);
    return name;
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
    const bool is_runtimes =
        strncmp(type, "tbb::", strlen("tbb::")) == 0 || strncmp(type, "OMP ", strlen("OMP ")) == 0;
    return (is_runtimes ? SYNC_COMPLETE : 0U) | (strstr(type, "rw_mutex") ? SYNC_SHARED : 0U);
}

void call_sync_create(void *address, const char *type, const char *name, int attribute)
{
    struct sync_call sync;
    if (!call_enter(&sync.call))
        return;
    type = type && type[0] ? type : SYNC_UNKNOWN_TYPE;
    name = name ? name : "";
    const uint32_t flags = flags_of(type, attribute) | (name[0] ? OBJECT_NAMED : 0);
    struct registered_object *const object = registry_put(
        &sync_objects, (uintptr_t)address, limited_name(name), limited_name(type), flags);
    call_leave(&sync.call);

    if (object && flags & SYNC_JOIN && enter(&sync, object, address)) {
        teams_fork(&sync);
        call_leave(&sync.call);
    }
}

void call_sync_rename(void *address, const char *name)
{
    struct registered_object *const object = object_at(address);
    struct api_call call;
    if (!object) {
        call_sync_create(address, NULL, name, 0);
    } else if (name && call_enter(&call)) {
        seg_store(object->name, limited_name(name));
        object_mark(object, OBJECT_NAMED);
        call_leave(&call);
    }
}

void call_sync_destroy(void *address)
{
    struct sync_call sync;
    if (!is_task_hand_over(NULL, address) && enter(&sync, NULL, address)) {
        locks_destroy(&sync);
        call_leave(&sync.call);
    }
    registry_remove(&sync_objects, (uintptr_t)address);
}
