/* Keeps a session's history, spans and slow instances within their budgets. No count is lost. */
#pragma once

#include "model/history/process.h"

/* How far back history is kept as fine as it can be. */
#define RECENT_NS INT64_C(360000000000)

typedef VEC(struct process *) session_processes;
typedef VEC(int64_t) session_moments;
typedef VEC(const struct period *) pinned_periods;

/* Merges neighbouring moments, the oldest most, but never an end of a pinned period. */
void trim_history(const session_processes *processes, session_moments *moments,
                  const pinned_periods *pinned, size_t budget_bytes);
/* `keep_ns` is as for track_thin. */
void trim_spans(const session_processes *processes, int64_t keep_ns, size_t budget_bytes);
void trim_slow(const session_processes *processes, size_t budget_bytes);
