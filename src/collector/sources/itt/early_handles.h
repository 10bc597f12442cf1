/*
 * Early handles are those that Intel's static part made itself, before it loaded the collector. ITT
 * gives one handle for one name, and a program may have set the `flags` of such a domain, so
 * creating it again must give that same handle.
 *
 * A static part may free its handles, or be unloaded, without notice. So each part that has early
 * handles gets its own create functions, which read its lists only while it is calling.
 */
#pragma once

#include <ittnotify.h>

#include "stub/handshake.h"

struct early_calls {
    __itt_domain *(*domain_create)(const char *text);
    __itt_string_handle *(*string_handle_create)(const char *text);
};

/* Null if the ordinary functions will do, or if too many parts have asked. */
const struct early_calls *early_calls_for(const struct itt_global *global);
