/* Finds the collector and the demo, and sets up the variables that load the collector. */
#pragma once

#include "cli/options.h"

#define COLLECTOR_FILE "libitt-top-collector.so"
#define DEMO_FILE "itt-top-demo"
#define NVTX_LIBRARY_VARIABLE "NVTX_INJECTION64_PATH"

/* Returns the absolute path of one of those files, or null after an error message. */
char *setup_find_file(const char *file);

/* The library that the variable names here, unless that is our collector; or null. */
const char *setup_other_tool(const char *variable);

/*
 * The portable build's ncurses does not know where terminals are described. This makes it search
 * the system's folders, and then the bundled one. It returns what setup_restore_terminfo needs to
 * undo that, since a command that we start must not inherit it.
 */
char *setup_add_terminfo(void);
void setup_restore_terminfo(char *saved);

/* Returns NAME=value for each variable that a target needs; or none after an error message. */
strings setup_variables(const struct options *options);

/* Says why a collector could not make a segment there, or returns null. The caller frees it. */
char *setup_check_dir(const char *dir);

/* Prints that an exec failed with this errno, and returns the status that env(1) would. */
int setup_report_exec_error(const char *program, int cause);
