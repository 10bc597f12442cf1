#include "store/recording.h"

#include "store/leap.h"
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
                 (struct recorded_moment){
                     input_id(input, TABLE_MOMENT), time_ns,
                     value_clamped(row.wall_offset_ns, -time_ns, TIME_MAX - time_ns),
                     value_clamped(row.last_sample, 0, INT64_MAX - 1)});
        if (value_id(row.baseline))
            recording->baseline_ns = time_ns;
    }
    if (!recording->moments.count && !input->problem && !input->is_borrowed)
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

static void load(struct recording *recording, struct catalog *catalog)
{
    recording->references = (struct references){&recording->input, .catalog = catalog};
    recording->decoder.references = &recording->references;
    load_moments(recording);
    references_load(&recording->references);
    load_problems(recording);
    const numbers size = input_ask(&recording->input, "PRAGMA page_size", NULL, 0);
    recording->file_bytes =
        numbers_only(size) *
        numbers_only(input_ask(&recording->input, "PRAGMA page_count", NULL, 0));
    input_end(&recording->input);
}

void recording_open(struct recording *recording, struct catalog *catalog, const char *path)
{
    *recording = (struct recording){.path = xstrcopy(path)};
    input_open(&recording->input, path);
    load(recording, catalog);
}

void recording_open_own(struct recording *recording, struct catalog *catalog, sqlite3 *db)
{
    *recording = (struct recording){0};
    input_borrow(&recording->input, db);
    load(recording, catalog);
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

static void begin_reading(struct recording *recording)
{
    input_begin(&recording->input);
    if (recording->input.is_growing)
        references_load_new_paths(&recording->references);
}

/* The read ends before the sink is called, since that may wait on a pipe for any time. */
static bool read_update(struct recording *recording, int64_t moment, struct update *update)
{
    struct input *const input = &recording->input;
    union sample_row row;
    begin_reading(recording);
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

static void read_all_up_to(struct recording *recording, int64_t moment, int64_t time_ns,
                           const struct sink *sink)
{
    struct input *const input = &recording->input;
    begin_reading(recording);
    update_list updates = leap_read(&recording->decoder, moment, &recording->next_sample);
    recording->next_sample = MIN(recording->next_sample, INT64_MAX - 1) + 1;
    input_end(input);

    VEC_EACH (update, &updates) {
        update->snapshot.time_ns = time_ns;
        if (!input->problem)
            sink->update(sink->context, update);
        update_free(update);
    }
    vec_free(&updates);
}

void recording_read_moment(struct recording *recording, int64_t time_ns, const struct sink *sink)
{
    const size_t index = recording->next_moment++;
    const struct recorded_moment *const moment = &recording->moments.items[index];
    tell_problems(recording, moment->id, sink);
    if (recording->leaps) {
        recording->leaps = false;
        read_all_up_to(recording, moment->id, time_ns, sink);
        return;
    }

    struct update update = {0};
    recording->decoder.unread_since_ns =
        index && moment->time_ns < recording->spans_from_ns ? moment[-1].time_ns : 0;
    for (; read_update(recording, moment->id, &update); update_clear(&update)) {
        update.snapshot.time_ns = time_ns;
        sink->update(sink->context, &update);
    }
    update_free(&update);
}

void recording_skip_moment(struct recording *recording)
{
    recording->next_sample = recording->moments.items[recording->next_moment++].last_sample + 1;
}

/* How many moments there are up to a time. */
static size_t count_up_to(const struct recording *recording, int64_t time_ns)
{
    size_t count = recording->moments.count;
    while (count && recording->moments.items[count - 1].time_ns > time_ns)
        count--;
    return count;
}

int64_t recording_moment_before(const struct recording *recording, int64_t time_ns)
{
    const size_t count = count_up_to(recording, time_ns);
    return count ? recording->moments.items[count - 1].time_ns : 0;
}

void recording_rewind(struct recording *recording, int64_t leap_ns, int64_t spans_from_ns)
{
    const size_t count = count_up_to(recording, leap_ns);
    recording->leaps = count > 1;
    recording->next_moment = recording->leaps ? count - 1 : 0;
    recording->spans_from_ns = spans_from_ns;
    recording->next_problem = 0;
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
