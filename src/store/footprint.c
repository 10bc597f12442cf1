#include "store/footprint.h"

#include <sys/stat.h>

enum {
    /* The "-shm" file has one block for each such part of the log. */
    INDEX_BYTES = 32768,
    INDEXED_LOG_BYTES = 8000000,
    /* A commit changes some pages of each table, however little it writes. */
    MIN_LOG_BYTES = 110000,
    MAX_LOG_BYTES = 64000000,
    STEPS_IN_LOG = 6,
    /* More than the tables take when they are empty. */
    EMPTY_BYTES = 100000,
};

/* The log is empty while a copy is made, so the two share this room. */
int64_t footprint_copy_bytes(int64_t cap_bytes)
{
    return MAX((cap_bytes - INDEX_BYTES) / 3, MIN_LOG_BYTES);
}

int64_t footprint_table_bytes(int64_t cap_bytes)
{
    return cap_bytes - INDEX_BYTES - footprint_copy_bytes(cap_bytes);
}

int64_t footprint_step_bytes(int64_t cap_bytes)
{
    return MIN(footprint_copy_bytes(cap_bytes), MAX_LOG_BYTES) / STEPS_IN_LOG;
}

int64_t footprint_cap_for(int64_t row_bytes)
{
    return INDEX_BYTES + 3 * (EMPTY_BYTES + row_bytes);
}

int64_t footprint_file_bytes(sqlite3 *db, const char *suffix)
{
    struct stat status;
    char *const name = xprintf("%s%s", sqlite3_db_filename(db, "main"), suffix);
    const bool exists = stat(name, &status) == 0;
    free(name);
    return exists ? status.st_size : 0;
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
    const int64_t log_bytes =
        has_log ? footprint_file_bytes(db, "-wal") + footprint_changed_bytes(db) : 0;
    return page_count * PAGE_BYTES + log_bytes + (1 + log_bytes / INDEXED_LOG_BYTES) * INDEX_BYTES;
}
