#include "store/readonly.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "store/footprint.h"
#include "util/alloc.h"

enum { BUSY_WAIT_MS = 5000, REPLACEMENT_WAIT_MS = 10, REPLACEMENT_WAITS = 100 };

enum { LOG_HEADER_BYTES = 32 };

static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};

/* The first read is what makes SQLite open the log, and recover if it may. */
static int read_header(sqlite3 *db)
{
    sqlite3_int64 version;
    sqlite3_busy_timeout(db, BUSY_WAIT_MS);
    return database_pragma(db, "PRAGMA user_version", &version);
}

/* Returns zero or an errno. A file that is not there needs no copy. */
static int copy_file(const char *path, const char *copy, const char *suffix)
{
    char *const source = xprintf("%s%s", path, suffix), *const target =
                                                            xprintf("%s%s", copy, suffix);
    const int from = open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const int to = from < 0 ? -1 : open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = to < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, INT_MAX);
    const int error = sent == 0 || (from < 0 && errno == ENOENT) ? 0 : errno;

    if (to >= 0)
        close(to);
    if (from >= 0)
        close(from);
    free(source);
    free(target);
    return error;
}

/* Lets SQLite tidy up a private copy, which is gone from the disk once it is closed. */
static char *open_copy(const char *path, sqlite3 **db)
{
    const char *const variable = getenv("TMPDIR");
    const char *const parent = variable && *variable ? variable : "/tmp";
    char *const dir = xprintf("%s/itt-top-XXXXXX", parent);
    int error = mkdtemp(dir) ? 0 : errno;
    char *const copy = xprintf("%s/copy", dir);

    for (size_t i = 0; i < LENGTH(suffixes) && !error; i++)
        error = copy_file(path, copy, suffixes[i]);
    if (!error && database_open(copy, db) == SQLITE_OK)
        read_header(*db);
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        char *const name = xprintf("%s%s", copy, suffixes[i]);
        unlink(name);
        free(name);
    }
    rmdir(dir);
    free(copy);
    free(dir);
    return error ? xprintf("its recorder was killed, and it cannot be copied to %s to be mended "
                           "(%s); set TMPDIR to a place with room",
                           parent, strerror(error))
                 : NULL;
}

/* A log that ends with its header holds nothing, and SQLite cannot read one without mending it. */
static bool has_log(sqlite3 *db)
{
    return footprint_file_bytes(db, "-wal") > LOG_HEADER_BYTES ||
           footprint_file_bytes(db, "-journal");
}

/* False if SQLite would have to write, or if the file was replaced before its log was found. */
static bool open_with_log(const char *path, sqlite3 **db)
{
    int has_moved = 0;
    sqlite3_close(*db);
    int result = database_open_read_only(path, "readonly_shm=1", db);
    if (result == SQLITE_OK) {
        result = read_header(*db);
        sqlite3_file_control(*db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    }
    return !has_moved && result != SQLITE_READONLY && result != SQLITE_CANTOPEN &&
           result != SQLITE_IOERR && result != SQLITE_PROTOCOL;
}

char *readonly_open(const char *path, bool is_growing, sqlite3 **db)
{
    /* A finished file needs no locks, and must never be given the log of one that replaces it. */
    if (database_open_read_only(path, "immutable=1", db) != SQLITE_OK)
        return database_error(*db);
    if (!is_growing && !has_log(*db))
        return NULL;

    char *const real_path = xstrcopy(sqlite3_db_filename(*db, "main"));
    bool is_open = open_with_log(real_path, db);
    /* A recorder has no log for an instant, whenever it gives a file the name. */
    for (int wait = 0; !is_open && is_growing && wait < REPLACEMENT_WAITS; wait++) {
        sqlite3_sleep(REPLACEMENT_WAIT_MS);
        is_open = open_with_log(real_path, db);
    }
    if (!is_open) {
        sqlite3_close(*db);
        *db = NULL;
    }
    char *const problem = is_open ? NULL : open_copy(real_path, db);
    free(real_path);
    return problem;
}
