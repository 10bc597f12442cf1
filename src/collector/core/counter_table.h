/*
 * Counters. Each has one value for the whole process, which any thread changes atomically, even
 * while collection is paused. These functions need no thread slot, and keep errno.
 */
#pragma once

#include "collector/core/name_table.h"
#include "collector/core/scalar.h"

struct process_counter {
    struct process_counter *chain;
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
