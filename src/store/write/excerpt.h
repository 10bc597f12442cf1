/* Saves what the viewer shows as a recording: a window's period, narrowed to a scope. */
#pragma once

#include "model/data/trigger.h"
#include "model/query/scope.h"

/*
 * The file gives the same figures as a table of that scope. To keep self times correct, the
 * children that the scope hides are summed under the name EXCERPT_REST. The file appears complete
 * or not at all, and never replaces another. `triggers` may be null. Returns null, or an allocated
 * error.
 */
char *excerpt_write(const struct window *window, const struct scope *scope,
                    const trigger_list *triggers, const char *path);

#define EXCERPT_REST "(filtered out)"
