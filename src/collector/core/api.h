/*
 * What the core offers to a source, which is the front end for one instrumentation API.
 *
 * A source turns its API's handles into interned names (name_table.h), its ids into 64-bit hashes
 * (id_from_hash) and its times into stamps, and then calls these functions. They work on any thread
 * and in a signal handler, and keep errno. nested_fast.h, tagging_fast.h and standby_skip.h have
 * quicker forms of the commonest calls.
 */
#pragma once

#include <stdarg.h>
#include <sys/types.h>

#include "collector/base/stamp.h"
#include "collector/core/name_table.h"
#include "collector/core/scalar.h"

struct task_begin {
    struct interned_name *domain, *name;
    uint64_t id, parent_id; /* zero for none */
    const void *function;   /* if not null, it names a nested task in place of `name` */
};

/* An end closes the thread's innermost task in its domain. Pass STAMP_NOW for "now". */
void nested_begin(const struct task_begin *begin, struct stamp start);
void nested_end(const struct interned_name *domain, struct stamp end);

/*
 * The end for an API in which each domain nests by itself. Newer tasks of other domains stay open
 * with no warning, and if the domain has no open task, nothing is closed.
 */
void nested_end_interleaved(const struct interned_name *domain);

/* Overlapped tasks, regions and frames. Any thread may end one, by its kind, domain and id. */
void async_begin(enum kind kind, const struct task_begin *begin, struct stamp start);
void async_end(enum kind kind, const struct interned_name *domain, uint64_t id, struct stamp end);

/* The same for an overlapped task that begins or ends now, with a fast path. */
void overlapped_begin(struct interned_name *domain, struct interned_name *name, uint64_t id,
                      uint64_t parent_id);
void overlapped_end(const struct interned_name *domain, uint64_t id);

/* Records a frame that is already over. `imbalance` is the ticks that threads idled at barriers. */
void frame_record(struct interned_name *domain, struct stamp start, struct stamp end,
                  uint64_t imbalance);

/* An event is counted when it starts. Its end is optional. */
void event_start(struct interned_name *domain, struct interned_name *name);
void event_end(struct interned_name *domain, struct interned_name *name);

/* One item of metadata for an open task. Just one of `text`, `numbers` and `arguments` is set. */
struct tag_request {
    const struct interned_name *domain;
    uint64_t id;               /* zero for the thread's innermost task in the domain */
    struct interned_name *key; /* with `arguments`, the printf format */
    const char *text;
    const void *numbers;
    va_list *arguments;
    size_t count; /* of numbers, or the maximum length of the text */
    enum scalar_type type;
    bool needs_same_domain; /* otherwise a task of any domain will do, if none has this one */
    uint64_t min_start; /* if not zero, tasks that may have begun before this tick get nothing */
};

/* Adds the metadata to its task. Returns whether that task is being counted. */
bool tagging_add(const struct tag_request *request);

/* A marker is over at once, so its metadata comes with it. */
void marker_record(struct interned_name *domain, struct interned_name *name, struct stamp time,
                   const struct tag_request *tags, size_t tag_count);

/* Names a thread of this process, even before its first call. A `tid` of zero is the caller. */
void thread_set_name(pid_t tid, const char *name, size_t length);

/* The calling thread counts no new tasks from now on. */
void thread_ignore(void);

/*
 * A counter has one value for the whole process, which any thread changes atomically, even while
 * collection is paused.
 */
struct process_counter {
    struct process_counter *chain; /* the next in its hash bucket */
    struct interned_name *domain, *name;
    enum scalar_type type;
    _Atomic uint32_t epoch; /* of the segment that `shared` is in */
    struct seg_counter *_Atomic shared;
    void *_Atomic handle; /* for the source's use */
};

/* Finds or makes a counter. Past a limit it returns null, which the other functions accept. */
struct process_counter *counter_named(struct interned_name *domain, struct interned_name *name,
                                      enum scalar_type type);

void counter_add(struct process_counter *counter, uint64_t amount, bool is_negative);

/* `value` points to a number of the counter's type. */
void counter_set(struct process_counter *counter, const void *value);

/*
 * These log machine code that the program generates or discards. Call them after call_enter
 * (thread_slot.h). With a null name, the code keeps the name that its id had last.
 */
void jit_log_load(unsigned id, const char *name, const void *address, unsigned size);
void jit_log_unload(unsigned id);

/* Brings the segment's log of generated code up to date. Call it with the setup lock held. */
void jit_log_publish(void);

/* Makes the segment if there is none yet. False if there can be none. This may change errno. */
bool process_open(void);

/*
 * For the handshake with each client of an API. It makes the segment, and keeps errno. Without
 * ITT_TOP_STANDBY=1, the process stays in standby only as long as every client has asked for that.
 */
void process_join(bool asks_for_standby);

/* Once this is set, threads may have skipped tasks, so sources must use standby_skip.h for good. */
extern _Atomic bool process_has_been_in_standby HIDDEN;

bool process_is_detached(void);

/* Does nothing once detached. Works from a signal handler, even one that interrupted a call. */
void process_set_collection(enum collection wanted);
