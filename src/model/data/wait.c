#include "model/data/wait.h"

#include <string.h>

#include "util/alloc.h"

static const char *const type_names[WAIT_TYPES] = {
    [WAIT_ON_MUTEX] = "mutex",
    [WAIT_ON_RWLOCK] = "rwlock",
    [WAIT_ON_GIL] = "gil",
    [WAIT_ON_CONDITION] = "condition",
    [WAIT_ON_BARRIER] = "barrier",
    [WAIT_ON_JOIN] = "join",
    [WAIT_ON_PIPE] = "pipe",
    [WAIT_ON_FILE] = "file",
    [WAIT_ON_FIFO] = "fifo",
    [WAIT_ON_PEER] = "peer",
    [WAIT_ON_CLIENT] = "client",
    [WAIT_ON_LISTENER] = "listener",
    [WAIT_ON_SOCKET] = "socket",
    [WAIT_ON_EVENTS] = "events",
    [WAIT_ON_CHILD] = "child",
    [WAIT_ON_SLEEP] = "sleep",
    [WAIT_ON_CPU_THREAD] = "cpu_thread",
    [WAIT_ON_CPU_PROCESS] = "cpu_process",
    [WAIT_ON_CPU_QUOTA] = "cpu_quota",
    [WAIT_ON_CPU_CROWD] = "cpu_crowd",
};

static const char *const outcome_names[WAIT_OUTCOMES] = {
    [OUTCOME_WOKEN] = "woken", [OUTCOME_TIMED_OUT] = "timed_out"};

static unsigned index_of(const char *const *names, unsigned count, const char *name)
{
    for (unsigned i = 1; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return 0;
}

const char *wait_type_name(enum wait_type type)
{
    return type_names[type];
}

enum wait_type wait_type_named(const char *name)
{
    return index_of(type_names, WAIT_TYPES, name);
}

const char *wait_outcome_name(enum wait_outcome outcome)
{
    return outcome_names[outcome];
}

enum wait_outcome wait_outcome_named(const char *name)
{
    return index_of(outcome_names, WAIT_OUTCOMES, name);
}

char *wait_describe(const struct wait *wait)
{
    const char *const object = wait->object, *const detail = wait->detail;
    if (!object || wait_is_for_lock(wait))
        return NULL;
    switch (wait->type) {
    case WAIT_ON_JOIN:
        return xprintf("thread %s", object);
    case WAIT_ON_PIPE:
        return detail ? xprintf("%s %s %s (PID %d)", object, wait->is_output ? "to" : "from",
                                detail, wait->id)
                      : xstrcopy(object);
    case WAIT_ON_CHILD:
        return detail ? xprintf("%s %s %s", detail, wait->is_output ? "to" : "from", object)
                      : xstrcopy(object);
    case WAIT_ON_CLIENT:
        return xprintf("a client of %s", object);
    case WAIT_ON_CPU_THREAD:
        return xprintf("a CPU that thread %s uses", object);
    case WAIT_ON_CPU_PROCESS:
        return xprintf("a CPU that %s (PID %d) uses", object, wait->id);
    case WAIT_ON_CPU_QUOTA:
        return xprintf("its cgroup's quota of %s", object);
    case WAIT_ON_CPU_CROWD:
        return xprintf("a CPU, with %s on %s", object, detail ? detail : "too few");
    default:
        return xstrcopy(object);
    }
}

char *wait_holder_frame(const struct wait *wait)
{
    return xprintf("[%sheld by %s, in %s]", wait->type == WAIT_ON_GIL ? "GIL " : "", wait->object,
                   wait->detail ? wait->detail : "no task");
}
