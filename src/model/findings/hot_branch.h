/* Finds a function that is hot with all that it calls, as one slow command of a server is. */
#pragma once

#include "model/findings/hot_spots.h"

/*
 * The innermost function that has more than `min_ns` of the selected time beneath it, if it stands
 * out. Otherwise the list is empty. Free it with hot_spots_free.
 */
hot_spots hot_branch_find(const struct rule_subject *subject, stack_selector *select,
                          const void *context, uint64_t min_ns);
