/* Reads JSON reports back, as runs for a comparison. */
#pragma once

#include <stdio.h>

#include "model/query/comparison.h"

/* Each report of a stream, or of a list, is one run. Returns null, or an allocated cause. */
char *json_runs_read(struct comparison *comparison, enum side side, const char *name, FILE *file);
