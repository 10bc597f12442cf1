/*
 * Merges a dead process into an aggregate, which stands for many dead processes of one program.
 * That bounds memory when processes come and go, and loses no count.
 */
#pragma once

#include "model/history/process.h"

/*
 * Merges interval by interval, so every window keeps its counts. The spans of `dead` become gaps,
 * and the caller frees it. Once `into` has `max_paths` tasks, or as many facets, new ones count
 * under "(other)".
 */
void aggregate_process(struct process *into, struct process *dead, struct catalog *catalog,
                       size_t max_paths);

/* Adds only the state of a dead process: its CPU time, its warnings and what it left open. */
void aggregate_snapshot(struct snapshot *sum, const struct snapshot *more);
