/* A session that tests feed with made-up updates, and one window on it. */
#pragma once

#include "model/query/table.h"
#include "support/harness.h"

#define SECOND INT64_C(1000000000)
#define MODEL_SUITE(name) \
    TestSuite(name, .init = fixture_setup, .fini = fixture_teardown, .timeout = 240)

extern struct session session;
extern struct window window;

void fixture_setup(void);
void fixture_teardown(void);

const struct path *path_of(const struct path *parent, enum kind kind, const char *domain,
                           const char *name);
/* A nested task of the domain "d". */
const struct path *path_named(const struct path *parent, const char *name);

/* Allocated, from pairs such as {"tenant", "acme", false}. */
#define METADATA(...)                                     \
    metadata_of_pairs((const struct pair[]){__VA_ARGS__}, \
                      COUNT_OF(((const struct pair[]){__VA_ARGS__})))

/* With one thread. It is good until the next call. */
struct update *new_update(uint64_t process, int64_t second, uint32_t thread);
/* Ends so many instances on the update's first thread, each of `ns`. */
struct change *add_instances(struct update *update, const struct path *path, uint64_t count,
                             uint64_t ns);
/* A function of the file "a.c", beneath its caller or its task. */
const struct path *function_named(const struct path *parent, const char *name);
#define SAMPLE_PERIOD (SECOND / 100)
/* Adds equal samples on the update's first thread, with their times and their sum. */
void add_timed_samples(struct update *update, const struct path *stack, enum sample_state state,
                       int64_t first_ns, uint32_t count);
/* Gives the update and its moment to the session. */
void apply(const struct update *update);
/* The same, and moves the window to the whole life so far. */
void apply_and_look(const struct update *update);

/* Over the window. A null scope is everything. It lasts until the test ends. */
const struct table *table_of(const struct scope *scope, struct table_options options);
/* Only its numbers are good. */
struct row row_of(enum shape shape, const struct path *path);
