/* How much of the disk a recording takes with its side files, and how a cap is shared among them.
 */
#pragma once

#include "store/database.h"

enum { PAGE_BYTES = 2048 };

/* What the tables may take, and what is left for the log or for a compacted copy. */
int64_t footprint_table_bytes(int64_t cap_bytes);
int64_t footprint_copy_bytes(int64_t cap_bytes);
/* How much one step of work should write, for the log to hold it with ease. */
int64_t footprint_step_bytes(int64_t cap_bytes);
/* A cap under which a copy has room for so many bytes of rows. */
int64_t footprint_cap_for(int64_t row_bytes);

/* The size of the database's file, or of its side file with this suffix. */
int64_t footprint_file_bytes(sqlite3 *db, const char *suffix);
/* The most that a commit would add to the log. It needs `cache_spill` off. */
int64_t footprint_changed_bytes(sqlite3 *db);
/* All of it, if we were to commit now. */
int64_t footprint_bytes(sqlite3 *db, int64_t page_count, bool has_log);
