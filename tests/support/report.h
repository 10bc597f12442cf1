/* Reads JSON reports. An "owner" is anything that has "tasks": a report, a process or a thread. */
#pragma once

#include "support/harness.h"

json_t *parse(const char *document);
json_t *free_json_at_teardown(json_t *value);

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

/* Sums a figure over the rows with this name at any depth, or over all rows if `name` is null. */
int64_t sum_of(json_t *owner, const char *name, const char *key);
int64_t warning_count(json_t *process, const char *code);

/* Allows only `starved`, which a busy machine can cause in any test. */
void assert_no_warnings(json_t *process);

/* Ended, open and dropped tasks together. In an idle process this equals the tasks begun. */
int64_t accounted_for(json_t *process);

static inline int64_t count_of(json_t *owner, const char *path)
{
    return number(row(owner, path), "count");
}
