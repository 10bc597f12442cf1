/*
 * Keeps a recording under --max-size. When the file is full, it is read back and written again, at
 * most half as large, through the ordinary reader and appender. The copy takes the file's name in
 * one step, so a kill leaves the one or the other. Spans go first; see downsample.h for the rest.
 */
#pragma once

#include "store/appender.h"

/*
 * Returns the file that has taken the place of `full`, which is freed. Unless `time_ns` is zero,
 * the updates, which are used up, become its last moment. On failure it returns `full`, whose
 * writer then has the problem.
 */
struct appender *compact(struct appender *full, owned_updates *updates, int64_t time_ns);
