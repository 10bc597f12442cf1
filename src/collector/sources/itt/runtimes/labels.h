/*
 * The names of locks and of flow-graph nodes. A program may give each of a million objects its own,
 * so these have a limit apart, and never use up the names that tasks need.
 */
#pragma once

#include "collector/core/name_table.h"

enum { LIMIT_LABELS = 4096 };

/* Past the limit, a new text gives name_other. */
struct interned_name *label_of_bytes(const char *bytes, size_t length);
