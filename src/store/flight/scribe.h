/*
 * Does a recorder's work on a thread of its own, so that a slow disk, a burst of spans or a
 * compaction never delays the next look at the rings. Work is done in the order in which it is
 * given.
 */
#pragma once

#include "store/recorder.h"

struct scribe;

/* Until it is started, work is done at once, by the caller. */
struct scribe *scribe_create(struct recorder *recorder);
void scribe_start(struct scribe *scribe);
/* Waits for the work, and frees the scribe. The recorder is the caller's again. */
void scribe_finish(struct scribe *scribe);

/* Whether the recorder has stopped writing. */
bool scribe_has_failed(struct scribe *scribe);

/* Whether it or its recorder still has a use for paths that it was given. */
bool scribe_holds_paths(struct scribe *scribe);

/* Passes each moment on whole, as if to the recorder's own sink. */
struct sink scribe_sink(struct scribe *scribe);

/* These two take over the updates. A detail may have several of one process, in order. */
void scribe_write_moment(struct scribe *scribe, owned_updates updates, int64_t time_ns);
void scribe_add_detail(struct scribe *scribe, struct detail detail);

void scribe_put_trigger(struct scribe *scribe, int64_t id, const struct trigger *trigger);
void scribe_tell_problem(struct scribe *scribe, const struct problem *problem);
