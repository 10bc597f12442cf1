#include "store/recorder.h"

#include "store/cap/compact.h"
#include "store/cap/triggers.h"

struct recorder {
    struct appender *file; /* compaction replaces it */

    /* Under a cap, updates wait here until it is known whether they fit. */
    struct merger waiting, waiting_spans;
    int64_t waiting_ns; /* their newest moment, or zero */
};

static struct writer *writer_of(const struct recorder *recorder)
{
    return &recorder->file->writer;
}

static void take_update(void *context, const struct update *update)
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
    if (appender_moment_bytes(&updates) > writer_spare_bytes(writer_of(recorder))) {
        recorder->file = compact(recorder->file, &updates, recorder->waiting_ns);
    } else {
        VEC_EACH (owned, &updates)
            appender_write_update(recorder->file, &(*owned)->update);
        appender_write_moment(recorder->file, recorder->waiting_ns);
    }
    recorder->waiting_ns = 0;
    owned_updates_free(&updates);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct recorder *const recorder = context;
    if (!writer_of(recorder)->cap_bytes) {
        appender_write_moment(recorder->file, time_ns);
        return;
    }
    struct detail spans = {merger_take(&recorder->waiting_spans), .time_ns = time_ns};
    recorder->waiting_ns = time_ns;
    /* While a reader keeps the log from being emptied, moments run together in memory. */
    if (writer_keep_log_short(writer_of(recorder))) {
        write_waiting(recorder);
        recorder_add_detail(recorder, &spans);
    }
    owned_updates_free(&spans.updates);
}

/* Returns how many bytes the detail may take. */
static int64_t make_room(struct recorder *recorder, const struct detail *detail)
{
    const int64_t cap_bytes = writer_of(recorder)->cap_bytes;
    if (!cap_bytes)
        return INT64_MAX;
    /* A compaction would gain little if the last one's room is still mostly there. */
    const int64_t freed_bytes = footprint_table_bytes(cap_bytes) - footprint_copy_bytes(cap_bytes);
    if (writer_spare_bytes(writer_of(recorder)) < MIN(detail_bytes(detail), freed_bytes * 3 / 4))
        recorder->file = compact(recorder->file, &(owned_updates){0}, 0);
    return writer_spare_bytes(writer_of(recorder));
}

void recorder_add_detail(struct recorder *recorder, const struct detail *detail)
{
    if (!detail->updates.count || !writer_keep_log_short(writer_of(recorder)))
        return;
    const int64_t most_bytes = make_room(recorder, detail);
    detail_write(detail, &recorder->file->encoder, most_bytes);
    writer_commit(writer_of(recorder));
}

void recorder_put_trigger(struct recorder *recorder, int64_t id, const struct trigger *trigger)
{
    outline_write_trigger(writer_of(recorder), id, trigger);
    if (writer_of(recorder)->cap_bytes)
        triggers_thin(writer_of(recorder));
}

void recorder_copy_triggers(struct recorder *recorder, const trigger_list *triggers,
                            int64_t from_ns, int64_t to_ns)
{
    VEC_EACH (trigger, triggers)
        if (trigger->last_ns >= from_ns && trigger->time_ns <= to_ns &&
            writer_keep_log_short(writer_of(recorder)))
            recorder_put_trigger(recorder, trigger - triggers->items + 1, trigger);
}

static void take_problem(void *context, const struct problem *problem)
{
    appender_write_problem(((struct recorder *)context)->file, problem);
}

struct sink recorder_sink(struct recorder *recorder)
{
    return (struct sink){take_update, take_moment, recorder, .problem = take_problem};
}

void recorder_set_cap(struct recorder *recorder, int64_t most_bytes)
{
    writer_set_cap(writer_of(recorder), most_bytes);
}

void recorder_set_baseline(struct recorder *recorder)
{
    appender_set_baseline(recorder->file);
}

static void free_recorder(struct recorder *recorder)
{
    appender_free(recorder->file);
    merger_free(&recorder->waiting);
    merger_free(&recorder->waiting_spans);
    free(recorder);
}

void recorder_discard(struct recorder *recorder)
{
    writer_discard(writer_of(recorder));
    free_recorder(recorder);
}

static struct recorder *unless_failed(struct recorder *recorder, char **problem)
{
    if (!(*problem = xstrcopy(recorder_problem(recorder))))
        return recorder;
    recorder_discard(recorder);
    return NULL;
}

struct recorder *recorder_prepare(const char *path, bool replace, char **problem)
{
    struct recorder *const recorder = xzalloc(1, sizeof *recorder);
    recorder->file = appender_create(writer_open(path, replace));
    return unless_failed(recorder, problem);
}

void recorder_publish(struct recorder *recorder)
{
    writer_publish(writer_of(recorder));
}

struct recorder *recorder_create(const char *path, bool replace, char **problem)
{
    struct recorder *const recorder = recorder_prepare(path, replace, problem);
    if (!recorder)
        return NULL;
    recorder_publish(recorder);
    return unless_failed(recorder, problem);
}

bool recorder_holds_paths(const struct recorder *recorder)
{
    return recorder->waiting_ns != 0;
}

const char *recorder_problem(const struct recorder *recorder)
{
    return writer_of(recorder)->problem;
}

char *recorder_close(struct recorder *recorder)
{
    write_waiting(recorder);
    appender_finish(recorder->file);
    char *const problem = writer_close(writer_of(recorder));
    free_recorder(recorder);
    return problem;
}
