#include "store/write/recorder.h"

#include "store/write/cap/compact.h"
#include "store/write/trigger_table.h"

struct recorder {
    struct appender *file; /* compaction replaces it */

    /* Under a cap, updates wait here until it is known whether they fit. */
    struct merger waiting, waiting_spans;
    int64_t waiting_ns; /* their newest moment, or zero */
};

static struct db_writer *writer_of(const struct recorder *recorder)
{
    return &recorder->file->writer;
}

static int64_t spare_bytes(const struct recorder *recorder)
{
    return writer_of(recorder)->table_bytes - writer_used_bytes(writer_of(recorder));
}

static void on_update(void *context, const struct update *update)
{
    struct recorder *const recorder = context;
    if (!writer_of(recorder)->cap_bytes) {
        appender_write_update(recorder->file, update);
        return;
    }
    merger_add(&recorder->waiting, update, MERGE_STATISTICS | MERGE_STACKS);
    if (update->spans.count)
        merger_add(&recorder->waiting_spans, update, MERGE_SPANS);
}

static void write_waiting(struct recorder *recorder)
{
    if (!recorder->waiting_ns)
        return;
    owned_updates updates = merger_take(&recorder->waiting);
    if (appender_moment_bytes(&updates) > spare_bytes(recorder)) {
        recorder->file = compact(recorder->file, &updates, recorder->waiting_ns);
    } else {
        VEC_EACH (owned, &updates)
            appender_write_update(recorder->file, &(*owned)->update);
        appender_write_moment(recorder->file, recorder->waiting_ns);
    }
    recorder->waiting_ns = 0;
    owned_updates_free(&updates);
}

static void on_moment(void *context, int64_t time_ns)
{
    struct recorder *const recorder = context;
    if (!writer_of(recorder)->cap_bytes) {
        appender_write_moment(recorder->file, time_ns);
        return;
    }
    struct backfill spans = {merger_take(&recorder->waiting_spans), .time_ns = time_ns};
    recorder->waiting_ns = time_ns;
    /* While a reader pins the write-ahead log, nothing is written, and moments merge in memory. */
    if (writer_flush_if_needed(writer_of(recorder))) {
        write_waiting(recorder);
        recorder_backfill(recorder, &spans);
    }
    owned_updates_free(&spans.updates);
}

/* Compacts the file if that helps. Returns how many bytes the backfill may take. */
static int64_t make_space(struct recorder *recorder, const struct backfill *backfill)
{
    const struct db_writer *const writer = writer_of(recorder);
    if (!writer->cap_bytes)
        return INT64_MAX;
    /* A compaction gains little while most of the space that the last one freed is unused. */
    const int64_t freed_bytes = writer->table_bytes - writer->copy_bytes;
    if (spare_bytes(recorder) < MIN(backfill_bytes(backfill), freed_bytes * 3 / 4))
        recorder->file = compact(recorder->file, &(owned_updates){0}, 0);
    return spare_bytes(recorder);
}

void recorder_backfill(struct recorder *recorder, const struct backfill *backfill)
{
    if (!backfill->updates.count || !writer_flush_if_needed(writer_of(recorder)))
        return;
    const int64_t max_bytes = make_space(recorder, backfill);
    backfill_write(backfill, &recorder->file->encoder, max_bytes);
    writer_commit(writer_of(recorder));
}

void recorder_put_trigger(struct recorder *recorder, int64_t id, const struct trigger *trigger)
{
    trigger_table_put(writer_of(recorder), id, trigger);
}

void recorder_copy_triggers(struct recorder *recorder, const trigger_list *triggers,
                            int64_t from_ns, int64_t to_ns)
{
    VEC_EACH (trigger, triggers)
        if (trigger->last_ns >= from_ns && trigger->time_ns <= to_ns &&
            writer_flush_if_needed(writer_of(recorder)))
            recorder_put_trigger(recorder, trigger - triggers->items + 1, trigger);
}

static void on_problem(void *context, const struct problem *problem)
{
    appender_write_problem(((struct recorder *)context)->file, problem);
}

struct sink recorder_sink(struct recorder *recorder)
{
    return (struct sink){on_update, on_moment, recorder, .problem = on_problem};
}

void recorder_set_cap(struct recorder *recorder, int64_t max_bytes)
{
    writer_set_cap(writer_of(recorder), max_bytes);
}

void recorder_set_baseline(struct recorder *recorder)
{
    appender_set_baseline(recorder->file);
}

static void free_recorder(struct recorder *recorder)
{
    merger_free(&recorder->waiting);
    merger_free(&recorder->waiting_spans);
    free(recorder);
}

void recorder_discard(struct recorder *recorder)
{
    appender_discard(recorder->file);
    free_recorder(recorder);
}

struct recorder *recorder_prepare(const char *path, bool replace, char **error)
{
    struct recorder *const recorder = xzalloc(1, sizeof *recorder);
    recorder->file = appender_create(writer_open(path, replace));
    if (!(*error = xstrcopy(recorder_error(recorder))))
        return recorder;
    recorder_discard(recorder);
    return NULL;
}

void recorder_publish(struct recorder *recorder)
{
    writer_publish(writer_of(recorder));
}

bool recorder_holds_paths(const struct recorder *recorder)
{
    return recorder->waiting_ns != 0;
}

const char *recorder_error(const struct recorder *recorder)
{
    return writer_of(recorder)->error;
}

char *recorder_close(struct recorder *recorder)
{
    write_waiting(recorder);
    char *const error = appender_close(recorder->file);
    free_recorder(recorder);
    return error;
}
