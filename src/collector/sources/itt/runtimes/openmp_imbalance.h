/*
 * The imbalance of OpenMP's regions. At each barrier the master sends, as metadata, how long the
 * team's threads waited there in all. It then submits the barrier's frame, and after the last
 * barrier the region's. A barrier's frame gets its own figure, and a region's the sum.
 */
#pragma once

#include "collector/core/api_call.h"
#include "collector/core/path_node.h"

/* Takes numeric metadata of OpenMP's domain, and ignores all but the imbalance. */
void imbalance_note(const struct api_call *call, const struct interned_name *key,
                    __itt_metadata_type type, size_t count, const void *data);

/* Call for each submitted frame, before it is counted. `node` is null if it will not be. */
void imbalance_give(const struct api_call *call, const struct interned_name *frame, uint64_t begin,
                    const struct path_node *node);
