#include "store/read/db_input.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/read/readonly.h"

enum { MAX_VALUE_BYTES = 1 << 20 };

void input_fail(struct db_input *input, const char *damage)
{
    if (!input->error)
        input->error = xprintf("damaged recording: %s", damage);
}

static bool check(struct db_input *input, int result)
{
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE && !input->error) {
        char *const cause = database_error(input->db);
        const bool is_damage =
            result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR;
        input->error = xprintf("%s%s", is_damage ? "damaged recording: " : "", cause);
        free(cause);
    }
    return !input->error;
}

static void prepare(struct db_input *input, enum recording_table table)
{
    static const char absent[] = "no such column: ";
    char *const sql = schema_select(table, input->version);
    const int result =
        sql ? sqlite3_prepare_v2(input->db, sql, -1, &input->selects[table], NULL) : SQLITE_OK;
    const char *const message = sqlite3_errmsg(input->db);
    if (result == SQLITE_ERROR && strncmp(message, absent, strlen(absent)) == 0)
        input->error = xprintf("damaged recording: the table %s lacks a column, %s",
                               schema_tables[table].name, message + strlen(absent));
    check(input, result);
    sqlite3_free(sql);
}

numbers input_query(struct db_input *input, const char *sql, const int64_t *parameters,
                    size_t count)
{
    numbers answer = {0};
    if (!input->error)
        check(input, database_query(input->db, sql, parameters, count, &answer));
    return answer;
}

void input_select(struct db_input *input, enum recording_table table, int64_t first, int64_t last)
{
    if (!input->selects[table] && !input->error)
        prepare(input, table);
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

bool input_next(struct db_input *input, enum recording_table table, struct sql_value *row)
{
    sqlite3_stmt *const select = input->selects[table];
    const int result = input->error || !select ? SQLITE_DONE : sqlite3_step(select);
    if (!check(input, result) || result != SQLITE_ROW)
        return false;
    for (int i = 0; i < schema_tables[table].column_count; i++)
        row[i] = value_of(sqlite3_column_value(select, i));
    return true;
}

int64_t input_id(const struct db_input *input, enum recording_table table)
{
    return sqlite3_column_int64(input->selects[table], schema_tables[table].column_count);
}

void input_begin(struct db_input *input)
{
    if (!input->error && !input->is_shared)
        check(input, sqlite3_exec(input->db, "BEGIN", NULL, NULL, NULL));
}

void input_end(struct db_input *input)
{
    for (int table = 0; table < TABLES; table++)
        sqlite3_reset(input->selects[table]);
    if (input->db && !input->is_shared && !sqlite3_get_autocommit(input->db))
        sqlite3_exec(input->db, "ROLLBACK", NULL, NULL, NULL);
}

/*
 * Detects a truncated file, which SQLite would call malformed, or pad with zeros. This reads
 * through SQLite's descriptor, since closing one of our own would drop SQLite's locks.
 */
static void check_length(struct db_input *input)
{
    enum { HEADER_BYTES = 100, PAGE_SIZE_AT = 16, PAGE_COUNT_AT = 28 };
    sqlite3_file *file = NULL;
    sqlite3_int64 size;
    uint8_t header[HEADER_BYTES];
    sqlite3_file_control(input->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (!file || !file->pMethods)
        return;

    /* Read the header before the size, since a recorder extends the file before the header. */
    const bool has_header = file->pMethods->xRead(file, header, sizeof header, 0) == SQLITE_OK;
    if (file->pMethods->xFileSize(file, &size) != SQLITE_OK)
        return;
    if (has_header) {
        uint16_t page_size;
        uint32_t page_count;
        memcpy(&page_size, header + PAGE_SIZE_AT, sizeof page_size);
        memcpy(&page_count, header + PAGE_COUNT_AT, sizeof page_count);
        if (size >= (int64_t)be16toh(page_size) * be32toh(page_count))
            return;
    }
    free(input->error);
    input->error = xprintf("damaged recording: it is cut short at %lld bytes; copy it again, "
                           "once its recorder has stopped",
                           size);
}

static void check_version(struct db_input *input)
{
    const int64_t application = INPUT_NUMBER(input, "PRAGMA application_id", 0);
    const int64_t version = INPUT_NUMBER(input, "PRAGMA user_version", 0);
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

static bool starts_with(const char *path, const char *magic, size_t size)
{
    char start[32];
    struct stat status;
    const int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    const bool matches =
        read(fd, start, sizeof start) >= (ssize_t)size && memcmp(start, magic, size) == 0;
    close(fd);
    return matches;
}

bool recording_has_magic(const char *path)
{
    static const char magic[] = "SQLite format 3";
    return starts_with(path, magic, sizeof magic);
}

static char *why_not_a_database(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return xstrcopy(strerror(errno));
    if (S_ISDIR(status.st_mode))
        return xstrcopy("a directory, not a recording; name the files in it");
    if (!S_ISREG(status.st_mode))
        return xstrcopy("a pipe or a device; a recording must be a regular file");
    if (starts_with(path, "\x1f\x8b", 2))
        return xstrcopy("a compressed file; unpack it with gunzip first");
    if (starts_with(path, "{", 1))
        return xstrcopy("JSON, not a recording; only 'itt-top diff' reads JSON reports");
    return xstrcopy(status.st_size ? "not an itt-top recording" : "an empty file, not a recording");
}

void input_open(struct db_input *input, const char *path)
{
    *input = (struct db_input){0};
    if (!recording_has_magic(path)) {
        input->error = why_not_a_database(path);
        return;
    }
    input->is_growing = database_is_being_recorded(path);
    if ((input->error = readonly_open(path, input->is_growing, &input->db)))
        return;

    /* A view in the place of a table could run for ever. */
    sqlite3_db_config(input->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(input->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_limit(input->db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);

    input_begin(input);
    check_version(input);
    check_length(input);
    for (enum recording_table table = 0; table < TABLES && !input->error; table++)
        prepare(input, table);
}

void input_open_shared(struct db_input *input, sqlite3 *db)
{
    *input = (struct db_input){db, RECORDING_VERSION, .is_growing = true, .is_shared = true};
}

void input_close(struct db_input *input)
{
    for (int table = 0; table < TABLES; table++)
        sqlite3_finalize(input->selects[table]);
    free(input->error);
    if (!input->is_shared)
        sqlite3_close(input->db);
}
