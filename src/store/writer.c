#include "store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/views.h"
#include "util/units.h"

enum { RIVAL_WRITER_WAIT_MS = 60000, READER_WAIT_MS = 20, READER_WAITS = 25 };

enum { HELD_LOG_WAIT_MS = 300 };

void writer_fail(struct writer *writer, char *problem)
{
    if (writer->problem)
        free(problem);
    else
        writer->problem = problem;
}

static bool check(struct writer *writer, int result)
{
    writer->is_full |= result == SQLITE_FULL;
    if (result != SQLITE_OK && result != SQLITE_DONE)
        writer_fail(writer, database_error(writer->db));
    return !writer->problem;
}

void writer_run(struct writer *writer, const char *sql)
{
    if (!writer->problem)
        check(writer, sqlite3_exec(writer->db, sql, NULL, NULL, NULL));
}

numbers writer_ask(struct writer *writer, const char *sql, const int64_t *parameters, size_t count)
{
    numbers answer = {0};
    if (!writer->problem)
        check(writer, database_ask(writer->db, sql, parameters, count, &answer));
    return answer;
}

static int64_t pragma_value(struct writer *writer, const char *sql)
{
    return numbers_only(writer_ask(writer, sql, NULL, 0));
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

int64_t writer_used_bytes(struct writer *writer)
{
    return pragma_value(writer, "PRAGMA page_count") * PAGE_BYTES;
}

/* The size of the file and its side files, if we were to commit now. */
static int64_t committed_bytes(struct writer *writer)
{
    return footprint_bytes(writer->db, pragma_value(writer, "PRAGMA page_count"),
                           !writer->draft.is_hidden);
}

void writer_fail_for_cap(struct writer *writer, int64_t row_bytes)
{
    const struct word cap = format_bytes((uint64_t)writer->cap_bytes);
    const int64_t enough = MAX(footprint_cap_for(row_bytes), 2 * writer->cap_bytes);
    writer_fail(
        writer,
        writer->is_log_held
            ? xprintf("a program that reads it holds a transaction open, which leaves no room "
                      "under --max-size %s for the last counts",
                      cap.text)
            : xprintf("--max-size %s is too small for the counts; give at least %" PRId64 "M",
                      cap.text, enough / 1000000 + 1));
}

static void enforce_cap(struct writer *writer)
{
    if (writer->cap_bytes && !writer->problem && committed_bytes(writer) > writer->cap_bytes)
        writer_fail_for_cap(writer, committed_bytes(writer));
}

/* Until a commit has been checked against the cap, none of its pages may reach the log. */
static void configure_for_cap(struct writer *writer)
{
    if (writer->cap_bytes)
        writer_run(writer, "PRAGMA cache_spill = OFF; PRAGMA temp_store = MEMORY");
}

void writer_set_cap(struct writer *writer, int64_t cap_bytes)
{
    writer->cap_bytes = cap_bytes;
    writer_run(writer, "COMMIT");
    configure_for_cap(writer);
    writer_run(writer, "BEGIN");
}

/* Rows are mostly appended, so a larger cache would be of little use. */
static void connect_to(struct writer *writer, const char *path)
{
    if (!writer->problem && check(writer, database_open(path, &writer->db)))
        sqlite3_busy_timeout(writer->db, RIVAL_WRITER_WAIT_MS);
    writer_run(writer,
               "PRAGMA synchronous = NORMAL; PRAGMA cache_size = 128; PRAGMA secure_delete = OFF");
    configure_for_cap(writer);
}

static void create_tables(struct writer *writer)
{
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

struct writer writer_open(const char *path, bool replace)
{
    struct writer writer = {0};
    writer.problem = draft_start(&writer.draft, path, replace);
    create_tables(&writer);
    return writer;
}

int64_t writer_room_for_copy(const struct writer *writer)
{
    const int64_t on_disk = footprint_file_bytes(writer->db, "") +
                            footprint_file_bytes(writer->db, "-wal") +
                            footprint_file_bytes(writer->db, "-shm");
    return MIN(footprint_copy_bytes(writer->cap_bytes), writer->cap_bytes - on_disk);
}

void writer_limit(struct writer *writer, int64_t most_bytes)
{
    run_and_free(writer, sqlite3_mprintf("PRAGMA max_page_count = %lld",
                                         (long long)MAX(most_bytes / PAGE_BYTES, 1)));
}

struct writer writer_open_copy(const struct writer *original, int64_t most_bytes)
{
    struct writer copy = {0};
    struct statvfs disk;
    copy.problem = draft_start_successor(&copy.draft, &original->draft);
    /* SQLite reports a full disk as it does our own limit, so the disk is looked at first. */
    if (fstatvfs(copy.draft.fd, &disk) == 0 && disk.f_blocks &&
        disk.f_bavail * disk.f_frsize < (uint64_t)MAX(most_bytes, 0))
        writer_fail(&copy, xstrcopy("the disk is full"));
    create_tables(&copy);
    return copy;
}

bool writer_replace(struct writer *original, struct writer *copy)
{
    const bool is_hidden = original->draft.is_hidden;
    writer_run(copy, "COMMIT");
    if (!copy->problem)
        disconnect(original);
    if (!is_hidden)
        writer_run(copy, "PRAGMA journal_mode = WAL");
    disconnect(copy);
    if (!copy->problem)
        writer_fail(copy, draft_replace(&original->draft, &copy->draft));
    if (copy->problem) {
        writer_fail(original, xstrcopy(copy->problem));
        return false;
    }
    copy->cap_bytes = original->cap_bytes;
    connect_to(copy, is_hidden ? copy->draft.hidden : copy->draft.path);
    writer_run(copy, is_hidden ? "PRAGMA journal_mode = MEMORY; BEGIN" : "BEGIN IMMEDIATE");
    return true;
}

void writer_publish(struct writer *writer)
{
    enforce_cap(writer);
    writer_run(writer, "COMMIT; PRAGMA journal_mode = WAL");
    disconnect(writer);
    if (!writer->problem)
        writer_fail(writer, draft_publish(&writer->draft));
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
        writer_fail(writer, xstrcopy(error == ENOSPC ? "the disk is full" : strerror(error)));
    writer->reserved_bytes = pages * PAGE_BYTES;
}

/* Waits a little for readers, unless they were in the way the last time too. */
static void empty_log(struct writer *writer)
{
    sqlite3_busy_timeout(writer->db, writer->is_log_held ? 0 : HELD_LOG_WAIT_MS);
    writer->is_log_held = pragma_value(writer, "PRAGMA wal_checkpoint(TRUNCATE)") != 0;
    sqlite3_busy_timeout(writer->db, RIVAL_WRITER_WAIT_MS);
}

void writer_commit(struct writer *writer)
{
    if (writer->draft.is_hidden)
        return;
    enforce_cap(writer);
    reserve_room(writer);
    writer_run(writer, "COMMIT");
    if (writer->cap_bytes)
        empty_log(writer);
    else
        writer_run(writer, "PRAGMA wal_checkpoint(PASSIVE)");
    writer_run(writer, "BEGIN IMMEDIATE");
}

bool writer_keep_log_short(struct writer *writer)
{
    if (!writer->cap_bytes || writer->draft.is_hidden || writer->problem)
        return !writer->problem;
    const int64_t step_bytes = writer_step_bytes(writer);
    /* With nothing changed, a commit only tries again to empty the log. */
    if (footprint_changed_bytes(writer->db) >= step_bytes ||
        footprint_file_bytes(writer->db, "-wal") >= step_bytes)
        writer_commit(writer);
    return !writer->problem && footprint_file_bytes(writer->db, "-wal") < step_bytes;
}

/* The readers go on with the file that they have open, which then has no name. */
static void replace_by_copy(struct writer *writer)
{
    struct draft successor;
    char *cause = draft_start_successor(&successor, &writer->draft);
    const int result = cause ? SQLITE_OK : database_copy(writer->db, successor.hidden);
    if (result != SQLITE_OK)
        cause = xstrcopy(sqlite3_errstr(result));
    cause = cause ? cause : draft_publish(&successor);
    if (cause)
        writer_fail(writer,
                    xprintf("a reader has it open, and a copy cannot take its place (%s), so keep "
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
    /* If a copy would pass the cap, the empty log stays. */
    if (!writer->cap_bytes || 2 * committed_bytes(writer) <= writer->cap_bytes)
        replace_by_copy(writer);
    else if (footprint_file_bytes(writer->db, "-wal"))
        writer_fail(
            writer,
            xprintf(
                "a reader has it open, and a copy would pass --max-size, so keep %s-wal with it",
                writer->draft.path));
}

char *writer_close(struct writer *writer)
{
    if (writer->draft.is_hidden) {
        enforce_cap(writer);
        writer_run(writer, "COMMIT");
        disconnect(writer);
        if (!writer->problem)
            writer_fail(writer, draft_publish(&writer->draft));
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
