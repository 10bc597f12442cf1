#include "store/recorder.h"

#include "store/encoder.h"

struct recorder {
    struct writer writer;
    struct encoder encoder;
    problem_list problems; /* as the file has them */
};

static void take_update(void *context, const struct update *update)
{
    encoder_write(&((struct recorder *)context)->encoder, update);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct writer *const writer = &((struct recorder *)context)->writer;
    const union moment_row row = {.time_ns = value_integer(time_ns),
                                  .baseline = value_integer(false)};
    writer_add(writer, TABLE_MOMENT, row.all);
    writer_commit(writer);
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
        write_problem(&recorder->writer, value_integer(recorder->writer.last_ids[TABLE_MOMENT] + 1),
                      problem->kind, problem->count, problem->message);
}

struct sink recorder_sink(struct recorder *recorder)
{
    return (struct sink){take_update, take_moment, recorder, .problem = take_problem};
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
    writer_run(&recorder->writer, "DELETE FROM problem WHERE moment IS NULL");
    char *const problem = writer_close(&recorder->writer);
    free_recorder(recorder);
    return problem;
}
