/* Turns a session's history back into updates, so that what is on screen can be saved. */
#pragma once

#include "model/history/session.h"

/*
 * Gives all history up to the period's end, with those of the period's spans that are still held.
 * All other spans are counted as missing.
 */
void session_replay(const struct session *session, struct period period, const struct sink *sink);
