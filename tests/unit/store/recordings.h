/* Writes made-up updates to a real file in the test's directory, and reads the file back. */
#pragma once

#include "store/write/recorder.h"
#include "unit/model/fixture.h"

struct recorder *start_file(const char *path);
/* Gives the recorder the update and its moment. */
void record(struct recorder *recorder, const struct update *update);
/* Returns the file's size. */
int64_t finish_file(struct recorder *recorder, const char *path);

/* The result rows as the sqlite3 shell prints them, without the last line's end. */
const char *sql_rows(const char *path, const char *sql);
int64_t sql_number(const char *path, const char *sql);

/* Plays the whole file, which must be valid. Its paths go into the fixture's catalog. */
void play_file(const char *path, struct sink sink);
/* Plays the file into the fixture's session, which is cleared first, and moves the window. */
void load_file(const char *path);
/* The session's problem of this kind, which must exist. */
const struct problem *loaded_problem(enum problem_kind kind);
