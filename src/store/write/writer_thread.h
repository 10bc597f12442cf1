/*
 * Runs a recorder on a thread of its own, behind a queue, so that a slow disk or a compaction never
 * delays the next poll of the target and so never loses spans.
 *
 * The thread reads the paths in the updates that it is given, but never uses their catalog.
 */
#pragma once

#include "store/write/recorder.h"

struct writer_thread;

/* Until the thread is started, each call does its work at once, on the caller's thread. */
struct writer_thread *writer_thread_create(struct recorder *recorder);
void writer_thread_start(struct writer_thread *writer_thread);
/* Drains the queue, and frees the writer thread. The caller may then use the recorder again. */
void writer_thread_finish(struct writer_thread *writer_thread);

/* Whether the recorder has stopped writing. */
bool writer_thread_has_failed(struct writer_thread *writer_thread);

/* Whether the queue or the recorder still points to paths, so that the catalog must keep them. */
bool writer_thread_holds_paths(struct writer_thread *writer_thread);

/* The equivalent of recorder_sink. */
struct sink writer_thread_sink(struct writer_thread *writer_thread);

/* These two take ownership of the updates. A backfill may have several of one process, in order. */
void writer_thread_put_moment(struct writer_thread *writer_thread, owned_updates updates,
                              int64_t time_ns);
void writer_thread_backfill(struct writer_thread *writer_thread, struct backfill backfill);

void writer_thread_put_trigger(struct writer_thread *writer_thread, int64_t id,
                               const struct trigger *trigger);
