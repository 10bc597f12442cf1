/* Ranks a row's metadata keys by how well they tell its fast instances from its slow ones. */
#pragma once

#include "model/query/table.h"

/* The best of the row's keys, leaving out those in `skipped`. Null if none is left. */
const char *best_key_to_split_by(const struct window *window, const struct scope *scope,
                                 enum shape shape, const struct row *row,
                                 const char *const *skipped, size_t skipped_count);
