/*
 * Reads the overview of a recording: its triggers, and the table `latency`, which indexes the main
 * tasks of each moment. The overview of a large file thus appears without a pass over its updates.
 */
#pragma once

#include "model/data/overview.h"
#include "store/read/recording.h"

/* The instances of one task name that ended in one moment. */
struct task_latency {
    const struct path *path; /* any path that has the name */
    struct latency latency;
};

/* Adds an update's changes to a map from flat path to struct task_latency. */
void task_latencies_add(struct map *latencies, const struct update *update);

/* Both add to the overview. */
void overview_read_triggers(struct recording *recording, struct overview *overview);
void overview_read_latency(struct recording *recording, struct overview *overview);
