/* Reads JSON reports. An "owner" is anything that has "tasks": a report, a process or a thread. */
#pragma once

#include "support/harness.h"

json_t *parse(const char *document);

/* Runs `itt-top report -f json` with these arguments, and requires it to succeed. */
json_t *report(const char *format, ...) TEST_PRINTF(1);

/* The only process of a report. */
json_t *only_process(json_t *document);

/* The row with these names, from the outermost down, between slashes. `find_row` may give null. */
json_t *find_row(json_t *owner, const char *path);
json_t *row(json_t *owner, const char *path);
json_t *thread_named(json_t *process, const char *name);

/* Require the member to be of that type. */
int64_t number(json_t *object, const char *key);
const char *string(json_t *object, const char *key);
json_t *element(json_t *object, const char *key, size_t index);
size_t length(json_t *object, const char *key);

/* Over the rows that have this name, wherever they are; over all if it is null. */
int64_t sum_of(json_t *owner, const char *name, const char *key);
int64_t warning_count(json_t *process, const char *code);

/* Counts, open tasks and drops: at rest, every begin that was made while collecting. */
int64_t accounted_for(json_t *process);

static inline int64_t count_of(json_t *owner, const char *path)
{
    return number(row(owner, path), "count");
}
