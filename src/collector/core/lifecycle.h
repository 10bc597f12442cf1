/* The life of a process's collection: starting its segment, pausing, forking and exiting. */
#pragma once

#include <stdbool.h>

#include "segment/terms.h"

/* Makes `live`, and asks to hear of forks. Needs the settings. */
void process_setup(void);

/* Makes the segment if there is none yet. False if there can be none. */
bool process_open(void);

/*
 * Takes the wish of a static part, and returns whether the process stands by. Without
 * ITT_TOP_STANDBY=1, it does so only as long as every part has asked for that.
 */
bool process_choose_standby(bool is_asked_for);

bool process_is_detached(void);

/* Does nothing once detached. Works from a signal handler, even one that interrupted a call. */
void process_set_collection(enum collection wanted);

/* Marks the segment as ended. Calls may still arrive afterwards, so nothing is unmapped. */
void process_finish(void);
