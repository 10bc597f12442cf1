#include "store/read/db_input.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_VALUE_BYTES = 1 << 20, WAL_HEADER_BYTES = 32 };
enum { BUSY_WAIT_MS = 5000, REPLACEMENT_WAIT_MS = 10, REPLACEMENT_WAITS = 100 };

void input_fail(struct database *input, const char *damage)
{
    database_fail(input, xprintf("damaged recording: %s", damage));
}

static void prepare_select(struct database *input, enum recording_table table)
{
    static const char no_column[] = "no such column: ";
    char *const sql = schema_select(table, input->version);
    const int result =
        sql ? sqlite3_prepare_v2(input->handle, sql, -1, &input->selects[table], NULL) : SQLITE_OK;
    const char *const message = sqlite3_errmsg(input->handle);
    if (result == SQLITE_ERROR && strncmp(message, no_column, strlen(no_column)) == 0)
        input->error = xprintf("damaged recording: the table %s lacks a column, %s",
                               schema_tables[table].name, message + strlen(no_column));
    database_check(input, result);
    free(sql);
}

void input_select(struct database *input, enum recording_table table, int64_t first, int64_t last)
{
    if (!input->selects[table] && !input->error)
        prepare_select(input, table);
    sqlite3_stmt *const select = input->selects[table];
    if (!select)
        return;
    sqlite3_reset(select);
    sqlite3_bind_int64(select, 1, first);
    sqlite3_bind_int64(select, 2, last);
}

static struct sql_value value_of(sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return sql_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
        return (struct sql_value){SQL_REAL, .real = sqlite3_value_double(value)};
    default:
        return sql_text((const char *)sqlite3_value_text(value));
    }
}

bool input_next(struct database *input, enum recording_table table, struct sql_value *row)
{
    sqlite3_stmt *const select = input->selects[table];
    const int result = input->error || !select ? SQLITE_DONE : sqlite3_step(select);
    if (!database_check(input, result) || result != SQLITE_ROW)
        return false;
    for (int i = 0; i < schema_tables[table].column_count; i++)
        row[i] = value_of(sqlite3_column_value(select, i));
    return true;
}

int64_t input_id(const struct database *input, enum recording_table table)
{
    return sqlite3_column_int64(input->selects[table], schema_tables[table].column_count);
}

/* Unlike BEGIN, a savepoint also works inside the transaction of a writer. */
void input_begin(struct database *input)
{
    database_run(input, "SAVEPOINT reading");
}

void input_end(struct database *input)
{
    for (int table = 0; table < TABLES; table++)
        sqlite3_reset(input->selects[table]);
    if (input->handle)
        sqlite3_exec(input->handle, "RELEASE reading", NULL, NULL, NULL);
}

static void check_version(struct database *input)
{
    const int64_t application = database_number(input, "PRAGMA application_id", 0);
    const int64_t version = database_number(input, "PRAGMA user_version", 0);
    if (input->error)
        return;
    input->version = (int)version;
    if (application != RECORDING_APPLICATION_ID)
        input->error = xstrcopy("a SQLite database, but not an itt-top recording");
    else if (version > RECORDING_VERSION)
        input->error = xprintf("recording format %d is newer than this itt-top, which reads up "
                               "to format %d; upgrade itt-top",
                               input->version, RECORDING_VERSION);
    else if (version < 1)
        input_fail(input, "it has no format version");
}

static const char magic[] = "SQLite format 3";

/* The start of a SQLite file. Its numbers are big-endian. */
struct sqlite_header {
    char magic[sizeof magic];
    uint16_t page_size;
    char other[10];
    uint32_t page_count;
};

/*
 * Returns zeros for what cannot be read. Call this before SQLite opens the file, since closing the
 * descriptor would drop SQLite's locks.
 */
static struct sqlite_header read_header(const char *path)
{
    struct sqlite_header header = {0};
    struct stat status;
    const int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return header;
    const ssize_t length = read(fd, &header, sizeof header);
    close(fd);
    return length < 0 ? (struct sqlite_header){0} : header;
}

bool recording_has_magic(const char *path)
{
    const struct sqlite_header header = read_header(path);
    return memcmp(header.magic, magic, sizeof magic) == 0;
}

static const char *why_not_a_database(const char *path, const struct sqlite_header *header)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return strerror(errno);
    if (S_ISDIR(status.st_mode))
        return "a directory, not a recording; name the files in it";
    if (!S_ISREG(status.st_mode))
        return "a pipe or a device; a recording must be a regular file";
    if (memcmp(header->magic, "\x1f\x8b", 2) == 0)
        return "a compressed file; unpack it with gunzip first";
    if (header->magic[0] == '{')
        return "JSON, not a recording; only 'itt-top diff' reads JSON reports";
    return status.st_size ? "not an itt-top recording" : "an empty file, not a recording";
}

/*
 * Detects a truncated file, which SQLite would call malformed, or pad with zeros. The check is
 * skipped while a recorder may replace the file, or while a journal has a commit to undo.
 */
static void check_length(struct database *input, const struct sqlite_header *header)
{
    const int64_t size = database_file_bytes(input, "");
    if (!input->is_being_recorded && !database_file_bytes(input, "-journal") &&
        size < MAX((int64_t)be16toh(header->page_size) * be32toh(header->page_count),
                   (int64_t)sizeof *header))
        database_fail(input,
                      xprintf("damaged recording: it is cut short at %lld bytes; copy it again, "
                              "once its recorder has stopped",
                              (long long)size));
}

/* `parameter` is an SQLite URI parameter, such as "immutable=1". */
static int open_read_only(const char *path, const char *parameter, sqlite3 **db)
{
    char *uri = xstrcopy(path[0] == '/' ? "file:" : "file:./");
    for (; *path; path++)
        xappendf(&uri, "%%%02x", (unsigned char)*path);
    xappendf(&uri, "?%s", parameter);
    const int result = sqlite3_open_v2(
        uri, db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    free(uri);
    /* Otherwise, the last connection to close removes the write-ahead log, even if read-only. */
    return result != SQLITE_OK ? result
                               : sqlite3_db_config(*db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

/* The first read makes SQLite open the log, and run recovery if it is allowed to write. */
static int force_first_read(sqlite3 *db)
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
    static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};
    const char *const variable = getenv("TMPDIR");
    const char *const parent = variable && *variable ? variable : "/tmp";
    char *const dir = xprintf("%s/itt-top-XXXXXX", parent);
    int error = mkdtemp(dir) ? 0 : errno;
    char *const copy = xprintf("%s/copy", dir);

    for (size_t i = 0; i < LENGTH(suffixes) && !error; i++)
        error = copy_file(path, copy, suffixes[i]);
    if (!error && database_open(copy, db) == SQLITE_OK)
        force_first_read(*db);
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        char *const name = xprintf("%s%s", copy, suffixes[i]);
        unlink(name);
        free(name);
    }
    rmdir(dir);
    free(copy);
    free(dir);
    return error ? xprintf("its recorder was killed, and it cannot be copied to %s to be repaired "
                           "(%s); set TMPDIR to a place with room",
                           parent, strerror(error))
                 : NULL;
}

/*
 * Opens the file with its write-ahead log. Returns false if SQLite would have to write, or if the
 * file was replaced before the log was found.
 */
static bool open_with_log(const char *path, sqlite3 **db)
{
    int has_moved = 0;
    sqlite3_close(*db);
    int result = open_read_only(path, "readonly_shm=1", db);
    if (result == SQLITE_OK) {
        result = force_first_read(*db);
        sqlite3_file_control(*db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    }
    return !has_moved && result != SQLITE_READONLY && result != SQLITE_CANTOPEN &&
           result != SQLITE_IOERR && result != SQLITE_PROTOCOL;
}

static void reopen_with_log(struct database *input)
{
    char *const path = xstrcopy(sqlite3_db_filename(input->handle, "main"));
    bool is_open = open_with_log(path, &input->handle);
    /* The log is missing for an instant whenever a recorder renames a new file into place. */
    for (int wait = 0; !is_open && input->is_being_recorded && wait < REPLACEMENT_WAITS; wait++) {
        sqlite3_sleep(REPLACEMENT_WAIT_MS);
        is_open = open_with_log(path, &input->handle);
    }
    if (!is_open) {
        database_close(input);
        database_fail(input, open_copy(path, &input->handle));
    }
    free(path);
}

void input_open(struct database *input, const char *path)
{
    const struct sqlite_header header = read_header(path);
    *input = (struct database){0};
    if (memcmp(header.magic, magic, sizeof magic) != 0) {
        input->error = xstrcopy(why_not_a_database(path, &header));
        return;
    }
    input->is_being_recorded = database_is_being_recorded(path);
    /* Open as immutable: without locks, and without a log, which may belong to a newer file. */
    if (!database_check(input, open_read_only(path, "immutable=1", &input->handle)))
        return;
    check_length(input, &header);
    /* A log with only a header is ignored: it holds nothing, and reading it would need recovery. */
    if (input->is_being_recorded || database_file_bytes(input, "-wal") > WAL_HEADER_BYTES ||
        database_file_bytes(input, "-journal"))
        reopen_with_log(input);
    if (input->error)
        return;

    /* A hostile file could replace a table by a view that runs for ever. */
    sqlite3_db_config(input->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(input->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_limit(input->handle, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);

    check_version(input);
    for (enum recording_table table = 0; table < TABLES && !input->error; table++)
        prepare_select(input, table);
}
