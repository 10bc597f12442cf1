/* Writes updates to a recording, one transaction for each moment. */
#pragma once

#include "model/data/trigger.h"
#include "store/detail.h"

struct recorder;

/* The smallest cap: empty tables, with room for the log and for a small program's counts. */
enum { RECORDER_MIN_BYTES = 300000 };

/*
 * Claims the name, and starts a hidden draft. It fails if another recorder has the name or, without
 * `replace`, if the file exists. On failure it returns null, and an allocated reason.
 */
struct recorder *recorder_prepare(const char *path, bool replace, char **problem);

/* Puts the draft in the file's place, so that others can read it as it grows. */
void recorder_publish(struct recorder *recorder);

/* Prepares and publishes. */
struct recorder *recorder_create(const char *path, bool replace, char **problem);

struct sink recorder_sink(struct recorder *recorder);

/* Keeps the file, with its side files, within so many bytes. Call it before the first update. */
void recorder_set_cap(struct recorder *recorder, int64_t most_bytes);

/* Adds to a moment that the sink has had with these spans counted as missing. Keep their order. */
void recorder_add_detail(struct recorder *recorder, const struct detail *detail);

/* It is committed with the next moment. One with the id of an earlier one replaces that. */
void recorder_put_trigger(struct recorder *recorder, int64_t id, const struct trigger *trigger);
/* Puts those that fired between two times. The recording must have no others. */
void recorder_copy_triggers(struct recorder *recorder, const trigger_list *triggers,
                            int64_t from_ns, int64_t to_ns);

/* Marks the newest moment as the one that reports start from, when they are given no range. */
void recorder_set_baseline(struct recorder *recorder);

/* Between moments it has no use for the catalog's paths, unless a reader keeps it from writing. */
bool recorder_holds_paths(const struct recorder *recorder);

/* Why it has stopped writing, or null. What was written before stays good. */
const char *recorder_problem(const struct recorder *recorder);

/*
 * Returns an allocated reason if anything was not written. A draft is published only if it is
 * whole.
 */
char *recorder_close(struct recorder *recorder);

/* Closes a recorder that has not published, and leaves no trace of it. */
void recorder_discard(struct recorder *recorder);
