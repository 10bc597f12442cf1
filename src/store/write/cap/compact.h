/*
 * Keeps a recording under --max-size. A full file is read back and rewritten at about half the
 * size, through the ordinary reader and appender, so a new table or column needs nothing here. The
 * copy is renamed over the original, so a kill leaves one or the other intact.
 *
 * A first pass (survey.h) finds what is worth keeping. Then ever coarser copies (downsample.h) are
 * tried until one fits, and the space that is left is filled with spans.
 */
#pragma once

#include "store/write/appender.h"

/*
 * Returns the appender of the new file, and frees `full`. Unless `time_ns` is zero, `updates`
 * become the new file's last moment. Their paths are invalid afterwards, so the caller may only
 * free them. On failure it returns `full`, whose writer has the error.
 */
struct appender *compact(struct appender *full, owned_updates *updates, int64_t time_ns);
