/*
 * The sink that writes a recording, with one transaction for each moment. Under a size cap it
 * checks first that each moment fits, and compacts the file when it does not (cap/compact.h).
 *
 * It can write on a thread of its own, so that a slow disk or a compaction never delays the next
 * poll of the target. That thread reads the paths in the updates, but never uses their catalog.
 */
#pragma once

#include "model/data/trigger.h"
#include "store/write/backfill.h"

struct recorder;

/* The smallest cap: empty tables, with space for the log and for a small program's statistics. */
enum { RECORDER_MIN_BYTES = 300000 };

/*
 * Creates a temporary file for `path`. Fails if another recorder has that name or, without
 * `replace`, if the file exists. On failure it returns null, and sets an allocated error.
 */
struct recorder *recorder_prepare(const char *path, bool replace, char **error);

/* Gives the file its final name, so that others can read it as it grows. */
void recorder_publish(struct recorder *recorder);

struct sink recorder_sink(struct recorder *recorder);

/* Limits the size of the file, with its -wal and -shm files. Call it before the first update. */
void recorder_set_cap(struct recorder *recorder, int64_t max_bytes);

/*
 * Moves all writing to a thread. Before this call, each function writes at once. Publishing,
 * setting the baseline and copying triggers must all come before it.
 */
void recorder_start_thread(struct recorder *recorder);

/* Writes a whole moment, in place of the sink. Takes ownership of the updates. */
void recorder_put_moment(struct recorder *recorder, owned_updates updates, int64_t time_ns);
/*
 * Adds spans and stacks to an earlier moment; call it in the order of the moments. Takes ownership
 * of the updates, of which one process may have several, in order.
 */
void recorder_backfill(struct recorder *recorder, struct backfill backfill);

/* The trigger is committed with the next moment, and replaces any that has the same id. */
void recorder_put_trigger(struct recorder *recorder, int64_t id, const struct trigger *trigger);
/* Writes the triggers that fired between two times. The recording must have no others. */
void recorder_copy_triggers(struct recorder *recorder, const trigger_list *triggers,
                            int64_t from_ns, int64_t to_ns);

/* Makes the newest moment the baseline: by default, reports leave out what came before it. */
void recorder_set_baseline(struct recorder *recorder);

/* Whether moments that wait to be written point to paths, so that the catalog must keep them. */
bool recorder_holds_paths(struct recorder *recorder);

/* Whether it has stopped writing. What was committed before stays valid. */
bool recorder_has_failed(const struct recorder *recorder);

/*
 * Returns an allocated error if anything was not written. A file that is still temporary is
 * published only if there was no error.
 */
char *recorder_close(struct recorder *recorder);

/* Closes a recorder that has not published, and removes its file. */
void recorder_discard(struct recorder *recorder);
