/*
 * Opens a recording without changing it or its side files (the write-ahead log, the log's index and
 * the journal). SQLite normally runs crash recovery when it sees no writer, which would corrupt the
 * file of a recorder on another host. If recovery is needed, it is run on a private copy.
 */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Returns null, or an allocated error. Close `db` either way. Damage shows only when reading. */
char *readonly_open(const char *path, bool is_growing, sqlite3 **db);
