/*
 * Gives OpenMP's frames their imbalance, which is the time that a team's threads waited at
 * barriers, in all. At each barrier the master sends that time as metadata. It then submits the
 * barrier's frame, and after the last barrier the region's frame, which gets the sum.
 */
#pragma once

#include "collector/core/api.h"

/* Takes numeric metadata of OpenMP's domain, and ignores all but the imbalance. */
void imbalance_note(const struct tag_request *request);

/* The imbalance, in ticks, of a frame that is being submitted. Call it once for each frame. */
uint64_t imbalance_take(const struct interned_name *frame, uint64_t begin);
