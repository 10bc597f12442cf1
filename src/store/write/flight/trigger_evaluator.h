/*
 * Checks updates against the conditions of `record --when`, and reports each firing.
 *
 * An instance that takes too long can show in three ways: as an open task, as a span or, if its
 * span was lost, only in a histogram. It fires once, even if it shows in several ways. Warnings
 * and causes are worked out by the model, so the updates also go into a small session.
 */
#pragma once

#include "model/history/window.h"
#include "store/write/flight/condition.h"

/* One occasion on which a condition was met. */
struct firing {
    size_t condition; /* its index */
    int64_t time_ns;
    uint64_t count; /* zero for the end of an instance that already fired while it was open */
    int32_t pid;
    const struct path *path; /* or null */
    uint64_t duration_ns;
    const char *message;
};

/* Set the first four fields, and open it. The struct must not move. */
struct trigger_evaluator {
    const condition_list *conditions;
    struct session *session; /* the updates' paths are from its catalog */
    void (*fire)(void *context, const struct firing *firing);
    void *context;

    bool watches_warnings;
    struct window window;
    struct map fired_open; /* struct fired_instance: tasks that fired while open */
    struct map uncounted;  /* struct uncounted_firings, for each process, condition and name */
    bool *has_matched;     /* for each condition, whether any task has matched its glob */
    struct map warnings;   /* the count of each warning at the last check */
    int64_t first_ns, newest_ns; /* the times of the first and the newest poll */
    int64_t checked_ns;          /* the last check for warnings */
};

void evaluator_open(struct trigger_evaluator *evaluator);
void evaluator_close(struct trigger_evaluator *evaluator);

void evaluator_add_update(struct trigger_evaluator *evaluator, const struct update *update);
void evaluator_add_moment(struct trigger_evaluator *evaluator, int64_t time_ns);
/* Call this after the last moment, since warnings are not checked at every moment. */
void evaluator_finish(struct trigger_evaluator *evaluator);
