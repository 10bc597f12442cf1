/*
 * Opens a recording to read it, even if its recorder was killed and we cannot write beside it.
 * SQLite would want to tidy up there first.
 */
#pragma once

#include <sqlite3.h>

/* Returns null, or an allocated reason. Close `db` either way. Damage shows only on reading. */
char *rescue_open(const char *path, sqlite3 **db);
