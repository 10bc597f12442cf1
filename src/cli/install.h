/* Finding itt-top's other files, and setting a program up to use the collector. */
#pragma once

#include "cli/options.h"

#define COLLECTOR_FILE "libitt-top-collector.so"
#define DEMO_FILE "itt-top-demo"

/* The absolute path, in the build tree or where it is installed. Complains and gives null if lost.
 */
char *install_find(const char *file);

/* NAME=value for each variable that a target needs. Empty, after a complaint, on failure. */
strings install_variables(const struct options *options);

/* Why a collector could not make a segment there, or null. Allocated. */
char *install_dir_problem(const char *dir);

/* As in env(1), for an exec that failed with this errno. */
int install_exec_status(const char *program, int cause);
