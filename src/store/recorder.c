#include "store/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/fields.h"
#include "store/schema.h"
#include "util/map.h"

enum { BUSY_WAIT_MS = 100, LAST_BUSY_WAIT_MS = 10000 };

struct recorder {
    sqlite3 *db;
    sqlite3_stmt *inserts[TABLES];
    char *problem;
    int64_t moment, update, last_process, last_path, last_span;
    struct map processes, paths; /* their row ids */
};

static void check(struct recorder *recorder, int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE && !recorder->problem)
        recorder->problem = schema_error(recorder->db);
}

static void run(struct recorder *recorder, const char *sql)
{
    if (!recorder->problem)
        check(recorder, sqlite3_exec(recorder->db, sql, NULL, NULL, NULL));
}

struct value {
    int type; /* zero for null */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

#define INTEGER(number)                              \
    {                                                \
        SQLITE_INTEGER, .integer = (int64_t)(number) \
    }
#define UNLESS(is_null, number)                                      \
    {                                                                \
        (is_null) ? 0 : SQLITE_INTEGER, .integer = (int64_t)(number) \
    }
#define TEXT(string)                  \
    {                                 \
        SQLITE_TEXT, .text = (string) \
    }
#define INSERT(recorder, table, ...)                             \
    insert(recorder, table, (const struct value[]){__VA_ARGS__}, \
           (int)LENGTH(((const struct value[]){__VA_ARGS__})))
#define OF_SAMPLE(seq) INTEGER(recorder->update), INTEGER(seq)

static void insert(struct recorder *recorder, enum recording_table table,
                   const struct value *values, int count)
{
    if (sqlite3_get_autocommit(recorder->db))
        run(recorder, "BEGIN");
    if (recorder->problem)
        return;

    sqlite3_stmt *const statement = recorder->inserts[table];
    for (int i = 0; i < count; i++) {
        if (values[i].type == SQLITE_INTEGER)
            sqlite3_bind_int64(statement, i + 1, values[i].integer);
        else if (values[i].type == SQLITE_FLOAT)
            sqlite3_bind_double(statement, i + 1, values[i].real);
        else
            sqlite3_bind_text(statement, i + 1, values[i].type ? values[i].text : NULL, -1,
                              SQLITE_STATIC);
    }
    check(recorder, sqlite3_step(statement));
    sqlite3_reset(statement);
}

static int64_t path_row(struct recorder *recorder, const struct path *path)
{
    if (!path)
        return 0;
    int64_t *const id = MAP_GET(int64_t, &recorder->paths, path);
    if (!*id) {
        const struct path_key *const key = &path->key;
        const int64_t parent = path_row(recorder, key->parent),
                      link = path_row(recorder, key->link);
        *id = ++recorder->last_path;
        INSERT(recorder, TABLE_PATH, INTEGER(*id), UNLESS(!parent, parent), UNLESS(!link, link),
               TEXT(kind_name(key->kind)), TEXT(key->domain), TEXT(key->name),
               UNLESS(!key->clock, key->clock));
    }
    return *id;
}

static int64_t process_row(struct recorder *recorder, const struct update *update)
{
    const struct identity *const process = update->identity;
    int64_t *const known = MAP_GET(int64_t, &recorder->processes, process->id);
    if (!*known) {
        char *const argv = argv_encode(&process->argv);
        const struct word uid = format_word("%016" PRIx64, process->id);
        *known = ++recorder->last_process;
        INSERT(recorder, TABLE_PROCESS, INTEGER(*known), TEXT(uid.text), INTEGER(process->pid),
               INTEGER(process->ppid), TEXT(process->host), TEXT(process->name),
               TEXT(process->label), TEXT(argv), INTEGER(process->begin_ns),
               INTEGER(process->start_wall_ns), TEXT(process->domains), TEXT(process->bad_settings),
               INTEGER(process->folded_count));
        free(argv);
    }
    const int64_t id = *known;
    if (update->snapshot.state != PROCESS_ALIVE)
        map_remove(&recorder->processes, known);
    return id;
}

static void write_snapshot(struct recorder *recorder, const struct snapshot *snapshot)
{
    VEC_EACH (thread, &snapshot->threads) {
        const char state[] = {thread->kernel_state, '\0'};
        INSERT(recorder, TABLE_THREAD, OF_SAMPLE(thread - snapshot->threads.items),
               INTEGER(thread->id), INTEGER(thread->tid), TEXT(thread->name),
               INTEGER(thread->begin_ns), UNLESS(!thread->end_ns, thread->end_ns),
               UNLESS(thread->cpu_ns < 0, thread->cpu_ns), TEXT(state[0] ? state : NULL));
    }
    VEC_EACH (task, &snapshot->open)
        INSERT(recorder, TABLE_OPEN_TASK, OF_SAMPLE(task - snapshot->open.items),
               INTEGER(task->thread), INTEGER(path_row(recorder, task->path)),
               UNLESS(!task->begin_ns, task->begin_ns), INTEGER(task->age_ns), INTEGER(task->count),
               INTEGER(task->stopped));
    VEC_EACH (counter, &snapshot->counters)
        INSERT(recorder, TABLE_COUNTER, OF_SAMPLE(counter - snapshot->counters.items),
               TEXT(counter->domain), TEXT(counter->name), TEXT(number_type_names[counter->type]),
               {counter->type == NUMBER_REAL ? SQLITE_FLOAT : SQLITE_INTEGER,
                .integer = (int64_t)counter->bits});
    for (enum warning code = 0; code < WARNINGS; code++)
        if (snapshot->warnings[code])
            INSERT(recorder, TABLE_WARNING, OF_SAMPLE(code), TEXT(warning_code(code)),
                   INTEGER(snapshot->warnings[code]));
}

static void write_changes(struct recorder *recorder, const struct update *update)
{
    VEC_EACH (change, &update->changes) {
        const struct stats stats = change_stats(update, change);
        char *const buckets = histogram_encode(&stats.histogram);
        char *const warnings = warnings_encode(change->warnings);
        INSERT(recorder, TABLE_CHANGE, OF_SAMPLE(change - update->changes.items),
               INTEGER(change->thread), INTEGER(path_row(recorder, change->path)),
               INTEGER(change->totals.count), INTEGER(change->totals.sum_ns),
               UNLESS(change->min_ns == NO_MIN, change->min_ns), INTEGER(change->max_ns),
               TEXT(buckets), TEXT(warnings), TEXT(change->metadata),
               UNLESS(!change->metadata, change->metadata_ns));
        free(buckets);
        free(warnings);
    }
}

static void write_spans(struct recorder *recorder, const struct update *update)
{
    VEC_EACH (each, &update->batches) {
        const struct gap lost = each->lost;
        INSERT(recorder, TABLE_RUN, OF_SAMPLE(each - update->batches.items), INTEGER(each->thread),
               INTEGER(each->tier), INTEGER(recorder->last_span + 1), INTEGER(each->span_count),
               INTEGER(lost.count), UNLESS(!lost.count, lost.begin_ns),
               UNLESS(!lost.count, lost.end_ns));
        for (size_t i = each->first_span; i < each->first_span + each->span_count; i++) {
            const struct span *const span = &update->spans.items[i];
            INSERT(recorder, TABLE_SPAN, INTEGER(++recorder->last_span),
                   INTEGER(path_row(recorder, span->path)),
                   INTEGER(span->begin_ns - update->snapshot.until_ns),
                   INTEGER(span->end_ns - span->begin_ns),
                   UNLESS(span->origin == each->thread, span->origin), INTEGER(span->unnested),
                   TEXT(span->metadata));
        }
    }
}

static void take_update(void *context, const struct update *update)
{
    struct recorder *const recorder = context;
    const struct snapshot *const snapshot = &update->snapshot;
    const int64_t process = process_row(recorder, update);

    recorder->update++;
    INSERT(recorder, TABLE_SAMPLE, INTEGER(recorder->update), INTEGER(recorder->moment + 1),
           INTEGER(process), INTEGER(snapshot->until_ns), TEXT(process_state_name(snapshot->state)),
           TEXT(collection_name(snapshot->collection)), INTEGER(snapshot->end_estimated),
           INTEGER(snapshot->dropped));
    write_snapshot(recorder, snapshot);
    write_changes(recorder, update);
    write_spans(recorder, update);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct recorder *const recorder = context;
    recorder->moment++;
    INSERT(recorder, TABLE_MOMENT, INTEGER(recorder->moment), INTEGER(time_ns), INTEGER(false));

    /* While someone queries the file, the transaction simply goes on into the next moment. */
    const int result =
        recorder->problem ? SQLITE_OK : sqlite3_exec(recorder->db, "COMMIT", NULL, NULL, NULL);
    if (result != SQLITE_BUSY)
        check(recorder, result);
}

struct sink recorder_sink(struct recorder *recorder)
{
    return (struct sink){take_update, take_moment, .context = recorder};
}

void recorder_set_baseline(struct recorder *recorder)
{
    run(recorder, "UPDATE moment SET baseline = 1 WHERE id = (SELECT max(id) FROM moment)");
}

static void create_table(struct recorder *recorder, enum recording_table table)
{
    static const char marks[] = "?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?";
    const struct table_schema *const schema = &schema_tables[table];
    char *const create = xprintf("CREATE TABLE %s %s", schema->name, schema->definition);
    char *const add =
        xprintf("INSERT INTO %s VALUES (%.*s)", schema->name, 2 * schema->column_count - 1, marks);
    run(recorder, create);
    check(recorder, sqlite3_prepare_v2(recorder->db, add, -1, &recorder->inserts[table], NULL));
    free(create);
    free(add);
}

static char *claim_file(const char *path, bool replace)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return xstrcopy("not a regular file");
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (replace ? O_TRUNC : O_EXCL), 0666);
    if (fd < 0)
        return xstrcopy(errno == EEXIST ? "it exists; --force replaces it" : strerror(errno));
    close(fd);
    return NULL;
}

struct recorder *recorder_create(const char *path, bool replace, char **problem)
{
    if ((*problem = claim_file(path, replace)))
        return NULL;

    /* The rollback journal keeps a recording one file, which can be copied as it is. */
    struct recorder *const recorder = xzalloc(1, sizeof *recorder);
    check(recorder, schema_open(path, &recorder->db));
    sqlite3_busy_timeout(recorder->db, BUSY_WAIT_MS);
    /* It only appends, so a cache is of little use. Spilling would wait on every reader. */
    run(recorder, "PRAGMA synchronous = NORMAL; PRAGMA cache_size = 64; PRAGMA cache_spill = OFF");
    char *const start = xprintf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
                                RECORDING_APPLICATION_ID, RECORDING_VERSION);
    run(recorder, start);
    free(start);
    for (enum recording_table table = 0; table < TABLES; table++)
        create_table(recorder, table);
    run(recorder, schema_extras);
    run(recorder, "COMMIT");
    if (!recorder->problem)
        return recorder;

    *problem = recorder_close(recorder);
    unlink(path);
    return NULL;
}

const char *recorder_problem(const struct recorder *recorder)
{
    return recorder->problem;
}

char *recorder_close(struct recorder *recorder)
{
    sqlite3_busy_timeout(recorder->db, LAST_BUSY_WAIT_MS);
    if (!sqlite3_get_autocommit(recorder->db))
        run(recorder, "COMMIT");
    for (int table = 0; table < TABLES; table++)
        sqlite3_finalize(recorder->inserts[table]);
    sqlite3_close(recorder->db);
    map_free(&recorder->processes);
    map_free(&recorder->paths);

    char *const problem = recorder->problem;
    free(recorder);
    return problem;
}
