/* Adds an update to its process: to the threads, their tallies and tracks, and to history. */
#pragma once

#include "model/history/process.h"

void apply_update(struct process *process, const struct update *update);
