/* Infers the holder of a lock that records none, as spin locks and locks held for reading do. */
#pragma once

#include "model/findings/rule.h"
#include "model/query/meanwhile.h"

/*
 * If just one other subject is active all through the waits of the claim's subject, and seldom at
 * other times, it becomes the claim's culprit, and the message says so. `is_wait` picks the samples
 * in which a thread waits for the lock.
 */
void claim_infer_holder(const struct profile *profile, struct claim *claim, sample_filter *is_wait);
