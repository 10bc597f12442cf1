/*
 * Appends updates, moments, problems and triggers to one file, together with their index
 * (read/overview_index.h) and checkpoints (checkpoint.h). recorder.c enforces --max-size.
 */
#pragma once

#include "model/data/trigger.h"
#include "store/write/checkpoint.h"
#include "store/write/encoder.h"
#include "store/write/merger.h"

struct appender {
    struct db_writer writer;
    struct encoder encoder;
    struct map latencies; /* struct task_latency, of the moment being written */
    struct checkpoint_schedule checkpoints;
    problem_list problems; /* those written so far, with their counts */
};

/* Takes ownership of a writer that has just been opened. */
struct appender *appender_create(struct db_writer writer);
/* Marks the file as finished, closes it, and frees the appender. Returns the writer's error. */
char *appender_close(struct appender *appender);
/* Frees the appender without committing, and removes its file if that is still temporary. */
void appender_discard(struct appender *appender);

void appender_write_update(struct appender *appender, const struct update *update);
/* Ends the moment, and commits it. */
void appender_write_moment(struct appender *appender, int64_t time_ns);
/* Writes the updates and their moment. */
void appender_write_all(struct appender *appender, const owned_updates *updates, int64_t time_ns);
void appender_write_problem(struct appender *appender, const struct problem *problem);
/* Replaces any trigger with that id. Under --max-size, old triggers close in time are merged. */
void appender_write_trigger(struct appender *appender, int64_t id, const struct trigger *trigger);
/* Makes the newest moment the baseline: reports count from it, and leave out what came before. */
void appender_set_baseline(struct appender *appender);

/* A generous estimate of the space that a moment with these updates takes, without their spans. */
int64_t appender_moment_bytes(const owned_updates *updates);
