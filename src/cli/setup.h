/* Finding itt-top's other files, and setting a program up to use the collector. */
#pragma once

#include "cli/options.h"

#define COLLECTOR_FILE "libitt-top-collector.so"
#define DEMO_FILE "itt-top-demo"

/* Its absolute path, in the build tree or installed. If it is missing, complains and gives null. */
char *setup_find(const char *file);

/* NAME=value for each variable that a target needs. Empty, after a complaint, on failure. */
strings setup_variables(const struct options *options);

/* Why a collector could not make a segment there, or null. Allocated. */
char *setup_dir_problem(const char *dir);

/* Complains that an exec failed with this errno, and returns the status that env(1) would. */
int setup_exec_status(const char *program, int cause);
