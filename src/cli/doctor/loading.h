/* Tells from a program's file whether it can load the collector at all. */
#pragma once

#include <stdbool.h>

/*
 * Null, or the allocated rest of a sentence about the program: "is linked with musl, ...".
 * `must_start_here` is false for one that runs already, perhaps in a container with other files.
 */
char *loading_obstacle(const char *path, bool must_start_here);

/* The highest N of the symbol versions GLIBC_2.N that a library needs or defines, or zero. */
int loading_glibc_version(const char *path);
