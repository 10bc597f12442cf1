/*
 * Updates: how a live process, a dead one and a recording all reach the model.
 *
 * An update is one process at one moment: its state then, and what ended since its last update. The
 * first covers its whole life so far. Times are nanoseconds since the epoch, from 0 to TIME_MAX.
 */
#pragma once

#include "model/data/catalog.h"
#include "model/data/metadata.h"
#include "model/data/stack_sample.h"
#include "model/data/warning.h"
#include "util/units.h"

/* Small enough that adding a duration to a time cannot overflow. */
#define TIME_MAX ((INT64_C(1) << 62) - 1)

/* The id of the pseudo thread that sums up all exited threads which are no longer listed. */
enum { EXITED_THREADS = 0 };

/*
 * Some recordings of format 2 hold the buckets of many threads as changes of this thread, with a
 * count of zero. Like those of any unlisted thread, they count for EXITED_THREADS.
 */
#define SUMMED_HISTOGRAMS UINT32_MAX

/* A process has "exited" if its exit handlers ran, and is "terminated" if not, as after a kill. */
enum process_state { PROCESS_ALIVE, PROCESS_EXITED, PROCESS_TERMINATED, PROCESS_STATES };

/*
 * The facts about a process. They change only while it has made no ITT call, as it may then run
 * another program or make that call. Text is valid UTF-8, and never null.
 */
struct identity {
    uint64_t id; /* usually its segment's; unlike a pid, it is not reused */
    int32_t pid, ppid;
    uint32_t revision;     /* rises whenever the rest changes */
    bool is_instrumented;  /* it has a segment; otherwise it has samples alone */
    int64_t begin_ns;      /* its first ITT call, or its start if it was sampled before that */
    int64_t start_wall_ns; /* the same by its own wall clock, for display */
    /*
     * `label` is ITT_TOP_LABEL or the MPI rank; `domains` is ITT_TOP_DOMAINS; and `bad_settings`
     * names the environment variables whose values were invalid.
     */
    char *host, *name, *label, *domains, *bad_settings;
    strings argv;
    uint64_t folded_count; /* how many dead processes were merged into this entry; usually zero */
};

struct thread_state {
    uint32_t id; /* unique in its process, unlike a tid */
    int32_t tid;
    int64_t begin_ns, end_ns; /* end_ns is zero while it lives */
    int64_t cpu_ns;           /* negative if unknown */
    char kernel_state;        /* as in ps; zero if unknown */
    char name[LIMIT_THREAD_NAME_BYTES + 1];

    /* Like `cpu_ns`, `ready_ns` counts from `begin_ns`. */
    bool knows_ready;
    uint64_t ready_ns; /* on the kernel's run queue, waiting for a CPU */

    const char *waits_in; /* the system call that it is blocked in, from catalog_name; or null */
    enum wait_type wait_type; /* what that call waits on; only set while nobody samples */
    int32_t holder_tid;       /* of the mutex that it waits for; or zero */
    uint32_t holder_id;       /* set by the session; see thread_mutex_holder */
    const struct path *stack; /* the innermost function of its newest sample; or null */
};

/* A thread's tasks come outermost first. An event here has started, and may never end. */
struct open_task {
    const struct path *path;
    int64_t begin_ns;
    uint64_t age_ns;   /* summed over `count` */
    uint64_t count;    /* above one only for tasks that exited threads left open */
    uint64_t usual_ns; /* the p99 of its path, if it has been open far longer; otherwise zero */
    uint32_t thread;
    bool stopped;              /* its thread has ended, so its age no longer grows */
    union measures measures;   /* so far, summed over `count` */
    struct metadata *metadata; /* or null; the snapshot owns it */
    uint32_t id, parent_id;    /* as in a span */
};

typedef VEC(struct open_task) open_tasks;

struct counter {
    const char *domain, *name; /* from catalog_name */
    enum number_type type;
    union {
        uint64_t bits;
        double real;
    };
};

struct snapshot {
    int64_t time_ns;  /* the moment, the same for every process */
    int64_t until_ns; /* how far this process has got: the time of the copy, or its end */
    enum process_state state;
    enum collection collection;  /* whether the collector is counting */
    bool end_estimated;          /* it died with no exit time, so `until_ns` is a lower bound */
    uint64_t dropped;            /* how many tasks the collector could not count */
    uint64_t warnings[WARNINGS]; /* how often each has occurred */
    VEC(struct thread_state) threads; /* by id; the rest count as EXITED_THREADS */
    open_tasks open;
    VEC(struct counter) counters;
    open_tasks open_facets; /* the groups of open tasks, and locks now waited for or held */

    bool knows_cpu;
    uint64_t cpu_ns; /* of all its threads, instrumented or not, since its first ITT call */
    /* Resident memory when it was last seen alive, and the part of no file. Zero if unknown. */
    uint64_t rss_bytes, anonymous_bytes;

    uint64_t standby_ns;       /* how much of its life so far the collector spent in standby */
    const char *ignored_calls; /* names of unsupported ITT calls, interned; or null */
};

/* The instances of one path that ended on one thread. Min, max and warnings are for all time. */
struct change {
    const struct path *path;
    uint32_t thread;
    uint32_t warnings; /* see warning_mask_has */
    struct totals totals;
    uint64_t min_ns, max_ns;
    size_t first_bucket, bucket_count; /* in the update's buckets */
    struct metadata *metadata;         /* that of a new slowest instance, or null */
    uint64_t metadata_ns;              /* and its duration */
};

struct span {
    const struct path *path;
    int64_t begin_ns, end_ns;
    struct metadata *metadata; /* or null */
    uint32_t origin;           /* the thread that began it */
    bool unnested;             /* may overlap its neighbours in any way */
    bool metadata_lost;        /* it had some, which could not be read in time */
    uint32_t id, parent_id;    /* hashes of the ITT ids that it began with; zero for none */
};

/* An interval of time in which some spans of a tier are missing. */
struct gap {
    int64_t begin_ns, end_ns;
    uint64_t count;
};

/* The spans that one thread ended in one tier: first a gap of lost spans, then the spans read. */
struct span_batch {
    uint32_t thread, tier;
    struct gap lost;
    size_t first_span, span_count; /* in the update's spans */
};

struct slow_span {
    const struct path *path;
    const char *thread_name; /* from catalog_name, since the thread may be long gone */
    int64_t begin_ns, end_ns;
    uint32_t parent; /* the index of a span plus one, or zero for the instance itself */
    uint32_t thread; /* the id in the process of the thread that began it */
};

/* A slow instance that the collector retained, with its descendants on any thread. */
struct slow_instance {
    /* Unique in its process. An instance comes again, with the same id, if it gains descendants. */
    uint64_t id;
    const struct path *path;
    const char *thread_name;
    uint32_t thread; /* its id in the process */
    int64_t begin_ns, end_ns;
    union measures measures;
    struct metadata *metadata;   /* or null */
    VEC(struct slow_span) spans; /* parents first */
    uint64_t spans_missing;
    bool spans_uncounted; /* more may be missing than were counted */
};

typedef VEC(struct slow_instance) slow_instances;

struct update {
    const struct identity *identity;
    struct snapshot snapshot;
    VEC(struct change) changes;
    histogram buckets;
    VEC(struct span_batch) batches;
    VEC(struct span) spans;
    slow_instances slow;   /* those that are new, or have gained descendants */
    stack_samples samples; /* in any order; `changes` has their sums */
};

/* A consumer of updates. It gets those of a moment, then the moment itself, even if it had none. */
struct sink {
    void (*update)(void *context, const struct update *update);
    void (*moment)(void *context, int64_t time_ns);
    void *context;
    /* May be null. A problem comes again whenever its count changes, as for problems_set. */
    void (*problem)(void *context, const struct problem *problem);
};

void sink_tell_problem(const struct sink *sink, const struct problem *problem);

void sink_ignore_moment(void *context, int64_t time_ns);

/* A view of the change: the histogram is the update's, and must not be changed or freed. */
static inline struct stats change_stats(const struct update *update, const struct change *change)
{
    struct bucket *const buckets =
        change->bucket_count ? update->buckets.items + change->first_bucket : NULL;
    return (struct stats){change->totals, change->min_ns, change->max_ns,
                          .histogram = {buckets, change->bucket_count, 0}};
}

struct change *update_add_change(struct update *update, uint32_t thread, const struct path *path,
                                 const struct stats *stats);

/* Empties the update, but keeps its memory for reuse. */
void update_clear(struct update *update);
void update_free(struct update *update);

/* How many instances ended in the update, not counting facets. */
uint64_t update_ended_count(const struct update *update);

static inline struct totals open_task_totals(const struct open_task *task)
{
    return (struct totals){task->count, task->age_ns, task->measures};
}

/* An open task as a span that lasts until now. It borrows the metadata. */
struct span open_task_span(const struct open_task *task);

void snapshot_copy(struct snapshot *copy, const struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);
const struct thread_state *snapshot_thread(const struct snapshot *snapshot, uint32_t id);

static inline uint64_t slow_duration_ns(const struct slow_instance *slow)
{
    return (uint64_t)(slow->end_ns - slow->begin_ns);
}

static inline struct totals slow_totals(const struct slow_instance *slow)
{
    return (struct totals){1, slow_duration_ns(slow), slow->measures};
}

/* The instance itself, in the form of its descendants. */
static inline struct slow_span slow_as_span(const struct slow_instance *slow)
{
    return (struct slow_span){slow->path, slow->thread_name, slow->begin_ns, slow->end_ns,
                              .thread = slow->thread};
}

struct slow_instance slow_copy(const struct slow_instance *slow);
void slow_free(struct slow_instance *slow);

void identity_copy(struct identity *copy, const struct identity *identity);
/* Replaces a copy if the identity has a later revision. */
void identity_refresh(struct identity *copy, const struct identity *identity);
void identity_free(struct identity *identity);
/* Its arguments as a shell would take them. Allocated. */
char *identity_command(const struct identity *identity);

/* Stores the name as valid UTF-8, truncated to fit. */
void thread_state_set_name(struct thread_state *thread, const char *name);

double counter_value(const struct counter *counter);
/* Formats an integer with all its digits, and a real number with six significant ones. */
struct short_text counter_format(const struct counter *counter);
const char *counter_type_name(enum number_type type);
const char *process_state_name(enum process_state state);
const char *collection_name(enum collection collection);
