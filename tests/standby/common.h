/* Targets in standby, and viewers that come and go. */
#pragma once

#include "support/report.h"

/* Starts a program of tests/programs in standby, and has it carry out these script commands. */
struct target *standby_script(const char *program, const char *commands);

/* A column of the only line of `itt-top list`, which wakes nothing. */
enum listed { LISTED_STATE = 2, LISTED_TASKS = 5 };
bool is_listed(enum listed column, const char *expected);

/* Starts a viewer with these words in front, and waits until the target is awake. */
struct target *viewer_start(const char *prefix);

/* Ends a viewer with this signal, and waits until the target is back in standby. */
void viewer_finish(struct target *viewer, int signal_number);

/* The whole life of the only process. If it is in standby, this wakes it for a moment. */
json_t *whole_life(void);
