#include "store/appender.h"

#include "util/wall_clock.h"

enum { SAMPLE_BYTES = 400, STATE_BYTES = 60, CHANGE_BYTES = 120, BUCKET_BYTES = 4, RUN_BYTES = 60 };
enum { SLOW_BYTES = 300, SLOW_SPAN_BYTES = 60, MOMENT_BYTES = 6000 };

static void write_problem(struct writer *writer, struct value moment, enum problem_kind kind,
                          uint64_t count, const char *message)
{
    const union problem_row row = {.moment = moment,
                                   .code = value_text(problem_code(kind)),
                                   .count = value_amount(count),
                                   .message = value_text(message)};
    writer_add(writer, TABLE_PROBLEM, row.all);
}

struct appender *appender_create(struct writer writer)
{
    struct appender *const appender = xzalloc(1, sizeof *appender);
    appender->writer = writer;
    appender->encoder.writer = &appender->writer;
    /* A recorder that is killed, or has no room, cannot say so. So this stands until it closes. */
    write_problem(&appender->writer, (struct value){0}, PROBLEM_UNFINISHED, 1,
                  "its recorder did not finish (it was killed, ran out of room, or still runs on "
                  "another host), so whatever followed its last moment is missing");
    return appender;
}

void appender_finish(struct appender *appender)
{
    writer_run(&appender->writer, "DELETE FROM problem WHERE moment IS NULL");
}

void appender_free(struct appender *appender)
{
    encoder_free(&appender->encoder);
    map_free(&appender->outline.by_name);
    problems_free(&appender->problems);
    free(appender);
}

void appender_write_update(struct appender *appender, const struct update *update)
{
    encoder_write(&appender->encoder, update);
    outline_add(&appender->outline, update);
    appender->checkpoints.unsummed_rows += 1 + (int64_t)update->changes.count;
}

void appender_write_moment(struct appender *appender, int64_t time_ns)
{
    struct writer *const writer = &appender->writer;
    const union moment_row row = {.time_ns = value_integer(time_ns),
                                  .baseline = value_integer(false),
                                  .last_sample = value_integer(writer->last_ids[TABLE_SAMPLE]),
                                  .wall_offset_ns = value_integer(wall_clock_offset(time_ns))};
    outline_write(&appender->outline, &appender->encoder);
    encoder_release_paths(&appender->encoder);
    writer_add(writer, TABLE_MOMENT, row.all);
    writer_commit(writer);

    if (checkpoint_is_due(&appender->checkpoints, time_ns) && writer_keep_log_short(writer)) {
        checkpoint_write(&appender->checkpoints, writer, time_ns, writer_step_bytes(writer));
        writer_commit(writer);
    }
}

void appender_write_problem(struct appender *appender, const struct problem *problem)
{
    if (problems_set(&appender->problems, problem))
        write_problem(&appender->writer, value_integer(writer_next_moment(&appender->writer)),
                      problem->kind, problem->count, problem->message);
}

void appender_set_baseline(struct appender *appender)
{
    writer_run(&appender->writer,
               "UPDATE moment SET baseline = 1 WHERE id = (SELECT max(id) FROM moment)");
    writer_commit(&appender->writer);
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
