/*
 * Reads one process's segment, and gives what has changed since the last poll as an update.
 * Ticks become nanoseconds and addresses become names here, so that the target does neither.
 */
#pragma once

#include "model/data/update.h"
#include "reader/system/process_origin.h"
#include "segment/failures.h"

struct segment;

/*
 * `dir_fd` must stay open until segment_close. On failure returns null and an allocated reason,
 * with errno set if the system refused, or zero if the content is at fault.
 */
struct segment *segment_open(int dir_fd, const char *name, struct catalog *catalog, char **problem);
void segment_close(struct segment *segment);

const struct process_origin *segment_origin(const struct segment *segment);

/*
 * Call this before the first poll, if the process was sampled before its first ITT call. Its life
 * then counts from the `earlier` begin, at which it had used `start_cpu_ns`.
 */
void segment_continue(struct segment *segment, const struct identity *earlier, bool keeps_id,
                      int64_t start_cpu_ns);

/* Keeps the collector out of standby, from the next poll until segment_close. */
void segment_wake(struct segment *segment);

/*
 * Fills an empty update, with at most `span_budget` spans, the slowest first. The update that says
 * that the process has ended, or that the segment is damaged, is the last.
 */
void segment_poll(struct segment *segment, int64_t time_ns, size_t span_budget,
                  struct update *update);

/* Counts the forked children that could make no segment, unless a launcher counts them. */
struct seg_failures segment_failures(struct segment *segment);

/* What was found wrong, or null. */
const char *segment_damage(const struct segment *segment);
/* The errno, if the damage is only that we could not map enough of it; otherwise zero. */
int segment_mapping_error(const struct segment *segment);

/* Generated code. From `time_ns` on, it replaces what was announced earlier for its addresses. */
struct jit_code {
    uint64_t address, size;
    const char *name; /* valid UTF-8, and only during the call; null if the code was unloaded */
    int64_t time_ns;
};

/*
 * Visits, oldest first, the code that the process has announced since `*cursor`, which starts at
 * zero. Returns how many announcements were lost. Do not call it during segment_poll.
 */
uint64_t jit_read(struct segment *segment, uint64_t *cursor,
                  void (*visit)(void *context, const struct jit_code *code), void *context);
