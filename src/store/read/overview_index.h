/*
 * The table `latency` indexes the main tasks of each moment, so that the overview of a large file
 * appears without a pass over its updates.
 */
#pragma once

#include "model/data/overview.h"
#include "store/read/recording.h"

/* The instances of one task name that ended in one moment. */
struct task_latency {
    const struct path *path; /* any path that has the name */
    struct latency latency;
};

/* As a sink, adds an update's changes to a map from flat path to struct task_latency. */
void task_latencies_add(void *latencies, const struct update *update);

/* Adds to the overview. */
void overview_read_latency(struct recording *recording, struct overview *overview);
