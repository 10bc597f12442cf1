/*
 * Writes checkpoints: the totals of every process up to a moment, stored now and then, so that a
 * reader can seek in a large recording (read/seek.h). Each checkpoint is summed from the file
 * itself, so the recorder holds no statistics in between.
 */
#pragma once

#include "store/write/db_writer.h"

/* All zeros is a new file. */
struct checkpoint_schedule {
    int64_t new_rows;       /* rows of updates and changes since the last checkpoint's moment */
    int64_t last_rows;      /* the size of the last checkpoint */
    int64_t moment, due_ns; /* the moment chosen for the next one, or zero; and when to write it */
};

/* Call this after each moment has been committed. */
void checkpoint_write_if_due(struct checkpoint_schedule *schedule, struct db_writer *writer,
                             int64_t now_ns);
