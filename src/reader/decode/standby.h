/* The viewer's side of standby: keeping a collector awake, and telling when it was not. */
#pragma once

#include "model/data/update.h"
#include "reader/system/timebase.h"
#include "segment/standby.h"

struct standby;

struct standby *standby_create(const struct seg_standby *shared);
/* Lets the collector go back to standby. Call it while the segment is still mapped. */
void standby_destroy(struct standby *standby);

/* Copies what the collector says. Call it while reading the mapping. */
void standby_read(struct standby *standby);

/* From the end of the next standby_describe, keeps the collector awake. */
void standby_wake(struct standby *standby);

/*
 * Sets the time in standby and the collection, in a snapshot that has its state and its times. If
 * no thread can be had with which to wake the collector, snapshots go on saying "standby".
 */
void standby_describe(struct standby *standby, const struct clock_line *monotonic, int64_t begin_ns,
                      struct snapshot *snapshot);
