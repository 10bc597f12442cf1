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

int database_open(const char *path, sqlite3 **handle)
{
    /* SQLite gives names such as ":memory:" and "file:x" a meaning of their own. */
    char *const plain_path = xprintf("%s%s", path[0] == '/' ? "" : "./", path);
    const int result =
        sqlite3_open_v2(plain_path, handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    free(plain_path);
    return result != SQLITE_OK ? result
                               : sqlite3_create_function(*handle, "from_hex", 1, SQLITE_UTF8, NULL,
                                                         from_hex, NULL, NULL);
}

void database_close(struct database *db)
{
    for (int table = 0; table < TABLES; table++) {
        sqlite3_finalize(db->selects[table]);
        sqlite3_finalize(db->inserts[table]);
        db->selects[table] = db->inserts[table] = NULL;
    }
    sqlite3_close(db->handle);
    db->handle = NULL;
}

void database_fail(struct database *db, char *error)
{
    if (db->error)
        free(error);
    else
        db->error = error;
}

/*
 * The errno behind an I/O error. After a failed commit, only SQLite's file objects still have it.
 */
static int system_error(sqlite3 *handle)
{
    int cause = sqlite3_system_errno(handle);
    sqlite3_file *log = NULL;
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (!cause && log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (!cause)
        sqlite3_file_control(handle, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause;
}

bool database_check(struct database *db, int result)
{
    if (db->error || result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return !db->error;
    const bool is_damage =
        result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR;
    int cause = result == SQLITE_CANTOPEN ? sqlite3_system_errno(db->handle) : 0;
    if (result == SQLITE_IOERR)
        cause = system_error(db->handle);
    db->is_full = result == SQLITE_FULL;
    db->error = xprintf("%s%s", is_damage ? "damaged recording: " : "",
                        cause ? strerror(cause) : sqlite3_errmsg(db->handle));
    return false;
}

numbers database_query(struct database *db, const char *sql, const int64_t *parameters,
                       size_t count)
{
    numbers answer = {0};
    sqlite3_stmt *statement;
    while (*sql && !db->error &&
           database_check(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, &sql))) {
        for (int i = 0; i < MIN((int)count, sqlite3_bind_parameter_count(statement)); i++)
            sqlite3_bind_int64(statement, i + 1, parameters[i]);
        while (sqlite3_step(statement) == SQLITE_ROW)
            for (int i = 0; i < sqlite3_column_count(statement); i++)
                vec_push(&answer, sqlite3_column_int64(statement, i));
        database_check(db, sqlite3_finalize(statement));
    }
    return answer;
}

int64_t database_number(struct database *db, const char *sql, int64_t parameter)
{
    const numbers answer = database_query(db, sql, &parameter, 1);
    const int64_t first = answer.count ? answer.items[0] : 0;
    free(answer.items);
    return first;
}

void database_run(struct database *db, const char *sql)
{
    database_number(db, sql, 0);
}

int64_t database_file_bytes(const struct database *db, const char *suffix)
{
    struct stat status;
    char *const name = xprintf("%s%s", sqlite3_db_filename(db->handle, "main"), suffix);
    const bool exists = stat(name, &status) == 0;
    free(name);
    return exists ? status.st_size : 0;
}

/* The byte that marks a running recorder. SQLite's own locks are at 1 GiB. */
static const struct flock recorder_lock = {.l_type = F_WRLCK, .l_len = 1};

bool database_mark_recording(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &recorder_lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool database_is_being_recorded(const char *path)
{
    struct flock lock = recorder_lock;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool is_marked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_marked;
}
