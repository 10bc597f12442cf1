/* How much of the disk a recording takes with its side files, and how a cap is shared among them.
 */
#pragma once

#include "store/database.h"

enum { PAGE_BYTES = 2048 };

/* What the tables may take. The rest is for the log. */
int64_t footprint_table_bytes(int64_t cap_bytes);
/* How much one step of work should write or remove, for the log to hold it with ease. */
int64_t footprint_step_bytes(int64_t cap_bytes);

int64_t footprint_log_bytes(sqlite3 *db);
/* The most that a commit would add to the log. It needs `cache_spill` off. */
int64_t footprint_changed_bytes(sqlite3 *db);
/* All of it, if we were to commit now. */
int64_t footprint_bytes(sqlite3 *db, int64_t page_count, bool has_log);
