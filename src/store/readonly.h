/*
 * Opens a recording without changing a byte of it or of its side files. SQLite would tidy up after
 * a recorder that it takes for dead, as one on another host may seem to be.
 */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Returns null, or an allocated reason. Close `db` either way. Damage shows only on reading. */
char *readonly_open(const char *path, bool is_growing, sqlite3 **db);
