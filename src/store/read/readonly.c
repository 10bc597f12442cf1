#include "store/read/readonly.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "store/format/database.h"

enum { BUSY_WAIT_MS = 5000, REPLACEMENT_WAIT_MS = 10, REPLACEMENT_WAITS = 100 };

enum { WAL_HEADER_BYTES = 32 };

static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};

/* `parameter` is an SQLite URI parameter, such as "immutable=1". */
static int open_read_only(const char *path, const char *parameter, sqlite3 **db)
{
    sqlite3_str *const text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, path[0] == '/' ? "file:" : "file:./");
    for (; *path; path++)
        sqlite3_str_appendf(text, "%%%02x", (unsigned char)*path);
    sqlite3_str_appendf(text, "?%s", parameter);

    char *const uri = sqlite3_str_finish(text);
    const int result = sqlite3_open_v2(
        uri, db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(uri);
    /* Even a read-only connection would remove the log on closing, if it seemed to be the last. */
    return result != SQLITE_OK ? result
                               : sqlite3_db_config(*db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

/* The first read makes SQLite open the log, and run recovery if it is allowed to write. */
static int read_header(sqlite3 *db)
{
    sqlite3_busy_timeout(db, BUSY_WAIT_MS);
    return sqlite3_exec(db, "PRAGMA user_version", NULL, NULL, NULL);
}

/* Returns zero or an errno. A file that is not there needs no copy. */
static int copy_file(const char *path, const char *copy, const char *suffix)
{
    char *const source = xprintf("%s%s", path, suffix);
    char *const target = xprintf("%s%s", copy, suffix);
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

/* Runs recovery on a private copy. The copy is unlinked at once, and so goes when it is closed. */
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

/* A log with only a header is ignored: it holds nothing, and reading it would need recovery. */
static bool has_log(sqlite3 *db)
{
    return database_file_bytes(db, "-wal") > WAL_HEADER_BYTES ||
           database_file_bytes(db, "-journal");
}

/* False if SQLite would have to write, or if the file was replaced before its log was found. */
static bool open_with_log(const char *path, sqlite3 **db)
{
    int has_moved = 0;
    sqlite3_close(*db);
    int result = open_read_only(path, "readonly_shm=1", db);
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
    if (open_read_only(path, "immutable=1", db) != SQLITE_OK)
        return database_error(*db);
    if (!is_growing && !has_log(*db))
        return NULL;

    char *const real_path = xstrcopy(sqlite3_db_filename(*db, "main"));
    bool is_open = open_with_log(real_path, db);
    /* The log is missing for an instant whenever a recorder renames a new file into place. */
    for (int wait = 0; !is_open && is_growing && wait < REPLACEMENT_WAITS; wait++) {
        sqlite3_sleep(REPLACEMENT_WAIT_MS);
        is_open = open_with_log(real_path, db);
    }
    if (!is_open) {
        sqlite3_close(*db);
        *db = NULL;
    }
    char *const error = is_open ? NULL : open_copy(real_path, db);
    free(real_path);
    return error;
}
