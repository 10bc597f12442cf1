/* What writing and reading both need of SQLite and of the file. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* Opens a file that exists; for writing if it can, since a killed recorder leaves work to undo. */
int database_open(const char *path, sqlite3 **db);

/* Opens it without locks, for a file that nobody can be writing. */
int database_open_immutable(const char *path, sqlite3 **db);

/* SQLite's message, with the system's where that says more. Allocated. */
char *database_error(sqlite3 *db);

/* Runs a pragma that gives a number. */
int database_pragma(sqlite3 *db, const char *sql, sqlite3_int64 *value);

/* Whether SQLite has a file with this suffix, such as "-wal", beside the open database. */
bool database_has_companion(sqlite3 *db, const char *suffix);

/*
 * A recorder marks its file for as long as it runs, with a lock that SQLite takes no notice of.
 * Marking fails only if another recorder has the file. The descriptor must be open for writing.
 */
bool database_mark_recording(int fd);

/* Call this before the file is opened: closing any descriptor drops SQLite's locks on it. */
bool database_is_being_recorded(const char *path);
