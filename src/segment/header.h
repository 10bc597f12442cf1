/*
 * The start of a segment: the identity of its process, and the offsets of everything else.
 * Include layout.h for those other objects.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "segment/failures.h"
#include "segment/standby.h"
#include "segment/terms.h"
#include "segment/ticks.h"

#define SEG_MAGIC "itt-top"
#define SEG_MAX_BYTES UINT32_C(0xfff00000)
#define seg_store(field, value) atomic_store_explicit(&(field), (value), memory_order_release)
#define seg_load(field) atomic_load_explicit(&(field), memory_order_acquire)
/* A relaxed load, mostly for a field that the caller alone writes. */
#define seg_load_relaxed(field) atomic_load_explicit(&(field), memory_order_relaxed)

/* Zero is null. Objects are aligned, which leaves an offset's low bits free for a tag. */
typedef uint32_t seg_offset;

enum { SEG_VERSION = 3, SEG_ALIGN = 64, SEG_ANCESTORS = 8 };

enum seg_clock { SEG_CLOCK_MONOTONIC, SEG_CLOCK_TSC };

/* Who the process is. Written once, before the file gets its name. */
struct seg_identity {
    char magic[8];
    uint32_t version; /* magic and version keep their place in every layout */
    uint32_t clock;   /* enum seg_clock: the unit of every field named ticks */
    uint64_t id;
    uint64_t reads_cpu; /* nonzero if nested tasks get their waits and page faults */
    uint64_t launcher;  /* id of the itt-top that started it and will read it, or zero */
    uint64_t pid_namespace;
    uint64_t parent_id; /* of the segment of its nearest instrumented ancestor by fork, or zero */
    int32_t pid, ppid;
    /* The PID that `parent_id` belongs to, then the ancestors of `ppid`. Any may be zero. */
    int32_t ancestors[SEG_ANCESTORS];
    uint32_t argv_bytes;
    uint64_t start_ticks;
    int64_t start_monotonic_ns, start_wall_ns, start_boot_ns;
    int64_t start_cpu_ns;         /* of all its threads, when the segment was made */
    struct clock_offsets offsets; /* included in every monotonic and boot time in the segment */
    char boot_id[40], host[72], name[16], label[64];
    char domains[256];      /* ITT_TOP_DOMAINS */
    char bad_settings[128]; /* names of the variables that fell back to their defaults */
    char argv[2048];
};

struct seg_header {
    struct seg_identity identity;
    _Atomic uint32_t reserved_bytes; /* pages below this exist; touching a hole would allocate it */
    _Atomic seg_offset slots, counters, async_blocks; /* lists, newest first */
    _Atomic uint32_t collection;                      /* enum collection */
    _Atomic seg_offset jit;                           /* a struct seg_jit; see jit.h */
    _Atomic seg_offset ignored_calls;                 /* a seg_text that lists them */
    _Atomic seg_offset slow;    /* a struct seg_slow_table; see slow_layout.h */
    _Atomic uint32_t has_links; /* nonzero once a task has begun with a parent id */
    _Atomic uint64_t exited_threads;
    _Atomic int64_t exit_cpu_ns; /* on the clock of start_cpu_ns; stored before exit_ticks */
    _Atomic uint64_t exit_ticks; /* zero unless exit handlers ran */
    /* A later reading of both clocks, which gives the rate of a TSC after a reboot. */
    _Atomic uint64_t later_ticks;
    _Atomic int64_t later_monotonic_ns;
    _Alignas(SEG_ALIGN) _Atomic uint64_t dropped; /* tasks that were not counted */
    _Atomic uint64_t warnings[COLLECTOR_WARNINGS];
    struct seg_failures failures; /* of processes forked from this one, if it has no launcher */
    struct seg_standby standby;
};

_Static_assert(sizeof(struct seg_header) <= 4096, "the header fits the smallest page");
