/*
 * What a blocked or ready sample waited on. It is a part of the key of the stack's innermost
 * function (see stack_wait in path.h), so stacks that differ in it have separate sums.
 *
 * A wait for a lock whose holder is known belongs to one more frame, a pseudo function such as
 * "[held by janitor, in compact]", so that every kind of report shows the holder.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The comments give the object; the detail; and the id. Any of them may be unknown. */
enum wait_type {
    WAIT_ON_UNKNOWN,

    WAIT_ON_MUTEX, /* the holder's name; its task; its tid */
    WAIT_ON_RWLOCK,
    WAIT_ON_GIL, /* the holder's name; its function; its tid */

    WAIT_ON_CONDITION, /* or any other futex: none; none; the tid that probably ends such waits */
    WAIT_ON_BARRIER,
    WAIT_ON_JOIN, /* the thread's name; none; its tid */
    /* Or a socket pair: "a pipe"; the other process; its pid. With none, the id is as above. */
    WAIT_ON_PIPE,

    WAIT_ON_FILE,     /* its path */
    WAIT_ON_FIFO,     /* to read from one: its path */
    WAIT_ON_PEER,     /* a connection that the process made: the peer's address */
    WAIT_ON_CLIENT,   /* a connection that it accepted: its own address */
    WAIT_ON_LISTENER, /* a socket that takes connections or datagrams from anyone: its address */
    WAIT_ON_SOCKET,   /* one that could not be looked up */
    WAIT_ON_EVENTS,   /* a terminal, a subscription, a signal, or a mixed set of descriptors */
    WAIT_ON_CHILD,    /* its name; "a pipe" if the wait is not for its exit; its pid */
    WAIT_ON_SLEEP,    /* none; none; about how many microseconds */

    /* The thread is ready, and its CPU is taken by: */
    WAIT_ON_CPU_THREAD,  /* a thread of its process: the name; its task; its tid */
    WAIT_ON_CPU_PROCESS, /* another process: the name; none; its pid */
    WAIT_ON_CPU_QUOTA,   /* nobody, but its cgroup is throttled: "0.5 CPUs" */
    WAIT_ON_CPU_CROWD,   /* its process has too many busy threads: "8 busy threads"; "2 CPUs" */

    WAIT_TYPES
};

#define WAIT_OBJECT_SOCKET "a socket" /* one of a pair */

/* How the thread's previous wait in the same place ended. Unknown unless that was a moment ago. */
enum wait_outcome { OUTCOME_UNKNOWN, OUTCOME_WOKEN, OUTCOME_TIMED_OUT, WAIT_OUTCOMES };

/* All zeros is no wait. It is hashed, so it has no padding. */
struct wait {
    const char *object, *detail; /* from catalog_name; or null */
    int32_t id;
    uint16_t type;   /* an enum wait_type */
    uint8_t outcome; /* an enum wait_outcome */
    bool is_output;  /* it waits to write or to connect, and not for input */
};

static inline bool wait_is_for_lock(const struct wait *wait)
{
    return wait->type >= WAIT_ON_MUTEX && wait->type <= WAIT_ON_GIL;
}

/* Whether only another thread or process of the program can end it, by handing something over. */
static inline bool wait_is_for_handoff(const struct wait *wait)
{
    return wait->type >= WAIT_ON_CONDITION && wait->type <= WAIT_ON_PIPE;
}

static inline bool wait_is_for_cpu(const struct wait *wait)
{
    return wait->type >= WAIT_ON_CPU_THREAD;
}

/* Whether the wait's frame is the pseudo function that names a lock's holder. */
static inline bool wait_has_holder(const struct wait *wait)
{
    return wait_is_for_lock(wait) && wait->object;
}

/* The names that recordings use. An unknown name gives the unknown value. */
const char *wait_type_name(enum wait_type type);
enum wait_type wait_type_named(const char *name);
const char *wait_outcome_name(enum wait_outcome outcome);
enum wait_outcome wait_outcome_named(const char *name);

/*
 * The words to follow "waits on", such as "/data/wal.log" or "a pipe from gzip (PID 812)".
 * Allocated. Null if the stack says it all, as for a sleep or a lock.
 */
char *wait_describe(const struct wait *wait);

/* The name of the pseudo function for a wait that has a holder. Allocated. */
char *wait_holder_frame(const struct wait *wait);
