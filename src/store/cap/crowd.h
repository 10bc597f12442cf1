/*
 * Keeps paths from piling up under a cap. Once they crowd the file, those that have long been out
 * of use count under "(other)" in updates that merge, and those that no row names are removed.
 */
#pragma once

#include "store/changes.h"
#include "store/encoder.h"

/* All zeros is a file that is not crowded. */
struct crowd {
    bool is_crowded[2]; /* by paths, and by facets */
    struct map rows[2]; /* struct crowd_row, by id */
    struct map others;  /* the ids of rows named "(other)" */
};

void crowd_open(struct crowd *crowd, const struct encoder *encoder);

/* Folds the sums of a sample. The paths of its slow instances keep their names. */
void crowd_fold(struct crowd *crowd, struct writer *writer, struct sums *sums, int64_t sample,
                int64_t moment);

/* Removes the rows that nothing names any more. */
void crowd_close(struct crowd *crowd, struct encoder *encoder);
