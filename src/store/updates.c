/* Reads a recording's updates back, column by column as schema.c lists them. */
#include <math.h>

#include "store/fields.h"
#include "store/recording.h"

static uint64_t amount(sqlite3_stmt *row, int column)
{
    return (uint64_t)field_integer(row, column, 0, INT64_MAX);
}

static int64_t time_at(sqlite3_stmt *row, int column)
{
    return field_integer(row, column, 0, TIME_MAX);
}

static uint32_t thread_at(sqlite3_stmt *row, int column)
{
    return (uint32_t)field_integer(row, column, 0, UINT32_MAX);
}

static bool is_null(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL;
}

static void read_thread(struct recording *recording, sqlite3_stmt *row, struct update *update)
{
    const char kernel_state = field_text(row, 8)[0];
    struct thread_state thread = {.id = thread_at(row, 2),
                                  .tid = sqlite3_column_int(row, 3),
                                  .begin_ns = time_at(row, 5),
                                  .end_ns = time_at(row, 6),
                                  .cpu_ns = is_null(row, 7) ? -1 : time_at(row, 7)};
    if (kernel_state > ' ' && kernel_state <= 'z')
        thread.kernel_state = kernel_state;
    thread_state_set_name(&thread, field_text(row, 4));
    if (thread.id <= (update->snapshot.threads.count ? vec_last(&update->snapshot.threads)->id : 0))
        recording_fail(recording, "its threads are out of order");
    vec_push(&update->snapshot.threads, thread);
}

static void read_change(struct recording *recording, sqlite3_stmt *row, struct update *update)
{
    struct change change = {.thread = thread_at(row, 2),
                            .path = field_path(recording, row, 3),
                            .totals = {amount(row, 4), .sum_ns = amount(row, 5)},
                            .min_ns = is_null(row, 6) ? NO_MIN : amount(row, 6),
                            .max_ns = amount(row, 7),
                            .first_bucket = update->buckets.count,
                            .warnings = warnings_decode(field_text(row, 9)),
                            .metadata = is_null(row, 10) ? NULL : field_copy(row, 10),
                            .metadata_ns = amount(row, 11)};
    if (!histogram_decode(field_text(row, 8), &update->buckets))
        recording_fail(recording, "a histogram makes no sense");
    change.bucket_count = update->buckets.count - change.first_bucket;
    vec_push(&update->changes, change);
}

static void read_open_task(struct recording *recording, sqlite3_stmt *row, struct update *update)
{
    vec_push(&update->snapshot.open, (struct open_task){.thread = thread_at(row, 2),
                                                        .path = field_path(recording, row, 3),
                                                        .begin_ns = time_at(row, 4),
                                                        .age_ns = amount(row, 5),
                                                        .count = MAX(amount(row, 6), 1),
                                                        .stopped = sqlite3_column_int(row, 7)});
}

static struct span span_at(struct recording *recording, sqlite3_stmt *row, int64_t until_ns,
                           uint32_t thread)
{
    const int64_t begin_ns = until_ns + field_integer(row, 2, -until_ns, TIME_MAX - until_ns);
    return (struct span){.path = field_path(recording, row, 1),
                         .begin_ns = begin_ns,
                         .end_ns = begin_ns + field_integer(row, 3, 0, TIME_MAX - begin_ns),
                         .origin = is_null(row, 4) ? thread : thread_at(row, 4),
                         .unnested = sqlite3_column_int(row, 5),
                         .metadata = is_null(row, 6) ? NULL : field_copy(row, 6)};
}

static void read_batch(struct recording *recording, sqlite3_stmt *row, struct update *update)
{
    const int64_t first = field_integer(row, 4, 0, INT64_MAX / 2);
    const int64_t count = field_integer(row, 5, 0, INT64_MAX / 2);
    struct span_batch batch = {.thread = thread_at(row, 2),
                               .tier = (uint32_t)field_integer(row, 3, 0, TIERS - 1),
                               .lost = {time_at(row, 7), time_at(row, 8), amount(row, 6)},
                               .first_span = update->spans.count};
    /* Otherwise a small file could have the same spans read without end. */
    if (first <= recording->last_span)
        recording_fail(recording, "its spans are out of order");
    recording->last_span = first + count - 1;

    sqlite3_stmt *const span = recording->selects[TABLE_SPAN];
    sqlite3_bind_int64(span, 1, first);
    sqlite3_bind_int64(span, 2, recording->last_span);
    while (recording_next_row(recording, TABLE_SPAN))
        vec_push(&update->spans, span_at(recording, span, update->snapshot.until_ns, batch.thread));
    batch.span_count = update->spans.count - batch.first_span;
    vec_push(&update->batches, batch);
}

static void read_counter(struct recording *recording, sqlite3_stmt *row, struct update *update)
{
    struct counter counter = {field_name(recording, row, 2), field_name(recording, row, 3),
                              NUMBER_UNSIGNED, .bits = 0};
    while (counter.type < NUMBER_REAL &&
           strcmp(number_type_names[counter.type], field_text(row, 4)) != 0)
        counter.type++;
    if (counter.type == NUMBER_REAL)
        counter.real = is_null(row, 5) ? NAN : sqlite3_column_double(row, 5);
    else
        counter.bits = (uint64_t)sqlite3_column_int64(row, 5);
    vec_push(&update->snapshot.counters, counter);
}

static void read_warning(struct recording *recording, sqlite3_stmt *row, struct update *update)
{
    (void)recording;
    const enum warning code = warning_with_code(field_text(row, 2));
    if (code < WARNINGS)
        update->snapshot.warnings[code] = amount(row, 3);
}

static void (*const readers[TABLES])(struct recording *, sqlite3_stmt *, struct update *) = {
    [TABLE_THREAD] = read_thread,       [TABLE_CHANGE] = read_change,
    [TABLE_OPEN_TASK] = read_open_task, [TABLE_RUN] = read_batch,
    [TABLE_COUNTER] = read_counter,     [TABLE_WARNING] = read_warning,
};

static void read_update(struct recording *recording, sqlite3_stmt *row, struct update *update)
{
    struct snapshot *const snapshot = &update->snapshot;
    const int64_t process = sqlite3_column_int64(row, 2);
    if (!(update->identity = MAP_FIND(struct identity, &recording->processes, process)))
        recording_fail(recording, "a sample names a process that is not there");

    snapshot->until_ns = time_at(row, 3);
    while (snapshot->state < PROCESS_TERMINATED &&
           strcmp(process_state_name(snapshot->state), field_text(row, 4)) != 0)
        snapshot->state++;
    while (snapshot->collection < COLLECTION_DETACHED &&
           strcmp(collection_name(snapshot->collection), field_text(row, 5)) != 0)
        snapshot->collection++;
    snapshot->end_estimated = sqlite3_column_int(row, 6);
    snapshot->dropped = amount(row, 7);

    recording->last_sample = sqlite3_column_int64(row, 0);
    for (enum recording_table table = TABLE_SAMPLE + 1; table < TABLES; table++) {
        sqlite3_bind_int64(recording->selects[table], 1, recording->last_sample);
        while (recording_next_row(recording, table))
            readers[table](recording, recording->selects[table], update);
    }
}

void recording_read_moment(struct recording *recording, int64_t time_ns, const struct sink *sink)
{
    const int64_t moment = recording->moments.items[recording->next_moment++].id;
    sqlite3_stmt *const row = recording->selects[TABLE_SAMPLE];
    struct update update = {0};

    sqlite3_bind_int64(row, 1, recording->last_sample);
    while (recording_next_row(recording, TABLE_SAMPLE) && sqlite3_column_int64(row, 1) <= moment) {
        update.snapshot.time_ns = time_ns;
        read_update(recording, row, &update);
        if (!recording->problem)
            sink->update(sink->context, &update);
        update_clear(&update);
    }
    sqlite3_reset(row);
    update_free(&update);
}
