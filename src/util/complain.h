/* Messages to the user, on standard error. */
#pragma once

#include "util/alloc.h"

/* Writes "itt-top: " and the message, made printable. */
void complain(const char *format, ...) PRINTF(1, 2);
