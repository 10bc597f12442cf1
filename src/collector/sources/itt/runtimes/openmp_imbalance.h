/*
 * The imbalance of OpenMP's regions. At each barrier the master sends, as metadata, how long the
 * team's threads waited there in all. It then submits the barrier's frame, and after the last
 * barrier the region's. A barrier's frame gets its own figure, and a region's the sum.
 */
#pragma once

#include "collector/core/api.h"

/* Takes numeric metadata of OpenMP's domain, and ignores all but the imbalance. */
void imbalance_note(const struct tag_request *request);

/* The imbalance, in ticks, of a frame that is being submitted. Call it once for each frame. */
uint64_t imbalance_take(const struct interned_name *frame, uint64_t begin);
