/* The slow instances that the viewer retains of one process, within a memory budget. */
#pragma once

#include "model/data/update.h"
#include "util/map.h"

struct slow_store {
    struct map by_id; /* struct slow_instance */
    size_t bytes;
};

/* Copies the instance, replacing an earlier one with the same id. */
void slow_store_add(struct slow_store *store, const struct slow_instance *slow);
/*
 * Discards instances, the fastest first, until they fit. Each path's three slowest and its newest
 * are discarded last.
 */
void slow_store_trim(struct slow_store *store, size_t budget_bytes);
void slow_store_free(struct slow_store *store);
