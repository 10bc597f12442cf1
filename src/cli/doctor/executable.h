/*
 * Inspects a program's files: where they are, whether they hold ITT, and whether the program can
 * load the collector. The caller frees the strings that are returned.
 */
#pragma once

#include <stdbool.h>

/* The program that a word names: a path, a file in this directory, or one on PATH. Or null. */
char *executable_find(const char *word);

/* The interpreter that a script's first line names, directly or through env; or null. */
char *executable_interpreter(const char *path);

/* The program, or the first library that it links, that holds an ITT static part; or null. */
char *executable_find_itt(const char *program);
bool executable_has_itt(const char *path);

/*
 * Returns the obstacle to loading the collector, as in "is linked with musl, ...", or null.
 * `needs_local_loader` is false for a running program, whose loader may be inside a container.
 */
char *executable_obstacle(const char *path, bool needs_local_loader);
/* The highest N of the symbol versions GLIBC_2.N that a library needs or defines, or zero. */
int executable_glibc_version(const char *path);
