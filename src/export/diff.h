/* The formats of `itt-top diff`: it reads JSON reports as runs, and writes a judged comparison. */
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
