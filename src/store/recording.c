/* Opens a recording: what kind of file it is, and its processes, paths and moments. */
#include "store/recording.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/fields.h"
#include "util/text.h"

enum { BUSY_WAIT_MS = 5000, MOST_FIELD_BYTES = 1 << 20 };

void recording_fail(struct recording *recording, const char *damage)
{
    if (!recording->problem)
        recording->problem = xprintf("damaged recording: %s", damage);
}

static bool check(struct recording *recording, int result)
{
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE &&
        !recording->problem) {
        char *const cause = schema_error(recording->db);
        const bool is_damage =
            result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR;
        recording->problem = xprintf("%s%s", is_damage ? "damaged recording: " : "", cause);
        free(cause);
    }
    return !recording->problem;
}

/* Resets at the end, so that no lock is held against a recorder that is still writing. */
bool recording_next_row(struct recording *recording, enum recording_table table)
{
    const int result = recording->problem ? SQLITE_DONE : sqlite3_step(recording->selects[table]);
    if (check(recording, result) && result == SQLITE_ROW)
        return true;
    sqlite3_reset(recording->selects[table]);
    return false;
}

int64_t field_integer(sqlite3_stmt *row, int column, int64_t least, int64_t most)
{
    const int64_t value = sqlite3_column_int64(row, column);
    return CLAMP(value, least, most);
}

const char *field_text(sqlite3_stmt *row, int column)
{
    const char *const text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

const char *field_name(struct recording *recording, sqlite3_stmt *row, int column)
{
    return catalog_name(recording->catalog, field_text(row, column), SIZE_MAX);
}

char *field_copy(sqlite3_stmt *row, int column)
{
    return text_repair(field_text(row, column), SIZE_MAX);
}

const struct path *field_path(struct recording *recording, sqlite3_stmt *row, int column)
{
    const int64_t id = sqlite3_column_int64(row, column);
    const struct path **const path = MAP_FIND(const struct path *, &recording->paths, id);
    if (!path)
        recording_fail(recording, "a row names a path that is not there");
    return path ? *path : NULL;
}

static void read_paths(struct recording *recording)
{
    sqlite3_stmt *const row = recording->selects[TABLE_PATH];
    while (recording_next_row(recording, TABLE_PATH)) {
        const struct path_key key = {
            .parent = sqlite3_column_int64(row, 1) ? field_path(recording, row, 1) : NULL,
            .link = sqlite3_column_int64(row, 2) ? field_path(recording, row, 2) : NULL,
            .kind = (uint16_t)kind_named(field_text(row, 3)),
            .domain = field_name(recording, row, 4),
            .name = field_name(recording, row, 5),
            .clock = (uint32_t)field_integer(row, 6, 0, UINT32_MAX)};
        const struct path *const path =
            key.kind < KINDS ? catalog_path(recording->catalog, &key) : NULL;
        if (!path || MAX(path->depth, path->merged->depth) > LIMIT_PATH_DEPTH)
            recording_fail(recording, "a path makes no sense");
        const int64_t id = sqlite3_column_int64(row, 0);
        *MAP_GET(const struct path *, &recording->paths, id) = path;
    }
}

static void read_processes(struct recording *recording)
{
    sqlite3_stmt *const row = recording->selects[TABLE_PROCESS];
    while (recording_next_row(recording, TABLE_PROCESS)) {
        const int64_t id = sqlite3_column_int64(row, 0);
        const uint64_t uid = strtoull(field_text(row, 1), NULL, 16);
        struct identity *const identity = MAP_GET(struct identity, &recording->processes, id);
        identity_free(identity);
        *identity =
            (struct identity){.id = uid ? uid : 1,
                              .pid = sqlite3_column_int(row, 2),
                              .ppid = sqlite3_column_int(row, 3),
                              .host = field_copy(row, 4),
                              .name = field_copy(row, 5),
                              .label = field_copy(row, 6),
                              .argv = argv_decode(field_text(row, 7)),
                              .begin_ns = field_integer(row, 8, 0, TIME_MAX),
                              .start_wall_ns = field_integer(row, 9, 0, TIME_MAX),
                              .domains = field_copy(row, 10),
                              .bad_settings = field_copy(row, 11),
                              .folded_count = (uint64_t)field_integer(row, 12, 0, INT32_MAX)};
    }
}

static void read_moments(struct recording *recording)
{
    sqlite3_stmt *const row = recording->selects[TABLE_MOMENT];
    while (recording_next_row(recording, TABLE_MOMENT)) {
        const int64_t time_ns = field_integer(row, 1, 1, TIME_MAX);
        if (recording->moments.count && time_ns <= vec_last(&recording->moments)->time_ns)
            recording_fail(recording, "its moments are out of order");
        vec_push(&recording->moments,
                 (struct recorded_moment){sqlite3_column_int64(row, 0), time_ns});
        if (sqlite3_column_int(row, 2))
            recording->baseline_ns = time_ns;
    }
    if (!recording->moments.count && !recording->problem)
        recording->problem =
            xstrcopy("the recording is empty: it was stopped before its first interval");
}

static int read_pragma(struct recording *recording, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    const bool found =
        check(recording, sqlite3_prepare_v2(recording->db, sql, -1, &statement, NULL)) &&
        check(recording, sqlite3_step(statement));
    const int value = found ? sqlite3_column_int(statement, 0) : 0;
    sqlite3_finalize(statement);
    return value;
}

/*
 * SQLite calls a short file malformed, and reads a short last page as if it ended in zeros. This
 * goes through its own descriptor, since closing another would drop its lock.
 */
static void check_length(struct recording *recording)
{
    enum { HEADER_BYTES = 100, PAGE_SIZE_AT = 16, PAGE_COUNT_AT = 28 };
    sqlite3_file *file = NULL;
    sqlite3_int64 size;
    uint8_t header[HEADER_BYTES];
    sqlite3_file_control(recording->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (!file || !file->pMethods || file->pMethods->xFileSize(file, &size) != SQLITE_OK)
        return;

    if (file->pMethods->xRead(file, header, sizeof header, 0) == SQLITE_OK) {
        uint16_t page_size;
        uint32_t page_count;
        memcpy(&page_size, header + PAGE_SIZE_AT, sizeof page_size);
        memcpy(&page_count, header + PAGE_COUNT_AT, sizeof page_count);
        if (size >= (int64_t)be16toh(page_size) * be32toh(page_count))
            return;
    }
    free(recording->problem);
    recording->problem = xprintf("damaged recording: it is cut short at %lld bytes; copy it again, "
                                 "once its recorder has stopped",
                                 size);
}

static void check_version(struct recording *recording)
{
    const int application = read_pragma(recording, "PRAGMA application_id");
    const int version = read_pragma(recording, "PRAGMA user_version");
    if (recording->problem)
        return;
    if (application != RECORDING_APPLICATION_ID)
        recording->problem = xstrcopy("a SQLite database, but not an itt-top recording");
    else if (version > RECORDING_VERSION)
        recording->problem =
            xprintf("recording format %d is newer than this itt-top, which reads up "
                    "to format %d; upgrade itt-top",
                    version, RECORDING_VERSION);
    else if (version < 1)
        recording_fail(recording, "it has no format version");
}

static void prepare(struct recording *recording, enum recording_table table)
{
    const char *const rows = table > TABLE_SAMPLE    ? "WHERE sample = ?1 ORDER BY seq"
                             : table == TABLE_SAMPLE ? "WHERE id > ?1 ORDER BY id"
                             : table == TABLE_SPAN   ? "WHERE id BETWEEN ?1 AND ?2 ORDER BY id"
                                                     : "ORDER BY id";
    char *const sql = xprintf("SELECT * FROM %s %s", schema_tables[table].name, rows);
    if (check(recording,
              sqlite3_prepare_v2(recording->db, sql, -1, &recording->selects[table], NULL)) &&
        sqlite3_column_count(recording->selects[table]) < schema_tables[table].column_count)
        recording_fail(recording, "a table lacks a column");
    free(sql);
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

void recording_open(struct recording *recording, struct catalog *catalog, const char *path)
{
    *recording = (struct recording){.path = xstrcopy(path), .catalog = catalog};
    if (!recording_has_magic(path)) {
        recording->problem = why_not_a_database(path);
        return;
    }
    if (!check(recording, schema_open(path, &recording->db)))
        return;

    /* A view in the place of a table could run for ever. */
    sqlite3_db_config(recording->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(recording->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_limit(recording->db, SQLITE_LIMIT_LENGTH, MOST_FIELD_BYTES);
    sqlite3_busy_timeout(recording->db, BUSY_WAIT_MS);

    /* One transaction, so that a recorder cannot be halfway through a commit. */
    check(recording, sqlite3_exec(recording->db, "BEGIN", NULL, NULL, NULL));
    check_version(recording);
    check_length(recording);
    for (enum recording_table table = 0; table < TABLES && !recording->problem; table++)
        prepare(recording, table);
    read_moments(recording);
    read_processes(recording);
    read_paths(recording);
    sqlite3_exec(recording->db, "ROLLBACK", NULL, NULL, NULL);
}

void recording_close(struct recording *recording)
{
    for (int table = 0; table < TABLES; table++)
        sqlite3_finalize(recording->selects[table]);
    sqlite3_close(recording->db);
    MAP_EACH (struct identity, identity, &recording->processes)
        identity_free(identity);
    map_free(&recording->processes);
    map_free(&recording->paths);
    vec_free(&recording->moments);
    free(recording->path);
    free(recording->problem);
}
