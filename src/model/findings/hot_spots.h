/* Sums samples by the program's function that they were in, and puts such a function into words. */
#pragma once

#include "model/findings/profile.h"
#include "model/findings/site.h"

struct weighted_site {
    struct site site;
    uint64_t ns;
};

struct hot_spot {
    const char *function;  /* from catalog_name; null for the samples that name none */
    struct totals samples; /* those that were selected, all counted as running */
    VEC(struct weighted_site) sites;
};

typedef VEC(struct hot_spot) hot_spots;

/* How much of a stack's sampled time is wanted. */
typedef uint64_t stack_selector(const struct sampled_stack *stack, const void *context);

/* Selects the time on a CPU, unless the stack spins for another thread, or collects garbage. */
stack_selector stack_working_ns;
/* Selects the time on a CPU in Python's garbage collector. */
stack_selector stack_collecting_ns;

bool stack_takes_spin_lock(const struct path *stack);

/* Over the stacks of `count` subjects in a row. The largest come first. */
hot_spots hot_spots_find(const struct rule_subject *subjects, size_t count, stack_selector *select,
                         const void *context);
void hot_spots_free(hot_spots *spots);

/* Counts so much of a stack's time in a spot, which takes the site's function for its own. */
void hot_spot_add(struct hot_spot *spot, const struct sampled_stack *stack, struct site site,
                  uint64_t ns);

/* Whether most of its time was in calls from this function, however deep. */
bool hot_spot_is_under(const struct hot_spot *spot, const char *function);

/*
 * "find_matches, most at compress.c:13", or "copy_rows, mostly calling memcpy at t.c:4". With
 * callers, it goes on with ", under parse < load". Allocated.
 */
char *hot_spot_describe(const struct hot_spot *spot, bool with_callers);

/* The function that has most of the subject's running time, if one does. From catalog_name. */
const char *subject_main_function(const struct rule_subject *subject);
