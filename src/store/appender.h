/* Appends updates, moments and problems to one file. It does nothing to stay under a cap. */
#pragma once

#include "store/checkpoint.h"
#include "store/merger.h"
#include "store/outline.h"

struct appender {
    struct writer writer;
    struct encoder encoder;
    struct outline outline;
    struct checkpoints checkpoints;
    problem_list problems; /* as the file has them */
};

/* Takes over a writer that has just been opened. */
struct appender *appender_create(struct writer writer);
/* Its writer must have been closed or discarded. */
void appender_free(struct appender *appender);

void appender_write_update(struct appender *appender, const struct update *update);
/* Ends the moment, and commits it. */
void appender_write_moment(struct appender *appender, int64_t time_ns);
void appender_write_problem(struct appender *appender, const struct problem *problem);
/* Marks the newest moment as the one that reports start from. */
void appender_set_baseline(struct appender *appender);
/* Removes the row which says that the recorder has not finished. */
void appender_finish(struct appender *appender);

/* A generous estimate of the room that a moment with these updates takes, without their spans. */
int64_t appender_moment_bytes(const owned_updates *updates);
