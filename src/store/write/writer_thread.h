/*
 * Runs a recorder on a thread of its own, behind a queue, so that a slow disk or a compaction never
 * delays the next poll of the target and so never loses spans.
 *
 * The thread reads the paths in the updates that it is given, but never uses their catalog.
 */
#pragma once

#include "store/write/recorder.h"

struct scribe;

/* Until the thread is started, each call does its work at once, on the caller's thread. */
struct scribe *scribe_create(struct recorder *recorder);
void scribe_start(struct scribe *scribe);
/* Drains the queue, and frees the writer thread. The caller may then use the recorder again. */
void scribe_finish(struct scribe *scribe);

/* Whether the recorder has stopped writing. */
bool scribe_has_failed(struct scribe *scribe);

/* Whether the queue or the recorder still points to paths, so that the catalog must keep them. */
bool scribe_holds_paths(struct scribe *scribe);

/* The equivalent of recorder_sink. */
struct sink scribe_sink(struct scribe *scribe);

/* These two take ownership of the updates. A backfill may have several of one process, in order. */
void writer_thread_put_moment(struct scribe *scribe, owned_updates updates, int64_t time_ns);
void writer_thread_backfill(struct scribe *scribe, struct backfill backfill);

void writer_thread_put_trigger(struct scribe *scribe, int64_t id, const struct trigger *trigger);
