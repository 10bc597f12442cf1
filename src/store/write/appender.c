#include "store/write/appender.h"

#include "store/read/overview_index.h"
#include "util/wall_clock.h"

/* Estimates for appender_moment_bytes. */
enum { SAMPLE_BYTES = 400, STATE_BYTES = 60, CHANGE_BYTES = 120, BUCKET_BYTES = 4, RUN_BYTES = 60 };
enum { SLOW_BYTES = 300, SLOW_SPAN_BYTES = 60, MOMENT_BYTES = 6000 };

static void write_problem(struct db_writer *writer, struct sql_value moment, enum problem_kind kind,
                          uint64_t count, const char *message)
{
    const union problem_row row = {.moment = moment,
                                   .code = sql_text(problem_code(kind)),
                                   .count = sql_amount(count),
                                   .message = sql_text(message)};
    writer_add(writer, TABLE_PROBLEM, row.all);
}

struct appender *appender_create(struct db_writer writer)
{
    struct appender *const appender = xzalloc(1, sizeof *appender);
    appender->writer = writer;
    appender->encoder.writer = &appender->writer;
    /* A killed recorder cannot report its death, so this row is written now, and deleted later. */
    write_problem(&appender->writer, (struct sql_value){0}, PROBLEM_UNFINISHED, 1,
                  "its recorder did not finish (it was killed, ran out of room, or still runs on "
                  "another host), so whatever followed its last moment is missing");
    return appender;
}

char *appender_close(struct appender *appender)
{
    database_run(&appender->writer.db, "DELETE FROM problem WHERE moment IS NULL");
    char *const error = writer_close(&appender->writer);
    encoder_free(&appender->encoder);
    map_free(&appender->latencies);
    problems_free(&appender->problems);
    free(appender);
    return error;
}

void appender_discard(struct appender *appender)
{
    database_fail(&appender->writer.db, xstrcopy("discarded"));
    free(appender_close(appender));
}

void appender_write_update(struct appender *appender, const struct update *update)
{
    encoder_write(&appender->encoder, update);
    task_latencies_add(&appender->latencies, update);
    appender->checkpoints.new_rows += 1 + (int64_t)update->changes.count;
}

/* Indexes the moment's busiest tasks, and the task with its slowest instance. */
static void write_overview_index(struct appender *appender)
{
    VEC(struct task_latency) tasks = {0};
    uint64_t max_ns = 0;
    MAP_EACH (const struct task_latency, task, &appender->latencies) {
        if (task->latency.count) {
            vec_push(&tasks, *task);
            max_ns = MAX(max_ns, task->latency.max_ns);
        }
    }
    vec_sort_by(task, &tasks, DESCENDING(task->latency.sum_ns));

    int64_t seq = 0;
    bool has_slowest = false;
    VEC_EACH (task, &tasks) {
        if (seq >= OVERVIEW_MAX_SERIES && (has_slowest || task->latency.max_ns < max_ns))
            continue;
        has_slowest |= task->latency.max_ns == max_ns;
        const union latency_row row = {.path = encoder_path_id(&appender->encoder, task->path),
                                       .count = sql_amount(task->latency.count),
                                       .sum_ns = sql_amount(task->latency.sum_ns),
                                       .max_ns = sql_amount(task->latency.max_ns)};
        writer_add_to(&appender->writer, TABLE_LATENCY, writer_next_moment(&appender->writer),
                      seq++, row.all);
    }
    vec_free(&tasks);
    map_free(&appender->latencies);
}

void appender_write_moment(struct appender *appender, int64_t time_ns)
{
    struct db_writer *const writer = &appender->writer;
    const union moment_row row = {.time_ns = sql_integer(time_ns),
                                  .baseline = sql_integer(false),
                                  .last_sample = sql_integer(writer->last_ids[TABLE_SAMPLE]),
                                  .wall_offset_ns = sql_integer(wall_clock_offset(time_ns))};
    write_overview_index(appender);
    encoder_release_paths(&appender->encoder);
    writer_add(writer, TABLE_MOMENT, row.all);
    writer_commit(writer);
    checkpoint_write_if_due(&appender->checkpoints, writer, time_ns);
}

void appender_write_all(struct appender *appender, const owned_updates *updates, int64_t time_ns)
{
    VEC_EACH (owned, updates)
        appender_write_update(appender, &(*owned)->update);
    appender_write_moment(appender, time_ns);
}

void appender_write_problem(struct appender *appender, const struct problem *problem)
{
    if (problems_set(&appender->problems, problem))
        write_problem(&appender->writer, sql_integer(writer_next_moment(&appender->writer)),
                      problem->kind, problem->count, problem->message);
}

void appender_set_baseline(struct appender *appender)
{
    database_run(&appender->writer.db,
                 "UPDATE moment SET baseline = 1 WHERE id = (SELECT max(id) FROM moment)");
    writer_commit(&appender->writer);
}

/* A trigger takes about 250 bytes, so triggers get about a tenth of the file. */
enum { TABLE_BYTES_PER_TRIGGER = 2500, MAX_MERGED_AT_ONCE = 500 };

struct trigger_pair {
    int64_t earlier, later;
};

/*
 * Finds the pairs of consecutive triggers that span the least time in proportion to their age. A
 * condition's newest trigger may still be updated, so it is left out.
 */
static const char closest_pairs_sql[] =
    "SELECT id, next FROM (SELECT id, lead(id) OVER same AS next, lead(id, 2) OVER same AS third,"
    "  (lead(last_ns) OVER same - time_ns) * 1.0 / (max(last_ns) OVER () - time_ns + 1) AS spread"
    " FROM trigger WINDOW same AS (PARTITION BY condition ORDER BY id)) "
    "WHERE third ORDER BY spread LIMIT ?1";

/* Merges two triggers into the one with the longer duration. Does nothing if either is gone. */
static const char merge_pair_sql[] =
    "UPDATE trigger SET (time_ns, last_ns, count) ="
    " (SELECT min(time_ns), max(last_ns), sum(count) FROM trigger WHERE id IN (?1, ?2)) "
    "WHERE id IN (?1, ?2);"
    "DELETE FROM trigger WHERE id ="
    " (SELECT id FROM trigger WHERE id IN (?1, ?2) ORDER BY duration_ns DESC, id LIMIT 1 OFFSET 1)";

static void merge_excess_triggers(struct db_writer *writer)
{
    const int64_t max_count = writer->table_bytes / TABLE_BYTES_PER_TRIGGER;
    const int64_t count = database_number(&writer->db, "SELECT count(*) FROM trigger", 0);
    if (count <= max_count)
        return;
    numbers pairs = DATABASE_QUERY(&writer->db, closest_pairs_sql,
                                   count - max_count + MIN(max_count / 8, MAX_MERGED_AT_ONCE));
    NUMBERS_EACH (struct trigger_pair, pair, &pairs)
        if (writer_flush_if_needed(writer))
            DATABASE_RUN(&writer->db, merge_pair_sql, pair->earlier, pair->later);
    vec_free(&pairs);
}

void appender_write_trigger(struct appender *appender, int64_t id, const struct trigger *trigger)
{
    struct db_writer *const writer = &appender->writer;
    const union trigger_row row = {
        .time_ns = sql_integer(trigger->time_ns),
        .last_ns = sql_integer(trigger->last_ns),
        .count = sql_amount(trigger->count),
        .condition = sql_text(trigger->condition),
        .pid = sql_integer(trigger->pid),
        .task = sql_if(trigger->task[0], sql_text(trigger->task)),
        .duration_ns = sql_nonzero((int64_t)trigger->duration_ns),
        .message = sql_text(trigger->message),
        .worst_ns = sql_integer(trigger->worst_ns),
        .finding = sql_if(trigger->finding[0], sql_text(trigger->finding)),
        .finding_code = sql_if(trigger->finding[0], sql_text(trigger->finding_code)),
        .finding_ns = sql_nonzero((int64_t)trigger->finding_ns)};
    DATABASE_RUN(&writer->db, "DELETE FROM trigger WHERE id = ?1", id);
    writer_add_to(writer, TABLE_TRIGGER, 0, id, row.all);
    if (writer->cap_bytes)
        merge_excess_triggers(writer);
}

static size_t metadata_length(const struct metadata *metadata)
{
    return metadata ? strlen(metadata_text(metadata)) : 0;
}

static size_t update_bytes(const struct update *update)
{
    const struct snapshot *const snapshot = &update->snapshot;
    const size_t state_count = snapshot->threads.count + snapshot->open.count +
                               snapshot->open_facets.count + snapshot->counters.count;
    size_t size = SAMPLE_BYTES + state_count * STATE_BYTES + update->buckets.count * BUCKET_BYTES +
                  update->batches.count * RUN_BYTES;
    VEC_EACH (change, &update->changes)
        size += CHANGE_BYTES + strlen(change->path->key.name) + metadata_length(change->metadata);
    VEC_EACH (slow, &update->slow)
        size += SLOW_BYTES + metadata_length(slow->metadata) + slow->spans.count * SLOW_SPAN_BYTES;
    return size;
}

int64_t appender_moment_bytes(const owned_updates *updates)
{
    size_t size = MOMENT_BYTES;
    VEC_EACH (owned, updates)
        size += update_bytes(&(*owned)->update);
    return (int64_t)size;
}
