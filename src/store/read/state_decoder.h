/*
 * Decodes the state in a sample into a snapshot: threads, open tasks, counters and warnings.
 * write/state_lists.h explains how these rows are stored.
 */
#pragma once

#include "store/read/references.h"

/*
 * Fills an empty snapshot, except for its moment. `cache` holds the last open tasks of each live
 * process, since an idle process may repeat one long list for hours. It starts as an empty map.
 */
void state_decode(struct map *cache, const struct references *references, int64_t id,
                  union sample_row *sample, struct snapshot *snapshot);
void state_cache_free(struct map *cache);
