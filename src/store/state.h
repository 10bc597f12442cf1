/* Reads the state that a sample holds: its threads, open tasks, counters and warnings. */
#pragma once

#include "store/references.h"

/*
 * The open tasks that each live process last had, since an idle one may name the same long list for
 * hours. All zeros is empty.
 */
struct state_cache {
    struct map by_process;
};

/* Fills an empty snapshot, but for its moment. */
void state_read(struct state_cache *cache, const struct references *references, int64_t id,
                union sample_row *sample, struct snapshot *snapshot);
void state_cache_free(struct state_cache *cache);
