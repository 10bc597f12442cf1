/* Keeps the viewer's settings in $XDG_CONFIG_HOME/itt-top/settings.json. */
#pragma once

#include "tui/view/settings.h"

/* Both return null, or an allocated message that names the file. */

/* With no file, or after an error, the settings are the defaults. */
char *settings_load(struct settings *settings);
/*
 * Writes what has changed into the file as it is now, and keeps all else there. It leaves a file
 * that cannot be read as it is. A place that is missing or read-only is no error.
 */
char *settings_save(const struct settings *settings);
