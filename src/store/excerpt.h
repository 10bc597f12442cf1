/* Writes a part of a session as a recording: a window's period, narrowed to a scope. */
#pragma once

#include "model/data/trigger.h"
#include "model/query/scope.h"

/*
 * The file has what a table of that scope shows, with the same figures. So that self times stay
 * true, the tasks that are left out directly beneath a row are summed under the name EXCERPT_REST.
 * It appears whole or not at all, and replaces nothing. Returns null, or an allocated reason.
 * `triggers` may be null.
 */
char *excerpt_write(const struct window *window, const struct scope *scope,
                    const trigger_list *triggers, const char *path);

#define EXCERPT_REST "(filtered out)"
