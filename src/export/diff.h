/*
 * The input and output of `itt-top diff`. A run is one execution of the program, on the old or the
 * new side of the comparison. Runs are read here from JSON reports.
 */
#pragma once

#include <stdio.h>

#include "model/diff/comparison.h"

/*
 * Adds a run for each report in the file, which may hold a stream or an array of reports. Returns
 * null, or an allocated error message.
 */
char *json_runs_read(struct comparison *comparison, enum side side, const char *name, FILE *file);

void write_diff_text(FILE *out, const struct comparison *comparison);
void write_diff_json(FILE *out, const struct comparison *comparison);
