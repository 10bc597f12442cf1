/*
 * Times the work and the barrier waits of OpenMP's threads. LLVM's runtime sends no task for a
 * thread's share of a parallel region, but its sync calls show what happens:
 *
 *   the master   creates the join barrier (work begins), prepares (it arrives), acquires (all have)
 *   a worker     acquires the join barrier (work begins), prepares (it arrives), and then says
 *                nothing more until the next region
 *   any thread   prepares and acquires each barrier inside the region
 *   any thread   cancels a wait to run an OpenMP task, and prepares again after it
 *
 * Work becomes a nested task, which ends at each barrier and begins again after it.
 */
#pragma once

#include "collector/core/api.h"
#include "collector/sources/itt/runtimes/lock_waits.h"

/* The SYNC_ flags for an object of this type, or zero if it is no barrier of OpenMP's. */
uint32_t teams_flags_of(const char *type);

/*
 * The calling thread has created a join barrier, and so is the master of a new team. Returns true,
 * since the call was about a barrier.
 */
bool teams_fork(struct sync_call *sync);

/* Call first in every sync call: takes a worker out of a region that has ended. */
void teams_catch_up(const struct sync_call *sync);

/* Each returns whether the call was about a barrier. */
bool teams_prepare(struct sync_call *sync);
bool teams_cancel(struct sync_call *sync);
bool teams_acquired(struct sync_call *sync);

/*
 * From OpenMP's numeric metadata, keeps the imbalance: the time that threads waited at a barrier.
 */
void imbalance_note(const struct tag_request *request);

/* The imbalance, in ticks, of a frame that is being submitted. Call it once for each frame. */
uint64_t imbalance_take(const struct interned_name *frame, uint64_t begin);
