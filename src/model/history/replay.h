/* Turns a session's history back into updates, so that what is on screen can be saved. */
#pragma once

#include "model/history/session.h"

/*
 * Sends all history up to the end of the period to the sink. Spans are sent only for the period,
 * and all others are counted as missing.
 */
void session_replay(const struct session *session, struct period period, const struct sink *sink);
