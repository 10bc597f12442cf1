#include "store/read/recording.h"

#include "store/read/seek.h"
#include "util/text.h"

static void load_moments(struct recording *recording)
{
    struct db_input *const input = &recording->input;
    INPUT_EACH (union moment_row, row, input, TABLE_MOMENT, INT64_MIN, INT64_MAX) {
        const int64_t time_ns = sql_clamp(row.time_ns, 1, TIME_MAX);
        if (recording->moments.count && time_ns <= vec_last(&recording->moments)->time_ns)
            input_fail(input, "its moments are out of order");
        vec_push(
            &recording->moments,
            (struct recorded_moment){input_id(input, TABLE_MOMENT), time_ns,
                                     sql_clamp(row.wall_offset_ns, -time_ns, TIME_MAX - time_ns),
                                     sql_clamp(row.last_sample, 0, INT64_MAX - 1)});
        if (sql_to_integer(row.baseline))
            recording->baseline_ns = time_ns;
    }
    if (!recording->moments.count && !input->error && !input->is_shared)
        input->error = xstrcopy("the recording is empty: it was stopped before its first interval");
}

static void load_problems(struct recording *recording)
{
    struct db_input *const input = &recording->input;
    INPUT_EACH (union problem_row, row, input, TABLE_PROBLEM, INT64_MIN, INT64_MAX) {
        /* The row with no moment marks the file as unfinished, which is normal while it grows. */
        const bool is_about_file = row.moment.type == SQL_NULL;
        if (is_about_file && input->is_growing)
            continue;
        const enum problem_kind kind = problem_with_code(sql_to_text(row.code));
        char *const text = xprintf("%s%s%s", is_about_file ? recording->path : "",
                                   is_about_file ? ": " : "", sql_to_text(row.message));
        vec_push(
            &recording->problems,
            (struct recorded_problem){sql_to_integer(row.moment),
                                      {kind < PROBLEM_KINDS ? kind : PROBLEM_UNREADABLE,
                                       sql_to_amount(row.count), text_repair(text, SIZE_MAX)}});
        free(text);
    }
}

void recording_open(struct recording *recording, struct catalog *catalog, const char *path,
                    sqlite3 *db)
{
    struct db_input *const input = &recording->input;
    *recording = (struct recording){xstrcopy(path), .references = {input, .catalog = catalog},
                                    .decoder.references = &recording->references};
    if (db)
        input_open_shared(input, db);
    else
        input_open(input, path);
    load_moments(recording);
    references_load(&recording->references);
    load_problems(recording);
    recording->file_bytes =
        INPUT_NUMBER(input, "PRAGMA page_size", 0) * INPUT_NUMBER(input, "PRAGMA page_count", 0);
    input_end(input);
}

/* Problems that were stored after the last moment are reported with the last moment. */
static void report_problems(struct recording *recording, int64_t moment, const struct sink *sink)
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

/* The transaction ends before the sink is called, since the sink may block on a pipe. */
static bool read_update(struct recording *recording, int64_t moment, struct update *update)
{
    struct db_input *const input = &recording->input;
    union sample_row row;
    begin_reading(recording);
    input_select(input, TABLE_SAMPLE, recording->next_sample, INT64_MAX - 1);
    const bool found =
        input_next(input, TABLE_SAMPLE, row.all) && sql_to_integer(row.moment) <= moment;
    if (found) {
        const int64_t id = input_id(input, TABLE_SAMPLE);
        if (id < recording->next_sample || id == INT64_MAX)
            input_fail(input, "its samples are out of order");
        else
            recording->next_sample = id + 1;
        decoder_read(&recording->decoder, id, &row, update);
    }
    input_end(input);
    return found && !input->error;
}

static void read_all_up_to(struct recording *recording, int64_t moment, int64_t time_ns,
                           const struct sink *sink)
{
    struct db_input *const input = &recording->input;
    begin_reading(recording);
    struct map updates = seek_read(&recording->decoder, moment, &recording->next_sample);
    recording->next_sample = MIN(recording->next_sample, INT64_MAX - 1) + 1;
    input_end(input);

    MAP_EACH (struct update, update, &updates) {
        update->snapshot.time_ns = time_ns;
        if (!input->error)
            sink->update(sink->context, update);
        update_free(update);
    }
    map_free(&updates);
}

void recording_read_moment(struct recording *recording, int64_t time_ns, const struct sink *sink)
{
    const size_t index = recording->next_moment++;
    const struct recorded_moment *const moment = &recording->moments.items[index];
    report_problems(recording, moment->id, sink);
    if (recording->is_seeking) {
        recording->is_seeking = false;
        read_all_up_to(recording, moment->id, time_ns, sink);
        return;
    }

    struct update update = {0};
    recording->decoder.skip_spans_since_ns =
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

void recording_rewind(struct recording *recording, int64_t seek_ns, int64_t spans_from_ns)
{
    const size_t count = count_up_to(recording, seek_ns);
    recording->is_seeking = count > 1;
    recording->next_moment = recording->is_seeking ? count - 1 : 0;
    recording->spans_from_ns = spans_from_ns;
    recording->next_problem = 0;
    recording->next_sample = recording->decoder.last_span = 0;
    free(recording->input.error);
    recording->input.error = NULL;
}

void recording_close(struct recording *recording)
{
    state_cache_free(&recording->decoder.open_task_cache);
    references_free(&recording->references);
    input_close(&recording->input);
    VEC_EACH (recorded, &recording->problems)
        free(recorded->problem.message);
    vec_free(&recording->problems);
    vec_free(&recording->moments);
    free(recording->path);
}
