/* The slow instances that the viewer keeps of one process, within a budget. */
#pragma once

#include "model/data/slow.h"
#include "util/map.h"

struct kept {
    struct map by_id; /* struct slow_instance */
    size_t bytes;
};

/* Copies the instance, over an earlier one with its id. */
void kept_add(struct kept *kept, const struct slow_instance *slow);
/*
 * Lets instances go until they fit. The three slowest of each path and its newest go last, and the
 * faster before the slower.
 */
void kept_trim(struct kept *kept, size_t budget_bytes);
void kept_free(struct kept *kept);
