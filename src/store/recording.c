#include "store/recording.h"

#include "util/text.h"

static void load_moments(struct recording *recording)
{
    struct input *const input = &recording->input;
    input_select(input, TABLE_MOMENT, INT64_MIN, INT64_MAX);
    for (union moment_row row; input_next(input, TABLE_MOMENT, row.all);) {
        const int64_t time_ns = value_clamped(row.time_ns, 1, TIME_MAX);
        if (recording->moments.count && time_ns <= vec_last(&recording->moments)->time_ns)
            input_fail(input, "its moments are out of order");
        vec_push(&recording->moments,
                 (struct recorded_moment){input_id(input, TABLE_MOMENT), time_ns});
        if (value_id(row.baseline))
            recording->baseline_ns = time_ns;
    }
    if (!recording->moments.count && !input->problem)
        input->problem =
            xstrcopy("the recording is empty: it was stopped before its first interval");
}

static void load_problems(struct recording *recording)
{
    struct input *const input = &recording->input;
    input_select(input, TABLE_PROBLEM, INT64_MIN, INT64_MAX);
    for (union problem_row row; input_next(input, TABLE_PROBLEM, row.all);) {
        /* The row with no moment says that the recorder has not finished. It still may. */
        const bool is_about_file = row.moment.type == VALUE_NULL;
        if (is_about_file && input->is_growing)
            continue;
        const enum problem_kind kind = problem_with_code(value_string(row.code));
        char *const text = xprintf("%s%s%s", is_about_file ? recording->path : "",
                                   is_about_file ? ": " : "", value_string(row.message));
        vec_push(
            &recording->problems,
            (struct recorded_problem){value_id(row.moment),
                                      {kind < PROBLEM_KINDS ? kind : PROBLEM_UNREADABLE,
                                       value_to_amount(row.count), text_repair(text, SIZE_MAX)}});
        free(text);
    }
}

void recording_open(struct recording *recording, struct catalog *catalog, const char *path)
{
    *recording = (struct recording){.path = xstrcopy(path),
                                    .references = {&recording->input, .catalog = catalog},
                                    .decoder = {.references = &recording->references}};
    input_open(&recording->input, path);
    load_moments(recording);
    references_load(&recording->references);
    load_problems(recording);
    input_end(&recording->input);
}

/* Problems that came after the last moment are told with it. */
static void tell_problems(struct recording *recording, int64_t moment, const struct sink *sink)
{
    const bool is_last = recording->next_moment == recording->moments.count;
    for (; recording->next_problem < recording->problems.count; recording->next_problem++) {
        const struct recorded_problem *const next =
            &recording->problems.items[recording->next_problem];
        if (next->moment > moment && !is_last)
            break;
        sink_tell_problem(sink, &next->problem);
    }
}

/* The read ends before the sink is called, since that may wait on a pipe for any time. */
static bool read_update(struct recording *recording, int64_t moment, struct update *update)
{
    struct input *const input = &recording->input;
    union sample_row row;
    input_begin(input);
    input_select(input, TABLE_SAMPLE, recording->next_sample, INT64_MAX - 1);
    const bool found = input_next(input, TABLE_SAMPLE, row.all) && value_id(row.moment) <= moment;
    if (found) {
        const int64_t id = input_id(input, TABLE_SAMPLE);
        if (id < recording->next_sample || id == INT64_MAX)
            input_fail(input, "its samples are out of order");
        else
            recording->next_sample = id + 1;
        decoder_read(&recording->decoder, id, &row, update);
    }
    input_end(input);
    return found && !input->problem;
}

void recording_read_moment(struct recording *recording, int64_t time_ns, const struct sink *sink)
{
    const int64_t moment = recording->moments.items[recording->next_moment++].id;
    struct update update = {0};

    tell_problems(recording, moment, sink);
    for (; read_update(recording, moment, &update); update_clear(&update)) {
        update.snapshot.time_ns = time_ns;
        sink->update(sink->context, &update);
    }
    update_free(&update);
}

void recording_rewind(struct recording *recording)
{
    recording->next_moment = recording->next_problem = 0;
    recording->next_sample = recording->decoder.last_span = 0;
    free(recording->input.problem);
    recording->input.problem = NULL;
}

void recording_close(struct recording *recording)
{
    decoder_free(&recording->decoder);
    references_free(&recording->references);
    input_close(&recording->input);
    VEC_EACH (recorded, &recording->problems)
        free(recorded->problem.message);
    vec_free(&recording->problems);
    vec_free(&recording->moments);
    free(recording->path);
}
