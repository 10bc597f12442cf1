/* Adds a dead process to one that stands for many, so that no count is lost with it. */
#pragma once

#include "model/history/process.h"

/*
 * It does so moment by moment. The dead one's spans count as missing, and it is left to be freed.
 * Once `into` has `max_paths` tasks, or as many facets, new ones count under "(other)".
 */
void fold_process(struct process *into, struct process *dead, struct catalog *catalog,
                  size_t max_paths);

/* Adds only the state of a dead process: its CPU time, its warnings and what it left open. */
void fold_state(struct snapshot *sum, const struct snapshot *more);
