#include "store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "store/database.h"
#include "store/views.h"
#include "util/alloc.h"

enum { PAGE_BYTES = 2048, RIVAL_WRITER_WAIT_MS = 60000, READER_WAIT_MS = 20, READER_WAITS = 25 };

/* Takes over an allocated reason, or null. */
static bool note(struct writer *writer, char *problem)
{
    if (writer->problem)
        free(problem);
    else
        writer->problem = problem;
    return !writer->problem;
}

static bool check(struct writer *writer, int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE)
        note(writer, database_error(writer->db));
    return !writer->problem;
}

void writer_run(struct writer *writer, const char *sql)
{
    if (!writer->problem)
        check(writer, sqlite3_exec(writer->db, sql, NULL, NULL, NULL));
}

static void run_and_free(struct writer *writer, char *sql)
{
    writer_run(writer, sql);
    sqlite3_free(sql);
}

static void finalize_inserts(struct writer *writer)
{
    for (int table = 0; table < TABLES; table++) {
        sqlite3_finalize(writer->inserts[table]);
        writer->inserts[table] = NULL;
    }
}

static void disconnect(struct writer *writer)
{
    finalize_inserts(writer);
    sqlite3_close(writer->db);
    writer->db = NULL;
}

/* Rows are only appended, so a larger cache would be of little use. */
static void connect_to(struct writer *writer, const char *path)
{
    if (!writer->problem && check(writer, database_open(path, &writer->db)))
        sqlite3_busy_timeout(writer->db, RIVAL_WRITER_WAIT_MS);
    writer_run(writer, "PRAGMA synchronous = NORMAL; PRAGMA cache_size = 128");
}

void writer_open(struct writer *writer, const char *path, bool replace)
{
    *writer = (struct writer){0};
    note(writer, draft_start(&writer->draft, path, replace));
    connect_to(writer, writer->draft.hidden);
    run_and_free(writer,
                 sqlite3_mprintf("PRAGMA page_size = %d; PRAGMA journal_mode = MEMORY; BEGIN;"
                                 "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                 PAGE_BYTES, RECORDING_APPLICATION_ID, RECORDING_VERSION));
    for (enum recording_table table = 0; table < TABLES; table++)
        run_and_free(writer, schema_create(table));
    run_and_free(writer, views_create());
    /* A disk that is already full shows here, before a command is started. */
    writer_run(writer, "COMMIT; BEGIN");
}

void writer_publish(struct writer *writer)
{
    writer_run(writer, "COMMIT; PRAGMA journal_mode = WAL");
    disconnect(writer);
    if (!writer->problem)
        note(writer, draft_publish(&writer->draft));
    connect_to(writer, writer->draft.path);
    /* The write lock is held between moments too, so that another writer seldom gets it. */
    writer_run(writer, "PRAGMA journal_size_limit = 1000000; BEGIN IMMEDIATE");
}

static void bind(sqlite3_stmt *statement, int parameter, struct value value)
{
    if (value.type == VALUE_INTEGER)
        sqlite3_bind_int64(statement, parameter, value.integer);
    else if (value.type == VALUE_REAL)
        sqlite3_bind_double(statement, parameter, value.real);
    else if (value.type == VALUE_TEXT)
        sqlite3_bind_text(statement, parameter, value.text, -1, SQLITE_STATIC);
    else
        sqlite3_bind_null(statement, parameter);
}

void writer_add_to(struct writer *writer, enum recording_table table, int64_t owner, int64_t seq,
                   const struct value *row)
{
    if (!writer->problem && !writer->inserts[table]) {
        char *const sql = schema_insert(table);
        check(writer, sqlite3_prepare_v2(writer->db, sql, -1, &writer->inserts[table], NULL));
        sqlite3_free(sql);
    }
    if (writer->problem)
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

int64_t writer_add(struct writer *writer, enum recording_table table, const struct value *row)
{
    writer_add_to(writer, table, 0, ++writer->last_ids[table], row);
    return writer->last_ids[table];
}

/* A commit that fitted in the log but not in the file would keep the two from becoming one. */
static void reserve_room(struct writer *writer)
{
    sqlite3_int64 pages = 0;
    if (writer->problem || !check(writer, database_pragma(writer->db, "PRAGMA page_count", &pages)))
        return;
    const int64_t more = pages * PAGE_BYTES - writer->reserved_bytes;
    const int error =
        more > 0 ? posix_fallocate(writer->draft.fd, writer->reserved_bytes, more) : 0;
    if (error)
        note(writer, xstrcopy(error == ENOSPC ? "the disk is full" : strerror(error)));
    writer->reserved_bytes = pages * PAGE_BYTES;
}

void writer_commit(struct writer *writer)
{
    if (writer->draft.is_hidden)
        return;
    reserve_room(writer);
    writer_run(writer, "COMMIT; PRAGMA wal_checkpoint(PASSIVE); BEGIN IMMEDIATE");
}

static int copy_database(sqlite3 *from, const char *path)
{
    sqlite3 *to = NULL;
    int result = database_open(path, &to);
    sqlite3_backup *const copy =
        result == SQLITE_OK ? sqlite3_backup_init(to, "main", from, "main") : NULL;
    result = copy ? sqlite3_backup_step(copy, -1) : SQLITE_CANTOPEN;
    sqlite3_backup_finish(copy);
    if (result == SQLITE_DONE)
        result = sqlite3_exec(to, "PRAGMA schema_version; PRAGMA journal_mode = DELETE", NULL, NULL,
                              NULL);
    sqlite3_close(to);
    return result;
}

/* The readers go on with the file that they have open, which then has no name. */
static void replace_by_copy(struct writer *writer)
{
    struct draft successor;
    char *cause = draft_start_successor(&successor, &writer->draft);
    const int result = cause ? SQLITE_OK : copy_database(writer->db, successor.hidden);
    if (result != SQLITE_OK)
        cause = xstrcopy(sqlite3_errstr(result));
    cause = cause ? cause : draft_publish(&successor);
    if (cause)
        note(writer, xprintf("a reader has it open, and a copy cannot take its place (%s), so keep "
                             "%s-wal with it",
                             cause, writer->draft.path));
    free(cause);
    draft_release(&successor);
}

/* SQLite gives up the log only when nobody else has the file open. */
static void remove_log(struct writer *writer)
{
    finalize_inserts(writer);
    sqlite3_exec(writer->db, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_busy_timeout(writer->db, 0);
    for (int wait = 0; wait < READER_WAITS; wait++) {
        /* With its journal in memory, the last step needs no room on the disk. */
        const int result =
            sqlite3_exec(writer->db, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL);
        if (result != SQLITE_BUSY) {
            check(writer, result);
            return;
        }
        sqlite3_sleep(READER_WAIT_MS);
    }
    replace_by_copy(writer);
}

char *writer_close(struct writer *writer)
{
    if (writer->draft.is_hidden) {
        writer_run(writer, "COMMIT");
        disconnect(writer);
        if (!writer->problem)
            note(writer, draft_publish(&writer->draft));
    } else if (writer->db) {
        writer_commit(writer);
        remove_log(writer);
        disconnect(writer);
    }
    draft_release(&writer->draft);
    return writer->problem;
}

void writer_discard(struct writer *writer)
{
    disconnect(writer);
    draft_release(&writer->draft);
    free(writer->problem);
}
