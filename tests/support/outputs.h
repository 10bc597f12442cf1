/* What the tests of reports, recordings and diff share. */
#pragma once

#include "support/report.h"

#define FIXTURE "\"$SOURCE/tests/fixtures/v1.db\""

/* Commands for a script: rows of each kind, metadata, counters, warnings and an exited thread. */
extern const char every_kind[];

/* Commands for a script: instances that each take exactly `duration_ns`, on a user clock. */
const char *exactly(const char *name, int count, int64_t duration_ns);

/* Skips the test unless Debian's Python has this module. */
void require_python(const char *module);

/* Pipes a shell line's output into a script of tests/consumers, and reads what that prints. */
json_t *consume(const char *consumer, const char *format, ...) TEST_PRINTF(2);

/* What the sqlite3 shell prints, without the last line's end. */
const char *query(const char *file, const char *sql);

/* Waits until a recorder has committed a moment that it began after this call. */
void await_fresh_moment(const char *file);

/* The elements of a list that have these string members: a key, its value, and so on. */
#define matching(object, list, ...) matching_all(object, list, (const char *[]){__VA_ARGS__, NULL})
json_t *matching_all(json_t *object, const char *list, const char *const *pairs);
#define count_matching(...) json_array_size(matching(__VA_ARGS__))
#define the_one(...) only_element(matching(__VA_ARGS__), #__VA_ARGS__)
json_t *only_element(json_t *array, const char *what);

/* Requires the status, and a part of the message on standard error. */
void assert_fails(struct result result, int status, const char *message);
