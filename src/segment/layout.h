/*
 * The shared-memory segment: one file per process, written by its collector, read by any viewer.
 *
 * Objects are appended and never freed or moved, and refer to each other by file offset. An object
 * is filled in before its offset is published. Writers publish with seg_store (release) and readers
 * read with seg_load (acquire), so a reader that sees a store sees every earlier one by that
 * writer; each struct says which order it relies on. Any change here needs a new SEG_VERSION.
 *
 * Spans and open tasks say what they are in one word, named `what`: the serial number of the thread
 * that began the task << 32 | the offset of its node | flags. An offset is "tagged" if its low bits
 * hold such flags or a small number.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "segment/failures.h"
#include "segment/measures.h"
#include "segment/standby.h"
#include "segment/terms.h"
#include "segment/ticks.h"

#define SEG_MAGIC "itt-top"
#define SEG_MAX_BYTES UINT32_C(0xfff00000)
#define seg_store(field, value) atomic_store_explicit(&(field), (value), memory_order_release)
#define seg_load(field) atomic_load_explicit(&(field), memory_order_acquire)
/* A relaxed load, mostly for a field that the caller alone writes. */
#define seg_load_relaxed(field) atomic_load_explicit(&(field), memory_order_relaxed)

/* Zero is null. Objects are aligned, which leaves an offset's low bits free for flags. */
typedef uint32_t seg_offset;

enum { SEG_VERSION = 3, SEG_ALIGN = 64, SEG_ANCESTORS = 8 };

enum seg_clock { SEG_CLOCK_MONOTONIC, SEG_CLOCK_TSC };

/* Who the process is. Written once, before the file gets its name. */
struct seg_identity {
    char magic[8];
    uint32_t version; /* magic and version keep their place in every layout */
    uint32_t clock;   /* enum seg_clock: the unit of every field named ticks */
    uint64_t id;
    uint64_t reads_cpu;     /* nonzero if nested tasks get their waits and page faults */
    uint64_t launcher;      /* id of the itt-top that started it and will read it, or zero */
    uint64_t pid_namespace; /* the inode of its PID namespace */
    uint64_t parent_id; /* of the segment of its nearest instrumented ancestor by fork, or zero */
    int32_t pid, ppid;
    /* The PID that `parent_id` belongs to, then the ancestors of `ppid`. Any may be zero. */
    int32_t ancestors[SEG_ANCESTORS];
    uint32_t argv_bytes;
    uint64_t start_ticks;
    int64_t start_monotonic_ns, start_wall_ns, start_boot_ns;
    int64_t start_cpu_ns;         /* of all its threads, when the segment was made */
    struct clock_offsets offsets; /* included in every monotonic and boot time in the segment */
    char boot_id[40], host[72], name[16], label[64]; /* the label is ITT_TOP_LABEL, or a rank */
    char domains[256];                               /* ITT_TOP_DOMAINS */
    char bad_settings[128]; /* names of the variables that fell back to their defaults */
    char argv[2048];
};

/* The start of the file, which leads to everything else. */
struct seg_header {
    struct seg_identity identity;
    _Atomic uint32_t reserved_bytes; /* pages below this exist; touching a hole would allocate it */
    _Atomic seg_offset slots, counters, async_blocks; /* lists, newest first */
    _Atomic uint32_t collection;                      /* enum collection */
    _Atomic seg_offset jit;                           /* a struct seg_jit; see jit.h */
    _Atomic seg_offset ignored_calls; /* a seg_text naming the ITT calls that it ignores */
    _Atomic seg_offset slow;          /* a struct seg_slow_table; see slow_layout.h */
    _Atomic uint32_t has_links;       /* nonzero once a task has begun with a parent id */
    _Atomic uint64_t exited_threads;
    _Atomic int64_t exit_cpu_ns; /* its CPU time at exit; stored before exit_ticks */
    _Atomic uint64_t exit_ticks; /* zero unless exit handlers ran */
    /* The TSC and CLOCK_MONOTONIC, read after the start. After a reboot they give the rate. */
    _Atomic uint64_t later_ticks;
    _Atomic int64_t later_monotonic_ns;
    _Alignas(SEG_ALIGN) _Atomic uint64_t dropped; /* tasks that were not counted */
    _Atomic uint64_t warnings[COLLECTOR_WARNINGS];
    struct seg_failures failures; /* of processes forked from this one, if it has no launcher */
    struct seg_standby standby;
};

_Static_assert(sizeof(struct seg_header) <= 4096, "the header fits the smallest page");

enum {
    SEG_TAG_MASK = SEG_ALIGN - 1,
    SEG_BUCKET_BITS = 3, /* a histogram has 2^3 buckets for each power of two */
    SEG_BLOCK_BUCKETS = 32,
    SEG_HISTOGRAM_BLOCKS = 16,
    SEG_SPAN_NUMBER_BITS = 48,
    SEG_ASYNC_BLOCK = 31, /* entries in a seg_async_block */
    SEG_OPEN_FACETS = 16,
    SEG_LONG_WAIT_NS = 180000,   /* a wait this long is always measured, never estimated */
    SEG_MAX_PENDING_EVENTS = 64, /* the most that a node's `pending_events` can be */
    SEG_BUILD_ID_BYTES = 32,
};

/* SEG_TEXT_OVERFLOW is the "(other)" that stands for names and values beyond a limit. */
enum seg_text_type { SEG_TEXT_PLAIN, SEG_TEXT_FUNCTION, SEG_TEXT_OVERFLOW };

struct seg_text {
    uint32_t length;
    uint32_t type;
    char bytes[];
};

/* The bytes of a SEG_TEXT_FUNCTION. The module's path follows. */
struct seg_function {
    uint64_t address; /* as in the module's symbol table */
    uint64_t build_id_length;
    unsigned char build_id[SEG_BUILD_ID_BYTES];
};

/* Short text that is rewritten in place. The version is odd during a write. Nobody ever waits. */
struct seg_seqlock_string {
    _Atomic uint32_t version, length;
    _Atomic uint64_t key; /* says which instance the text belongs to */
    _Atomic uint64_t words[(LIMIT_METADATA_BYTES + 1) / 8];
};

/* At most LIMIT_METADATA_BYTES. One writer at a time. */
void seg_seqlock_string_write(struct seg_seqlock_string *string, uint64_t key, const char *text,
                              size_t length);
/* Pads the text with zeros. Fails if the string was never written, or is being written. */
bool seg_seqlock_string_read(const struct seg_seqlock_string *string, uint64_t *key,
                             char text[LIMIT_METADATA_BYTES + 1]);

/*
 * Durations are ticks, or nanoseconds on a user clock. The count is stored last. There is no
 * seqlock, because a thread that ends millions of tasks a second would starve its reader. Each
 * field is valid alone, so a writer that is killed in mid-update costs only that instance.
 */
struct seg_stats {
    _Atomic uint64_t count, total, min, max;
    /*
     * One more than the duration of an instance that is not in the histogram yet, or zero. It is
     * replaced before its bucket grows and loaded after the buckets, so it never counts twice.
     */
    _Atomic uint64_t pending_duration;
};

/* Offsets of blocks of SEG_BLOCK_BUCKETS counts, made when first hit. */
struct seg_histogram {
    _Atomic seg_offset blocks[SEG_HISTOGRAM_BLOCKS];
};

/*
 * Measures that are times have the unit of their node's durations. Nearly all the time of a nested
 * task is measured, so the segment stores the unmeasured time in place of `measured_ns`. An
 * ordinary end then has nothing to add.
 */
#define SEG_UNMEASURED MEASURE_measured_ns
struct seg_measures {
    _Atomic uint64_t all[MEASURE_COUNT];
};

/*
 * A node's baseline: its statistics when the present thread first used it. Slots are reused, and
 * zeroing a node would break the rule that counts only grow. So a reader credits what it has not
 * seen up to the baseline to the exited threads, and the rest to the present thread.
 */
struct seg_baseline {
    struct seg_stats stats;
    struct seg_histogram histogram;
    struct seg_measures measures;
};

/* One path in one thread slot. Count, total and histogram only grow, whoever owns the slot. */
struct seg_node {
    struct seg_stats stats;
    _Atomic uint32_t owner;    /* serial of the last thread to use it; stored after `earlier` */
    _Atomic uint32_t warnings; /* a bit for each enum warning */
    _Atomic uint64_t abandoned_count; /* instances that earlier threads left open */
    _Atomic uint64_t event_start;     /* of the newest event that has not ended, or zero */
    struct seg_histogram histogram;
    struct seg_measures measures; /* stored before the count */
    struct seg_measures abandoned_measures;
    _Atomic uint64_t abandoned_total;    /* the sum of the ages of the abandoned instances */
    _Atomic seg_offset next;             /* the slot's nodes, oldest first */
    _Atomic seg_offset earlier;          /* a seg_baseline, or zero */
    _Atomic seg_offset slowest_metadata; /* a seqlock string whose `key` is the duration */
    /* The nodes that it is nested in, and that its parent id named. Both have lower offsets. */
    seg_offset parent, link;
    seg_offset domain, name;
    uint32_t kind, clock;            /* enum kind; nonzero for a user clock (an ITT clock domain) */
    _Atomic uint32_t pending_events; /* counted, but not in the histogram, as they may yet end */
};

/* These are in the `what` of open tasks and of spans alike. */
enum {
    SEG_WHAT_ASYNC = 16,      /* any kind but a nested task */
    SEG_WHAT_USER_CLOCK = 32, /* its times come from a clock of the program's own */
};

/* How a task is related to others by ids; see span_links.h. */
struct seg_links {
    _Atomic uint64_t ids, trace_id;
};

enum {
    SEG_OPEN_UNCOUNTED = 1, /* the entry only keeps the stack balanced */
    /* These say which of its seg_details are valid. Each is set after the detail is written. */
    SEG_OPEN_HAS_MEASURES = 4,
    SEG_OPEN_HAS_METADATA = 8,
};

/*
 * An open task. A zero `what` is a free entry, and ends a stack. `start` is stored before `what`
 * and loaded after it, so a reader that races a reuse can only make the task younger than it was.
 * On a user clock `start` is in CLOCK_MONOTONIC nanoseconds.
 */
struct seg_open {
    _Atomic uint64_t start;
    _Atomic uint64_t what;  /* beginning thread's serial << 32 | node | SEG_OPEN_* */
    struct seg_links links; /* stored before `what` */
};

/* With this flag in `shape`, `text` is valid. Without it, the only group is all the metadata. */
enum { SEG_METADATA_HAS_TEXT = 1 << 8, SEG_METADATA_COUNT_MASK = SEG_METADATA_HAS_TEXT - 1 };

/* The metadata of an open task. It is reused, so a reader checks the task again after copying. */
struct seg_metadata {
    _Atomic uint64_t shape;              /* how many groups it has; stored last */
    _Atomic uint64_t groups[LIMIT_KEYS]; /* the seg_text of a key << 32 | that of its value */
    struct seg_seqlock_string text;
};

/* Further fields of a stack entry. An array of these follows the stack's array of seg_open. */
struct seg_details {
    struct seg_measures measures; /* up to the slot's `boundary_ticks` */
    _Atomic seg_offset metadata;  /* a seg_metadata */
};

/* Open tasks that are on no stack: overlapped tasks, frames and regions. */
struct seg_async_block {
    struct seg_open entries[SEG_ASYNC_BLOCK];
    seg_offset next;
    _Atomic seg_offset metadata[SEG_ASYNC_BLOCK]; /* the seg_metadata of each entry */
};

enum {
    SEG_SPAN_HAS_METADATA = 1, /* whether or not its ring's `metadata` holds it */
    SEG_SPAN_UNNESTED = 2,     /* it may overlap its thread's other spans */
    SEG_SPAN_GIVEN_TIME = 4,   /* the program supplied its begin or end time */
    SEG_SPAN_HAS_LINKS = 8,
};

struct seg_span {
    _Atomic uint64_t start, duration;
    _Atomic uint64_t what; /* beginning thread's serial << 32 | node | SEG_SPAN_* */
};

/*
 * Span n is at n modulo the capacity, and is stored before `head` passes n. A reader loads `head`
 * again after copying, and discards what the writer may have reached in the meantime.
 */
struct seg_ring {
    _Atomic uint64_t head;
    _Atomic uint64_t first;   /* the head when the present thread took the slot */
    _Atomic seg_offset spans; /* tagged with log2 of the capacity */
    /* A parallel array of seg_links, made on first use and tagged alike. It grows first. */
    _Atomic seg_offset links;
    /*
     * An array of seqlock strings, tagged with log2 of its length. The string of span n is at n
     * modulo that length, and has n in the low SEG_SPAN_NUMBER_BITS of its `key`.
     */
    _Atomic seg_offset metadata;
};

/* A slot's `flags`: its thread has called __itt_thread_set_name, or __itt_thread_ignore. */
enum { SEG_THREAD_NAMED = 1, SEG_THREAD_IGNORED = 2 };

/* A run-queue wait that the kernel did not report. */
#define SEG_READY_UNKNOWN UINT64_MAX

/* What the kernel had counted for a thread at one time. Readers compare it with /proc. */
struct seg_usage {
    _Atomic uint64_t ticks, cpu_ns, ready_ns, sleeps, page_faults;
    _Atomic int64_t suspended_ns; /* see clock_suspended_ns */
};

/* A slot that one thread at a time writes to. `serial` is zero while it is being reused. */
struct seg_slot {
    struct seg_ring rings[TIERS];
    seg_offset next;
    _Atomic uint32_t serial;
    _Atomic int32_t tid;
    _Atomic uint32_t flags;
    _Atomic seg_offset nodes;
    _Atomic seg_offset stack;         /* tagged with log2 of the capacity */
    _Atomic seg_offset child_buffers; /* see slow_layout.h */
    _Atomic uint64_t start_ticks, end_ticks;
    /* The thread's CPU clock when it took the slot, and when it or its process exited. */
    _Atomic uint64_t start_cpu_ns, cpu_ns;
    _Atomic uint64_t start_ready_ns, ready_ns; /* its run-queue wait then, or SEG_READY_UNKNOWN */
    _Atomic uint64_t cpu_ticks; /* when they were read at the exit; stored before cpu_ns */
    /* When a nested task last began or ended. Stored before the measures and `usage`. */
    _Atomic uint64_t boundary_ticks;
    struct seg_usage usage;
    _Atomic uint64_t exit_order; /* n for the nth thread to exit, or 0; stored after end_ticks */
    struct seg_seqlock_string name;
    struct seg_open facets[SEG_OPEN_FACETS]; /* open lock waits and holds, in no order */
};

struct seg_counter {
    _Atomic uint64_t bits; /* its value, to be read as `type` says */
    seg_offset next, domain, name;
    uint32_t type; /* enum number_type */
};

_Static_assert(sizeof(struct seg_seqlock_string) == 512, "strings are whole cache lines");
_Static_assert(__builtin_offsetof(struct seg_node, histogram) == SEG_ALIGN,
               "polling an idle node reads one cache line");
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "atomics work between processes");
_Static_assert(COLLECTOR_WARNINGS <= 32, "a node has a bit for each warning");

/* For a count that has one writer, and so needs no atomic addition. */
static inline void seg_increment(_Atomic uint64_t *count)
{
    seg_store(*count, seg_load_relaxed(*count) + 1);
}

static inline void seg_measures_add(struct seg_measures *measures, enum measure measure,
                                    uint64_t amount)
{
    seg_store(measures->all[measure],
              add_saturating(seg_load_relaxed(measures->all[measure]), amount));
}

static inline void seg_measures_add_all(struct seg_measures *to, const struct seg_measures *more)
{
    for (enum measure i = 0; i < MEASURE_COUNT; i++)
        seg_measures_add(to, i, seg_load_relaxed(more->all[i]));
}

static inline void seg_measures_set(struct seg_measures *to, const struct seg_measures *from)
{
    for (int i = 0; i < MEASURE_COUNT; i++)
        seg_store(to->all[i], seg_load_relaxed(from->all[i]));
}

static inline seg_offset seg_untag(uint64_t word)
{
    return (seg_offset)word & ~(seg_offset)SEG_TAG_MASK;
}

/* The number of the span that a string of a ring's `metadata` belongs to. */
static inline uint64_t seg_span_number(uint64_t key)
{
    return key & ((UINT64_C(1) << SEG_SPAN_NUMBER_BITS) - 1);
}
