/* Ranks a row's metadata keys by how well they tell its fast instances from its slow ones. */
#pragma once

#include "model/query/table.h"

/* The row's key that best tells its fast instances from its slow ones. Null if all are skipped. */
const char *key_most_explaining(const struct window *window, const struct scope *scope,
                                enum shape shape, const struct row *row, const char *const *skipped,
                                size_t skipped_count);
