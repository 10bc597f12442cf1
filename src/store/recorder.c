#include "store/recorder.h"

#include "store/cap/room.h"
#include "store/outline.h"

struct recorder {
    struct writer writer;
    struct encoder encoder;
    struct outline outline;
    struct checkpoints checkpoints;
    struct detail_ledger ledger;
    problem_list problems; /* as the file has them */

    /* Under a cap, updates wait here until room has been made for them. */
    struct room room;
    struct merger waiting, waiting_spans;
    int64_t waiting_ns; /* their newest moment, or zero */
};

static void write_update(struct recorder *recorder, const struct update *update)
{
    encoder_write(&recorder->encoder, update);
    outline_add(&recorder->outline, update);
    recorder->checkpoints.unsummed_rows += 1 + (int64_t)update->changes.count;
}

static void write_moment(struct recorder *recorder, int64_t time_ns)
{
    struct writer *const writer = &recorder->writer;
    const union moment_row row = {.time_ns = value_integer(time_ns),
                                  .baseline = value_integer(false),
                                  .last_sample = value_integer(writer->last_ids[TABLE_SAMPLE])};
    outline_write(&recorder->outline, &recorder->encoder);
    writer_add(writer, TABLE_MOMENT, row.all);
    writer_commit(writer);

    if (checkpoint_is_due(&recorder->checkpoints, time_ns) && writer_keep_log_short(writer)) {
        checkpoint_write(&recorder->checkpoints, writer, time_ns, writer_step_bytes(writer));
        writer_commit(writer);
    }
}

static void take_update(void *context, const struct update *update)
{
    struct recorder *const recorder = context;
    if (!recorder->writer.cap_bytes) {
        write_update(recorder, update);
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
    room_make_for_counts(&recorder->room, &updates);
    VEC_EACH (owned, &updates)
        write_update(recorder, &(*owned)->update);
    write_moment(recorder, recorder->waiting_ns);
    recorder->waiting_ns = 0;
    owned_updates_free(&updates);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct recorder *const recorder = context;
    if (!recorder->writer.cap_bytes) {
        write_moment(recorder, time_ns);
        return;
    }
    struct detail spans = {merger_take(&recorder->waiting_spans), .time_ns = time_ns};
    recorder->waiting_ns = time_ns;
    /* While a reader keeps the log from being emptied, moments run together in memory. */
    if (writer_keep_log_short(&recorder->writer)) {
        write_waiting(recorder);
        recorder_add_detail(recorder, &spans);
    }
    owned_updates_free(&spans.updates);
}

void recorder_add_detail(struct recorder *recorder, const struct detail *detail)
{
    struct writer *const writer = &recorder->writer;
    if (!detail->updates.count || !writer_keep_log_short(writer))
        return;
    const int64_t most_bytes =
        writer->cap_bytes ? room_make_for_spans(&recorder->room, detail_bytes(detail)) : INT64_MAX;
    if (writer_keep_log_short(writer))
        detail_write(detail, &recorder->encoder, most_bytes, &recorder->ledger);
    writer_commit(writer);
}

void recorder_put_trigger(struct recorder *recorder, int64_t id, const struct trigger *trigger)
{
    outline_write_trigger(&recorder->writer, id, trigger);
}

void recorder_copy_triggers(struct recorder *recorder, const trigger_list *triggers,
                            int64_t from_ns, int64_t to_ns)
{
    VEC_EACH (trigger, triggers)
        if (trigger->last_ns >= from_ns && trigger->time_ns <= to_ns &&
            writer_keep_log_short(&recorder->writer))
            recorder_put_trigger(recorder, trigger - triggers->items + 1, trigger);
}

static void write_problem(struct writer *writer, struct value moment, enum problem_kind kind,
                          uint64_t count, const char *message)
{
    const union problem_row row = {.moment = moment,
                                   .code = value_text(problem_code(kind)),
                                   .count = value_amount(count),
                                   .message = value_text(message)};
    writer_add(writer, TABLE_PROBLEM, row.all);
}

static void take_problem(void *context, const struct problem *problem)
{
    struct recorder *const recorder = context;
    if (problems_set(&recorder->problems, problem))
        write_problem(&recorder->writer, value_integer(writer_next_moment(&recorder->writer)),
                      problem->kind, problem->count, problem->message);
}

struct sink recorder_sink(struct recorder *recorder)
{
    return (struct sink){take_update, take_moment, recorder, .problem = take_problem};
}

void recorder_set_cap(struct recorder *recorder, int64_t most_bytes)
{
    writer_set_cap(&recorder->writer, most_bytes);
    recorder->room = (struct room){&recorder->encoder, &recorder->checkpoints, &recorder->ledger};
}

void recorder_set_baseline(struct recorder *recorder)
{
    writer_run(&recorder->writer,
               "UPDATE moment SET baseline = 1 WHERE id = (SELECT max(id) FROM moment)");
    writer_commit(&recorder->writer);
}

static void free_recorder(struct recorder *recorder)
{
    encoder_free(&recorder->encoder);
    map_free(&recorder->outline.by_name);
    merger_free(&recorder->waiting);
    merger_free(&recorder->waiting_spans);
    problems_free(&recorder->problems);
    free(recorder);
}

void recorder_discard(struct recorder *recorder)
{
    writer_discard(&recorder->writer);
    free_recorder(recorder);
}

static struct recorder *unless_failed(struct recorder *recorder, char **problem)
{
    if (!(*problem = xstrcopy(recorder->writer.problem)))
        return recorder;
    recorder_discard(recorder);
    return NULL;
}

struct recorder *recorder_prepare(const char *path, bool replace, char **problem)
{
    struct recorder *const recorder = xzalloc(1, sizeof *recorder);
    recorder->encoder.writer = &recorder->writer;
    writer_open(&recorder->writer, path, replace);
    /* A recorder that is killed, or has no room, cannot say so. So this stands until it closes. */
    write_problem(&recorder->writer, (struct value){0}, PROBLEM_UNFINISHED, 1,
                  "its recorder did not finish, as after a kill or on a full disk, so whatever "
                  "followed its last moment is missing");
    return unless_failed(recorder, problem);
}

void recorder_publish(struct recorder *recorder)
{
    writer_publish(&recorder->writer);
}

struct recorder *recorder_create(const char *path, bool replace, char **problem)
{
    struct recorder *const recorder = recorder_prepare(path, replace, problem);
    if (!recorder)
        return NULL;
    recorder_publish(recorder);
    return unless_failed(recorder, problem);
}

const char *recorder_problem(const struct recorder *recorder)
{
    return recorder->writer.problem;
}

char *recorder_close(struct recorder *recorder)
{
    write_waiting(recorder);
    writer_run(&recorder->writer, "DELETE FROM problem WHERE moment IS NULL");
    char *const problem = writer_close(&recorder->writer);
    free_recorder(recorder);
    return problem;
}
