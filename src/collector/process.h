/* The collector's state for the whole process, and its life: loading, pausing, forking, exiting. */
#pragma once

#include <stdbool.h>

#include "collector/lock.h"
#include "collector/memory.h"
#include "segment/layout.h"

/* Everything that belongs to one segment. A fork zeroes it in the child, locks and all. */
struct live {
    /* Names the segment; zero while there is none. Threads keep a copy to notice a fork. */
    _Atomic uint32_t epoch;
    /* The epoch while tasks are being collected, else zero: one test for a fork or a pause. */
    _Atomic uint32_t counting_epoch;
    struct seg_header *header;
    struct id_cache *_Atomic ids;
    struct flight_table *_Atomic flights;

    _Alignas(SEG_ALIGN) struct lock setup_lock; /* taken before memory_lock */
    struct lock memory_lock;
    struct arena private, shared;
    size_t capacity_bytes;
    uint64_t id;
    _Atomic bool failed;

    /* The thread slots, under setup_lock. */
    struct thread *slots, *oldest_exited, *newest_exited, *next_to_check;
    _Atomic unsigned running_threads;
    uint32_t last_serial;

    /* Counted before there was a segment to count them in. */
    _Atomic uint64_t early_dropped, early_warnings[COLLECTOR_WARNINGS];
};

/* Null only if the collector could not get one page of memory; no call is installed then. */
extern struct live *live __attribute__((visibility("hidden")));

/* Makes the segment if there is none yet. False if there can be none. */
bool process_open(void);

static inline bool process_is_counting(void)
{
    return atomic_load_explicit(&live->counting_epoch, memory_order_relaxed) != 0;
}

void process_warn(enum warning warning);

/* Accounts for a begin that will be neither counted nor open. */
void process_drop(enum kind kind, enum warning cause);

/* Notes a new mapping of the segment, for a child that is forked in the middle of a call. */
void process_remember_mapping(const struct chunk *newest);
