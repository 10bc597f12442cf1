/*
 * If a task recurs with nearly the period of the sampler, the samples creep through it, and stay in
 * each of its functions for a long time. Shares are then right only after several passes.
 */
#pragma once

#include "model/findings/hot_spots.h"

/* Whether the task is short, and yet the spot's samples came in only one or two streaks. */
bool may_be_aliased(const struct profile *profile, const struct rule_subject *subject,
                    const struct hot_spot *spot);
