#include "store/write/db_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "util/units.h"

enum { OTHER_WRITER_WAIT_MS = 60000, READER_WAIT_MS = 20, READER_WAITS = 25 };

enum {
    PINNED_WAL_WAIT_MS = 300,
    /* The "-shm" file has one block for each SHM_COVERS_BYTES of the WAL. */
    SHM_BLOCK_BYTES = 32768,
    SHM_COVERS_BYTES = 8000000,
    /* A commit changes some pages of each table, however little it writes. */
    MIN_WAL_BYTES = 110000,
    MAX_WAL_BYTES = 64000000,
    STEPS_IN_WAL = 6,
    EMPTY_TABLES_BYTES = 100000,
};

void writer_fail(struct db_writer *writer, char *error)
{
    if (writer->error)
        free(error);
    else
        writer->error = error;
}

static bool check(struct db_writer *writer, int result)
{
    writer->is_full |= result == SQLITE_FULL;
    if (result != SQLITE_OK && result != SQLITE_DONE)
        writer_fail(writer, database_error(writer->db));
    return !writer->error;
}

void writer_run(struct db_writer *writer, const char *sql)
{
    if (!writer->error)
        check(writer, sqlite3_exec(writer->db, sql, NULL, NULL, NULL));
}

numbers writer_query(struct db_writer *writer, const char *sql, const int64_t *parameters,
                     size_t count)
{
    numbers answer = {0};
    if (!writer->error)
        check(writer, database_query(writer->db, sql, parameters, count, &answer));
    return answer;
}

static void run_and_free(struct db_writer *writer, char *sql)
{
    writer_run(writer, sql);
    sqlite3_free(sql);
}

static void finalize_inserts(struct db_writer *writer)
{
    for (int table = 0; table < TABLES; table++) {
        sqlite3_finalize(writer->inserts[table]);
        writer->inserts[table] = NULL;
    }
}

static void disconnect(struct db_writer *writer)
{
    finalize_inserts(writer);
    sqlite3_close(writer->db);
    writer->db = NULL;
}

int64_t writer_used_bytes(struct db_writer *writer)
{
    return WRITER_NUMBER(writer, "PRAGMA page_count", 0) * PAGE_BYTES;
}

/*
 * An upper bound on what a commit would add to the WAL. Only changed pages stay in SQLite's cache
 * when it is released, and each takes more memory there than it takes bytes in the WAL.
 */
static int64_t pending_bytes(sqlite3 *db)
{
    int used = 0, highest = 0;
    sqlite3_db_release_memory(db);
    sqlite3_db_status(db, SQLITE_DBSTATUS_CACHE_USED, &used, &highest, false);
    return used + 2 * PAGE_BYTES;
}

/* The size of the file and its side files, if we were to commit now. */
static int64_t committed_bytes(struct db_writer *writer)
{
    const int64_t used_bytes = writer_used_bytes(writer);
    const int64_t wal_bytes = writer->file.is_temporary ? 0
                                                        : database_file_bytes(writer->db, "-wal") +
                                                              pending_bytes(writer->db);
    return used_bytes + wal_bytes + (1 + wal_bytes / SHM_COVERS_BYTES) * SHM_BLOCK_BYTES;
}

void writer_fail_for_cap(struct db_writer *writer, int64_t row_bytes)
{
    const struct short_text cap = format_bytes((uint64_t)writer->cap_bytes);
    const int64_t enough =
        MAX(SHM_BLOCK_BYTES + 3 * (EMPTY_TABLES_BYTES + row_bytes), 2 * writer->cap_bytes);
    writer_fail(
        writer,
        writer->is_wal_pinned
            ? xprintf("a program that reads it holds a transaction open, which leaves no room "
                      "under --max-size %s for the last counts",
                      cap.text)
            : xprintf("--max-size %s is too small for the counts; give at least %" PRId64 "M",
                      cap.text, enough / 1000000 + 1));
}

static void enforce_cap(struct db_writer *writer)
{
    if (writer->cap_bytes && !writer->error && committed_bytes(writer) > writer->cap_bytes)
        writer_fail_for_cap(writer, committed_bytes(writer));
}

/* No page may reach the WAL before its commit has been checked against the cap. */
static void configure_for_cap(struct db_writer *writer)
{
    if (writer->cap_bytes)
        writer_run(writer, "PRAGMA cache_spill = OFF; PRAGMA temp_store = MEMORY");
}

static void divide_cap(struct db_writer *writer, int64_t cap_bytes)
{
    writer->cap_bytes = cap_bytes;
    writer->copy_bytes = MAX((cap_bytes - SHM_BLOCK_BYTES) / 3, MIN_WAL_BYTES);
    writer->table_bytes = cap_bytes - SHM_BLOCK_BYTES - writer->copy_bytes;
    writer->step_bytes = MIN(writer->copy_bytes, MAX_WAL_BYTES) / STEPS_IN_WAL;
}

void writer_set_cap(struct db_writer *writer, int64_t cap_bytes)
{
    divide_cap(writer, cap_bytes);
    writer_run(writer, "COMMIT");
    configure_for_cap(writer);
    writer_run(writer, "BEGIN");
}

/* Rows are mostly appended, so a larger cache would be of little use. */
static void connect_to(struct db_writer *writer, const char *path)
{
    if (!writer->error && check(writer, database_open(path, &writer->db)))
        sqlite3_busy_timeout(writer->db, OTHER_WRITER_WAIT_MS);
    writer_run(writer,
               "PRAGMA synchronous = NORMAL; PRAGMA cache_size = 128; PRAGMA secure_delete = OFF");
    configure_for_cap(writer);
}

static void create_tables(struct db_writer *writer)
{
    connect_to(writer, writer->file.temp_path);
    run_and_free(writer,
                 sqlite3_mprintf("PRAGMA page_size = %d; PRAGMA journal_mode = MEMORY; BEGIN;"
                                 "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                 PAGE_BYTES, RECORDING_APPLICATION_ID, RECORDING_VERSION));
    run_and_free(writer, schema_create());
    /* A disk that is already full shows here, before a command is started. */
    writer_run(writer, "COMMIT; BEGIN");
}

struct db_writer writer_open(const char *path, bool replace)
{
    struct db_writer writer = {.step_bytes = INT64_MAX};
    writer.error = temp_file_create(&writer.file, path, replace);
    create_tables(&writer);
    return writer;
}

int64_t writer_max_copy_bytes(const struct db_writer *writer)
{
    const int64_t on_disk = database_file_bytes(writer->db, "") +
                            database_file_bytes(writer->db, "-wal") +
                            database_file_bytes(writer->db, "-shm");
    return MIN(writer->copy_bytes, writer->cap_bytes - on_disk);
}

void writer_limit(struct db_writer *writer, int64_t max_bytes)
{
    run_and_free(writer, sqlite3_mprintf("PRAGMA max_page_count = %lld",
                                         (long long)MAX(max_bytes / PAGE_BYTES, 1)));
}

struct db_writer writer_open_copy(const struct db_writer *original, int64_t max_bytes)
{
    struct db_writer copy = {.step_bytes = INT64_MAX};
    struct statvfs disk;
    copy.error = temp_file_create_copy(&copy.file, &original->file);
    /* Check the disk first: SQLite gives one error code for a full disk and for writer_limit. */
    if (fstatvfs(copy.file.fd, &disk) == 0 && disk.f_blocks &&
        disk.f_bavail * disk.f_frsize < (uint64_t)MAX(max_bytes, 0))
        writer_fail(&copy, xstrcopy("the disk is full"));
    create_tables(&copy);
    return copy;
}

bool writer_replace(struct db_writer *original, struct db_writer *copy)
{
    const bool is_temporary = original->file.is_temporary;
    writer_run(copy, "COMMIT");
    if (!copy->error)
        disconnect(original);
    if (!is_temporary)
        writer_run(copy, "PRAGMA journal_mode = WAL");
    disconnect(copy);
    if (!copy->error)
        writer_fail(copy, temp_file_replace(&original->file, &copy->file));
    if (copy->error) {
        writer_fail(original, xstrcopy(copy->error));
        return false;
    }
    divide_cap(copy, original->cap_bytes);
    connect_to(copy, is_temporary ? copy->file.temp_path : copy->file.path);
    writer_run(copy, is_temporary ? "PRAGMA journal_mode = MEMORY; BEGIN" : "BEGIN IMMEDIATE");
    return true;
}

void writer_publish(struct db_writer *writer)
{
    enforce_cap(writer);
    writer_run(writer, "COMMIT; PRAGMA journal_mode = WAL");
    disconnect(writer);
    if (!writer->error)
        writer_fail(writer, temp_file_publish(&writer->file));
    connect_to(writer, writer->file.path);
    /* Hold the write lock between moments too, so that another program seldom gets it. */
    writer_run(writer, "PRAGMA journal_size_limit = 1000000; BEGIN IMMEDIATE");
}

static void bind(sqlite3_stmt *statement, int parameter, struct sql_value value)
{
    if (value.type == SQL_INTEGER)
        sqlite3_bind_int64(statement, parameter, value.integer);
    else if (value.type == SQL_REAL)
        sqlite3_bind_double(statement, parameter, value.real);
    else if (value.type == SQL_TEXT)
        sqlite3_bind_text(statement, parameter, value.text, -1, SQLITE_STATIC);
    else
        sqlite3_bind_null(statement, parameter);
}

void writer_add_to(struct db_writer *writer, enum recording_table table, int64_t owner, int64_t seq,
                   const struct sql_value *row)
{
    if (!writer->error && !writer->inserts[table]) {
        char *const sql = schema_insert(table);
        check(writer, sqlite3_prepare_v2(writer->db, sql, -1, &writer->inserts[table], NULL));
        sqlite3_free(sql);
    }
    if (writer->error)
        return;

    sqlite3_stmt *const statement = writer->inserts[table];
    const int count = schema_tables[table].column_count;
    for (int i = 0; i < count; i++)
        bind(statement, i + 1, row[i]);
    sqlite3_bind_int64(statement, count + 1, seq);
    if (schema_tables[table].owner)
        sqlite3_bind_int64(statement, count + 2, owner);
    check(writer, sqlite3_step(statement));
    sqlite3_reset(statement);
}

int64_t writer_add(struct db_writer *writer, enum recording_table table,
                   const struct sql_value *row)
{
    writer_add_to(writer, table, 0, ++writer->last_ids[table], row);
    return writer->last_ids[table];
}

/*
 * Reserves disk space in the main file before a commit. Otherwise the commit might fit in the WAL
 * but not in the file, and the WAL could never be removed.
 */
static void preallocate(struct db_writer *writer)
{
    const int64_t more = writer_used_bytes(writer) - writer->reserved_bytes;
    if (more <= 0)
        return;
    const int error = posix_fallocate(writer->file.fd, writer->reserved_bytes, more);
    if (error)
        writer_fail(writer, xstrcopy(error == ENOSPC ? "the disk is full" : strerror(error)));
    writer->reserved_bytes += more;
}

/* Waits briefly for readers, unless they already pinned the WAL at the last attempt. */
static void truncate_wal(struct db_writer *writer)
{
    sqlite3_busy_timeout(writer->db, writer->is_wal_pinned ? 0 : PINNED_WAL_WAIT_MS);
    writer->is_wal_pinned = WRITER_NUMBER(writer, "PRAGMA wal_checkpoint(TRUNCATE)", 0) != 0;
    sqlite3_busy_timeout(writer->db, OTHER_WRITER_WAIT_MS);
}

void writer_commit(struct db_writer *writer)
{
    if (writer->file.is_temporary)
        return;
    enforce_cap(writer);
    preallocate(writer);
    writer_run(writer, "COMMIT");
    if (writer->cap_bytes)
        truncate_wal(writer);
    else
        writer_run(writer, "PRAGMA wal_checkpoint(PASSIVE)");
    writer_run(writer, "BEGIN IMMEDIATE");
}

bool writer_flush_if_needed(struct db_writer *writer)
{
    if (!writer->cap_bytes || writer->file.is_temporary || writer->error)
        return !writer->error;
    const int64_t step_bytes = writer->step_bytes;
    /* With nothing pending, a commit only tries again to truncate the WAL. */
    if (pending_bytes(writer->db) >= step_bytes ||
        database_file_bytes(writer->db, "-wal") >= step_bytes)
        writer_commit(writer);
    return !writer->error && database_file_bytes(writer->db, "-wal") < step_bytes;
}

/* Copies the database into an empty file, which gets no WAL. Returns SQLite's result. */
static int copy_database(sqlite3 *from, const char *path)
{
    sqlite3 *to = NULL;
    sqlite3_backup *const copy = database_open(path, &to) == SQLITE_OK
                                     ? sqlite3_backup_init(to, "main", from, "main")
                                     : NULL;
    int result = copy ? sqlite3_backup_step(copy, -1) : SQLITE_CANTOPEN;
    sqlite3_backup_finish(copy);
    if (result == SQLITE_DONE)
        result = sqlite3_exec(to, "PRAGMA schema_version; PRAGMA journal_mode = DELETE", NULL, NULL,
                              NULL);
    sqlite3_close(to);
    return result;
}

/* Readers keep the old file, which is unlinked. */
static void replace_by_copy(struct db_writer *writer)
{
    struct temp_file copy;
    char *cause = temp_file_create_copy(&copy, &writer->file);
    const int result = cause ? SQLITE_OK : copy_database(writer->db, copy.temp_path);
    if (result != SQLITE_OK)
        cause = xstrcopy(sqlite3_errstr(result));
    cause = cause ? cause : temp_file_publish(&copy);
    if (cause)
        writer_fail(writer,
                    xprintf("a reader has it open, and a copy cannot take its place (%s), so keep "
                            "%s-wal with it",
                            cause, writer->file.path));
    free(cause);
    temp_file_release(&copy);
}

/* SQLite removes the WAL only when nobody else has the file open. */
static void remove_wal(struct db_writer *writer)
{
    finalize_inserts(writer);
    sqlite3_exec(writer->db, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_busy_timeout(writer->db, 0);
    for (int wait = 0; wait < READER_WAITS; wait++) {
        /* With the journal in memory, leaving WAL mode needs no disk space. */
        const int result =
            sqlite3_exec(writer->db, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL);
        if (result != SQLITE_BUSY) {
            check(writer, result);
            return;
        }
        sqlite3_sleep(READER_WAIT_MS);
    }
    /* If a copy would exceed the cap, the WAL stays, which is harmless only if it is empty. */
    if (!writer->cap_bytes || 2 * committed_bytes(writer) <= writer->cap_bytes)
        replace_by_copy(writer);
    else if (database_file_bytes(writer->db, "-wal"))
        writer_fail(
            writer,
            xprintf(
                "a reader has it open, and a copy would pass --max-size, so keep %s-wal with it",
                writer->file.path));
}

char *writer_close(struct db_writer *writer)
{
    if (writer->file.is_temporary) {
        enforce_cap(writer);
        writer_run(writer, "COMMIT");
        disconnect(writer);
        if (!writer->error)
            writer_fail(writer, temp_file_publish(&writer->file));
    } else if (writer->db) {
        writer_commit(writer);
        remove_wal(writer);
        disconnect(writer);
    }
    temp_file_release(&writer->file);
    return writer->error;
}

void writer_discard(struct db_writer *writer)
{
    disconnect(writer);
    temp_file_release(&writer->file);
    free(writer->error);
}
