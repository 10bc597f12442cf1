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
    COMMITS_IN_WAL = 6,
    EMPTY_TABLES_BYTES = 100000,
};

int64_t writer_used_bytes(struct db_writer *writer)
{
    return database_number(&writer->db, "PRAGMA page_count", 0) * PAGE_BYTES;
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
static int64_t bytes_after_commit(struct db_writer *writer)
{
    const int64_t used_bytes = writer_used_bytes(writer);
    int64_t wal_bytes = 0;
    if (!writer->file.is_temporary)
        wal_bytes = database_file_bytes(&writer->db, "-wal") + pending_bytes(writer->db.handle);
    return used_bytes + wal_bytes + (1 + wal_bytes / SHM_COVERS_BYTES) * SHM_BLOCK_BYTES;
}

void writer_fail_for_cap(struct db_writer *writer, int64_t row_bytes)
{
    const struct short_text cap = format_bytes((uint64_t)writer->cap_bytes);
    const int64_t enough =
        MAX(SHM_BLOCK_BYTES + 3 * (EMPTY_TABLES_BYTES + row_bytes), 2 * writer->cap_bytes);
    database_fail(
        &writer->db,
        writer->is_wal_pinned
            ? xprintf("a program that reads it holds a transaction open, which leaves no room "
                      "under --max-size %s for the last counts",
                      cap.text)
            : xprintf("--max-size %s is too small for the counts; give at least %" PRId64 "M",
                      cap.text, enough / 1000000 + 1));
}

static void enforce_cap(struct db_writer *writer)
{
    if (writer->cap_bytes && !writer->db.error && bytes_after_commit(writer) > writer->cap_bytes)
        writer_fail_for_cap(writer, bytes_after_commit(writer));
}

/* No page may reach the WAL before its commit has been checked against the cap. */
static void configure_for_cap(struct db_writer *writer)
{
    if (writer->cap_bytes)
        database_run(&writer->db, "PRAGMA cache_spill = OFF; PRAGMA temp_store = MEMORY");
}

static void divide_cap(struct db_writer *writer, int64_t cap_bytes)
{
    writer->cap_bytes = cap_bytes;
    writer->copy_bytes = MAX((cap_bytes - SHM_BLOCK_BYTES) / 3, MIN_WAL_BYTES);
    writer->table_bytes = cap_bytes - SHM_BLOCK_BYTES - writer->copy_bytes;
    writer->commit_bytes = MIN(writer->copy_bytes, MAX_WAL_BYTES) / COMMITS_IN_WAL;
}

void writer_set_cap(struct db_writer *writer, int64_t cap_bytes)
{
    divide_cap(writer, cap_bytes);
    database_run(&writer->db, "COMMIT");
    configure_for_cap(writer);
    database_run(&writer->db, "BEGIN");
}

/* Rows are mostly appended, so a larger cache would be of little use. */
static void connect_to(struct db_writer *writer, const char *path)
{
    if (!writer->db.error && database_check(&writer->db, database_open(path, &writer->db.handle)))
        sqlite3_busy_timeout(writer->db.handle, OTHER_WRITER_WAIT_MS);
    database_run(
        &writer->db,
        "PRAGMA synchronous = NORMAL; PRAGMA cache_size = 128; PRAGMA secure_delete = OFF");
    configure_for_cap(writer);
}

/* Takes ownership of `error`, which is null unless the file could not be created. */
static struct db_writer create_tables(struct temp_file file, char *error)
{
    struct db_writer writer = {
        file, {.version = RECORDING_VERSION, .is_being_recorded = true}, .commit_bytes = INT64_MAX};
    char *const schema = schema_create();
    database_fail(&writer.db, error);
    connect_to(&writer, file.temp_path);
    database_run(&writer.db, format_short("PRAGMA page_size = %d", PAGE_BYTES).text);
    database_run(&writer.db, "PRAGMA journal_mode = MEMORY; BEGIN");
    database_run(&writer.db, schema);
    /* A disk that is already full shows here, before a command is started. */
    database_run(&writer.db, "COMMIT; BEGIN");
    free(schema);
    return writer;
}

struct db_writer writer_open(const char *path, bool replace)
{
    struct temp_file file;
    char *const error = temp_file_create(&file, path, replace);
    return create_tables(file, error);
}

int64_t writer_max_copy_bytes(const struct db_writer *writer)
{
    const int64_t on_disk = database_file_bytes(&writer->db, "") +
                            database_file_bytes(&writer->db, "-wal") +
                            database_file_bytes(&writer->db, "-shm");
    return MIN(writer->copy_bytes, writer->cap_bytes - on_disk);
}

void writer_limit_size(struct db_writer *writer, int64_t max_bytes)
{
    const int64_t pages = MAX(max_bytes / PAGE_BYTES, 1);
    database_run(&writer->db, format_short("PRAGMA max_page_count = %" PRId64, pages).text);
}

struct db_writer writer_open_copy(const struct db_writer *original, int64_t max_bytes)
{
    struct temp_file file;
    struct statvfs disk;
    char *error = temp_file_create_copy(&file, &original->file);
    /* Check the disk first: SQLite has one error for a full disk and for writer_limit_size. */
    if (!error && fstatvfs(file.fd, &disk) == 0 && disk.f_blocks &&
        disk.f_bavail * disk.f_frsize < (uint64_t)MAX(max_bytes, 0))
        error = xstrcopy("the disk is full");
    return create_tables(file, error);
}

bool writer_replace(struct db_writer *original, struct db_writer *copy)
{
    const bool is_temporary = original->file.is_temporary;
    database_run(&copy->db, "COMMIT");
    if (!copy->db.error)
        database_close(&original->db);
    if (!is_temporary)
        database_run(&copy->db, "PRAGMA journal_mode = WAL");
    database_close(&copy->db);
    if (!copy->db.error)
        database_fail(&copy->db, temp_file_replace(&original->file, &copy->file));
    if (copy->db.error) {
        database_fail(&original->db, xstrcopy(copy->db.error));
        return false;
    }
    divide_cap(copy, original->cap_bytes);
    connect_to(copy, is_temporary ? copy->file.temp_path : copy->file.path);
    database_run(&copy->db,
                 is_temporary ? "PRAGMA journal_mode = MEMORY; BEGIN" : "BEGIN IMMEDIATE");
    return true;
}

static void commit_and_rename(struct db_writer *writer, const char *commit_sql)
{
    enforce_cap(writer);
    database_run(&writer->db, commit_sql);
    database_close(&writer->db);
    if (!writer->db.error)
        database_fail(&writer->db, temp_file_publish(&writer->file));
}

void writer_publish(struct db_writer *writer)
{
    commit_and_rename(writer, "COMMIT; PRAGMA journal_mode = WAL");
    connect_to(writer, writer->file.path);
    /* Hold the write lock between moments too, so that another program seldom gets it. */
    database_run(&writer->db, "PRAGMA journal_size_limit = 1000000; BEGIN IMMEDIATE");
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
    if (!writer->db.error && !writer->db.inserts[table]) {
        char *const sql = schema_insert(table);
        database_check(&writer->db, sqlite3_prepare_v2(writer->db.handle, sql, -1,
                                                       &writer->db.inserts[table], NULL));
        free(sql);
    }
    if (writer->db.error)
        return;

    sqlite3_stmt *const statement = writer->db.inserts[table];
    int parameter = 1;
    if (schema_tables[table].owner)
        sqlite3_bind_int64(statement, parameter++, owner);
    sqlite3_bind_int64(statement, parameter++, seq);
    for (int i = 0; i < schema_tables[table].column_count; i++)
        bind(statement, parameter++, row[i]);
    database_check(&writer->db, sqlite3_step(statement));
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
        database_fail(&writer->db,
                      xstrcopy(error == ENOSPC ? "the disk is full" : strerror(error)));
    writer->reserved_bytes += more;
}

/* Waits briefly for readers, unless they already pinned the WAL at the last attempt. */
static void truncate_wal(struct db_writer *writer)
{
    sqlite3_busy_timeout(writer->db.handle, writer->is_wal_pinned ? 0 : PINNED_WAL_WAIT_MS);
    writer->is_wal_pinned = database_number(&writer->db, "PRAGMA wal_checkpoint(TRUNCATE)", 0) != 0;
    sqlite3_busy_timeout(writer->db.handle, OTHER_WRITER_WAIT_MS);
}

void writer_commit(struct db_writer *writer)
{
    if (writer->file.is_temporary)
        return;
    enforce_cap(writer);
    preallocate(writer);
    database_run(&writer->db, "COMMIT");
    if (writer->cap_bytes)
        truncate_wal(writer);
    else
        database_run(&writer->db, "PRAGMA wal_checkpoint(PASSIVE)");
    database_run(&writer->db, "BEGIN IMMEDIATE");
}

bool writer_flush_if_needed(struct db_writer *writer)
{
    if (!writer->cap_bytes || writer->file.is_temporary || writer->db.error)
        return !writer->db.error;
    const int64_t commit_bytes = writer->commit_bytes;
    /* With nothing pending, a commit only tries again to truncate the WAL. */
    if (pending_bytes(writer->db.handle) >= commit_bytes ||
        database_file_bytes(&writer->db, "-wal") >= commit_bytes)
        writer_commit(writer);
    return !writer->db.error && database_file_bytes(&writer->db, "-wal") < commit_bytes;
}

/* Renames a copy without a WAL over the file, which its readers keep. Returns null, or an error. */
static char *replace_by_copy(struct db_writer *writer)
{
    struct temp_file copy;
    char *error = temp_file_create_copy(&copy, &writer->file);
    const char *const prefix = writer->file.path[0] == '/' ? "" : "./"; /* as in database_open */
    char *const sql = sqlite3_mprintf("VACUUM INTO '%s%q'", prefix, copy.temp_path);
    if (!error && sqlite3_exec(writer->db.handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        error = xstrcopy(sqlite3_errmsg(writer->db.handle));
    /* Not every version of SQLite syncs the copy. */
    if (!error && fsync(copy.fd) != 0)
        error = xstrcopy(strerror(errno));
    error = error ? error : temp_file_publish(&copy);
    sqlite3_free(sql);
    temp_file_release(&copy);
    return error;
}

/* SQLite removes the WAL only when nobody else has the file open. */
static void remove_wal(struct db_writer *writer)
{
    sqlite3_exec(writer->db.handle, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_busy_timeout(writer->db.handle, 0);
    for (int wait = 0; wait < READER_WAITS; wait++) {
        /* With the journal in memory, leaving WAL mode needs no disk space. */
        const int result =
            sqlite3_exec(writer->db.handle, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL);
        if (result != SQLITE_BUSY) {
            database_check(&writer->db, result);
            return;
        }
        sqlite3_sleep(READER_WAIT_MS);
    }
    /* If a copy would exceed the cap, the WAL stays, which is harmless only if it is empty. */
    char *cause = NULL;
    if (!writer->cap_bytes || 2 * bytes_after_commit(writer) <= writer->cap_bytes)
        cause = replace_by_copy(writer);
    else if (database_file_bytes(&writer->db, "-wal"))
        cause = xstrcopy("it would pass --max-size");
    if (cause)
        database_fail(&writer->db, xprintf("a reader has it open, and a copy cannot take its "
                                           "place (%s), so keep %s-wal with it",
                                           cause, writer->file.path));
    free(cause);
}

char *writer_close(struct db_writer *writer)
{
    if (writer->file.is_temporary) {
        commit_and_rename(writer, "COMMIT");
    } else if (writer->db.handle) {
        writer_commit(writer);
        remove_wal(writer);
        database_close(&writer->db);
    }
    temp_file_release(&writer->file);
    return writer->db.error;
}
