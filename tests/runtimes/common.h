/* Finds locks, rows and events in reports and traces. */
#pragma once

#include "support/report.h"

#define MS INT64_C(1000000)

/* The one member of an array whose `key` contains `part`. `find_member` gives null for none. */
json_t *find_member(json_t *owner, const char *array, const char *key, const char *part);
json_t *member(json_t *owner, const char *array, const char *key, const char *part);

static inline json_t *lock_named(json_t *process, const char *part)
{
    return member(process, "locks", "name", part);
}

/* The innermost task of a lock's first waiter or holder. `users` says which. */
const char *first_user(json_t *lock, const char *users);

/* The events of a trace whose name contains `part`, as a new array. */
json_t *events_named(json_t *trace, const char *part);
