#include "store/rescue.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "store/database.h"
#include "util/alloc.h"

enum { BUSY_WAIT_MS = 5000 };

static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};

/* The first read is what makes SQLite tidy up. */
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
    return error ? xprintf("its recorder was killed, and it cannot be mended here or copied to %s "
                           "(%s); set TMPDIR to a place with room",
                           parent, strerror(error))
                 : NULL;
}

char *rescue_open(const char *path, sqlite3 **db)
{
    if (database_open(path, db) != SQLITE_OK)
        return database_error(*db);
    const int result = read_header(*db);
    if (result != SQLITE_READONLY && result != SQLITE_CANTOPEN && result != SQLITE_IOERR)
        return NULL;

    const bool has_log =
        database_has_companion(*db, "-wal") || database_has_companion(*db, "-journal");
    char *const real_path = xstrcopy(sqlite3_db_filename(*db, "main"));
    char *problem = NULL;
    sqlite3_close(*db);
    *db = NULL;
    if (has_log)
        problem = open_copy(real_path, db);
    else if (database_open_immutable(real_path, db) != SQLITE_OK)
        problem = database_error(*db);
    free(real_path);
    return problem;
}
