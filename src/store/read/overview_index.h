/*
 * The overview is the chart of task durations over a whole recording. The table `latency` holds the
 * main tasks of each moment, so that a large file's overview needs no pass over its updates.
 */
#pragma once

#include "model/data/overview.h"
#include "store/read/recording.h"

/* The instances of one task name that ended in one moment. */
struct task_latency {
    const struct path *path; /* any path that has the name */
    struct latency latency;
};

/* A sink's `update` function. `latencies` maps each flat path (a name) to struct task_latency. */
void task_latencies_add(void *latencies, const struct update *update);

/* Adds the task durations of every moment of the recording to the overview. */
void overview_read_latency(struct recording *recording, struct overview *overview);
