/*
 * Runs the collector's core in the test's own process, on a simulated clock. A tick is a
 * nanosecond, and time passes only when a test says so.
 */
#pragma once

#include <criterion/criterion.h>

#include "collector/core/api.h"
#include "collector/core/thread_slot.h"

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)
#define assert_u64(actual, expected) \
    cr_assert_eq((uint64_t)(actual), (uint64_t)(expected), #actual " is %lu", (uint64_t)(actual))

extern struct interned_name *domain;

/* The rate at which the core compares the durations of user clocks with ticks. */
extern uint64_t ticks_per_ms;

/* Gives the calling thread a slot in a new segment. */
void fixture_start(void);

/* The thread runs, sleeps, or waits for a CPU. */
void run_for(uint64_t ns);
void sleep_for(uint64_t ns);
void queue_for(uint64_t ns);
void fault_pages(long count);
void refuse_usage(void);
long usage_readings(void);

/* A nested task in `domain`, by the general path. */
void begin(const char *name);
void end(void);

/* The calling thread's node of a task under `parent`, which is null for the root. It must exist. */
const struct path_node *node_of(const struct path_node *parent, enum kind kind, const char *name);

uint64_t count_of(const struct path_node *node);
uint64_t total_of(const struct path_node *node);
uint64_t warnings_of(enum warning warning);
