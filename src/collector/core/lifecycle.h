/* The life cycle of collection in a process: starting its segment, pausing, forking and exiting. */
#pragma once

#include "segment/terms.h"

/* Makes the segment if there is none yet. False if there can be none. */
bool process_open(void);

/*
 * Notes whether a client of the API asks for standby, and returns whether the process is in it.
 * Without ITT_TOP_STANDBY=1, it stays in standby only as long as every client has asked.
 */
bool process_choose_standby(bool is_asked_for);

bool process_is_detached(void);

/* Does nothing once detached. Works from a signal handler, even one that interrupted a call. */
void process_set_collection(enum collection wanted);
