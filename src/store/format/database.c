#include "store/format/database.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void from_hex(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const char *const text = count ? (const char *)sqlite3_value_text(arguments[0]) : NULL;
    sqlite3_result_int64(context, text ? (int64_t)strtoull(text, NULL, 16) : 0);
}

int database_open(const char *path, sqlite3 **db)
{
    /* SQLite gives names such as ":memory:" and "file:x" a meaning of their own. */
    char *const literal = xprintf("%s%s", path[0] == '/' ? "" : "./", path);
    const int result =
        sqlite3_open_v2(literal, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    free(literal);
    return result != SQLITE_OK ? result
                               : sqlite3_create_function(*db, "from_hex", 1, SQLITE_UTF8, NULL,
                                                         from_hex, NULL, NULL);
}

char *database_error(sqlite3 *db)
{
    const int code = sqlite3_errcode(db);
    int cause = sqlite3_system_errno(db);
    /* After a failed commit, errno is known only to the file that could not be written. */
    sqlite3_file *log = NULL;
    if (code == SQLITE_IOERR && !cause)
        sqlite3_file_control(db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (code == SQLITE_IOERR && !cause)
        sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause)
        return xstrcopy(strerror(cause));
    return xstrcopy(sqlite3_errmsg(db));
}

int database_query(sqlite3 *db, const char *sql, const int64_t *parameters, size_t count,
                   numbers *answer)
{
    int result = SQLITE_OK;
    while (*sql && result == SQLITE_OK) {
        sqlite3_stmt *statement = NULL;
        if ((result = sqlite3_prepare_v2(db, sql, -1, &statement, &sql)) != SQLITE_OK)
            break;
        for (int i = 0; i < MIN((int)count, sqlite3_bind_parameter_count(statement)); i++)
            sqlite3_bind_int64(statement, i + 1, parameters[i]);
        while (sqlite3_step(statement) == SQLITE_ROW)
            for (int i = 0; i < sqlite3_column_count(statement); i++)
                vec_push(answer, sqlite3_column_int64(statement, i));
        result = sqlite3_finalize(statement);
    }
    return result;
}

int64_t take_first_number(numbers list)
{
    const int64_t first = list.count ? list.items[0] : 0;
    free(list.items);
    return first;
}

int64_t database_file_bytes(sqlite3 *db, const char *suffix)
{
    struct stat status;
    char *const name = xprintf("%s%s", sqlite3_db_filename(db, "main"), suffix);
    const bool exists = stat(name, &status) == 0;
    free(name);
    return exists ? status.st_size : 0;
}

/* The byte that marks a running recorder. SQLite's own locks are at 1 GiB. */
static const struct flock first_byte = {.l_type = F_WRLCK, .l_len = 1};

bool database_mark_recording(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &first_byte) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool database_is_being_recorded(const char *path)
{
    struct flock lock = first_byte;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool is_marked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_marked;
}
