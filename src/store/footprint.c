#include "store/footprint.h"

#include <sys/stat.h>

enum {
    /* The "-shm" file has one block for each such part of the log. */
    INDEX_BYTES = 32768,
    INDEXED_LOG_BYTES = 8000000,
    /* A commit changes some pages of each table, however little it writes. */
    LEAST_LOG_BYTES = 110000,
    MOST_LOG_BYTES = 64000000,
    STEPS_IN_LOG = 6,
};

static int64_t log_allowance(int64_t cap_bytes)
{
    return CLAMP(cap_bytes / 4, LEAST_LOG_BYTES, MOST_LOG_BYTES);
}

int64_t footprint_table_bytes(int64_t cap_bytes)
{
    return cap_bytes - INDEX_BYTES - log_allowance(cap_bytes);
}

int64_t footprint_step_bytes(int64_t cap_bytes)
{
    return log_allowance(cap_bytes) / STEPS_IN_LOG;
}

int64_t footprint_log_bytes(sqlite3 *db)
{
    struct stat status;
    const char *const name = sqlite3_filename_wal(sqlite3_db_filename(db, "main"));
    return stat(name, &status) == 0 ? status.st_size : 0;
}

/* Only changed pages stay in a cache that is freed, and each takes more there than in the log. */
int64_t footprint_changed_bytes(sqlite3 *db)
{
    int used = 0, highest = 0;
    sqlite3_db_release_memory(db);
    sqlite3_db_status(db, SQLITE_DBSTATUS_CACHE_USED, &used, &highest, false);
    return used + 2 * PAGE_BYTES;
}

int64_t footprint_bytes(sqlite3 *db, int64_t page_count, bool has_log)
{
    const int64_t log_bytes = has_log ? footprint_log_bytes(db) + footprint_changed_bytes(db) : 0;
    return page_count * PAGE_BYTES + log_bytes + (1 + log_bytes / INDEXED_LOG_BYTES) * INDEX_BYTES;
}
