/*
 * Inspects a program's files: where they are, whether they hold ITT or NVTX, and whether the
 * program can load the collector. The caller frees the strings that are returned.
 */
#pragma once

#include <stdbool.h>

/* The program that a word names: a path, a file in this directory, or one on PATH. Or null. */
char *executable_find(const char *word);

/* The interpreter that a script's first line names, directly or through env; or null. */
char *executable_interpreter(const char *path);

/* An API that the collector serves. Every file that uses it holds the name of its variable. */
struct task_api {
    const char *name, *variable;
};

enum { TASK_APIS = 2 };
extern const struct task_api task_apis[TASK_APIS];

/* The program, or the first library that it links, that uses the API; or null. */
char *executable_find_user(const char *program, const struct task_api *api);
bool executable_uses(const char *path, const struct task_api *api);

/*
 * Returns the obstacle to loading the collector, as in "is linked with musl, ...", or null.
 * `needs_local_loader` is false for a running program, whose loader may be inside a container.
 */
char *executable_obstacle(const char *path, bool needs_local_loader);

/* The glibc that a program would run with, which lies beside its loader; or null. */
char *executable_find_libc(const char *program);
/* Returns the obstacle if the collector needs a newer glibc than `libc`, or else null. */
char *executable_glibc_obstacle(const char *collector, const char *libc);
