#include "store/read/recording.h"

#include "store/read/seek.h"

static void load_moments(struct recording *recording)
{
    struct database *const input = recording->input;
    INPUT_EACH (union moment_row, row, input, TABLE_MOMENT, INT64_MIN, INT64_MAX) {
        const int64_t time_ns = sql_clamp(row.time_ns, 1, TIME_MAX);
        if (recording->moments.count && time_ns <= vec_last(&recording->moments)->time_ns)
            input_fail(input, "its moments are out of order");
        vec_push(
            &recording->moments,
            (struct recorded_moment){input_id(input, TABLE_MOMENT), time_ns,
                                     sql_clamp(row.wall_offset_ns, -time_ns, TIME_MAX - time_ns)});
        if (sql_to_integer(row.baseline))
            recording->baseline_ns = time_ns;
    }
}

static void load_problems(struct recording *recording)
{
    struct database *const input = recording->input;
    INPUT_EACH (union problem_row, row, input, TABLE_PROBLEM, INT64_MIN, INT64_MAX) {
        /* The row with no moment marks the file as unfinished, which is normal while it grows. */
        const bool is_about_file = row.moment.type == SQL_NULL;
        if (is_about_file && input->is_being_recorded)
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

static void load_triggers(struct recording *recording)
{
    INPUT_EACH (union trigger_row, row, recording->input, TABLE_TRIGGER, INT64_MIN, INT64_MAX) {
        const int64_t time_ns = sql_to_time(row.time_ns);
        vec_push(&recording->triggers,
                 (struct trigger){time_ns, sql_clamp(row.last_ns, time_ns, TIME_MAX),
                                  sql_to_amount(row.count), sql_copy_text(row.condition),
                                  sql_to_pid(row.pid), sql_copy_text(row.task),
                                  sql_to_amount(row.duration_ns), sql_copy_text(row.message),
                                  sql_to_time(row.worst_ns), sql_copy_text(row.finding),
                                  sql_copy_text(row.finding_code), sql_to_amount(row.finding_ns)});
    }
}

void recording_open(struct recording *recording, struct catalog *catalog, const char *path,
                    struct database *input)
{
    *recording = (struct recording){path, input, .decoder = {input, .catalog = catalog}};
    input_begin(input);
    load_moments(recording);
    decoder_open(&recording->decoder);
    load_problems(recording);
    load_triggers(recording);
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
    input_begin(recording->input);
    if (recording->input->is_being_recorded)
        decoder_load_new_paths(&recording->decoder);
}

/* The transaction ends before the sink is called, since the sink may block on a pipe. */
static bool read_update(struct recording *recording, size_t index, struct update *update)
{
    struct database *const input = recording->input;
    const struct recorded_moment *const moment = &recording->moments.items[index];
    union sample_row row;
    begin_reading(recording);
    input_select(input, TABLE_SAMPLE, recording->next_sample, INT64_MAX - 1);
    const bool found =
        input_next(input, TABLE_SAMPLE, row.all) && sql_to_integer(row.moment) <= moment->id;
    if (found) {
        const int64_t id = input_id(input, TABLE_SAMPLE);
        if (id < recording->next_sample || id == INT64_MAX)
            input_fail(input, "its samples are out of order");
        else
            recording->next_sample = id + 1;
        decoder_read_state(&recording->decoder, id, &row, update);
        decoder_read_changes(&recording->decoder, id, update);
        if (!index || moment->time_ns >= recording->spans_from_ns)
            decoder_read_spans(&recording->decoder, id, update);
        else if (!input->error)
            mark_spans_missing(update, moment[-1].time_ns);
        decoder_read_slow(&recording->decoder, id, update);
        decoder_read_stack_samples(&recording->decoder, id, update->snapshot.until_ns,
                                   &update->samples);
    }
    input_end(input);
    return found && !input->error;
}

static void read_sum_up_to(struct recording *recording, int64_t moment, int64_t time_ns,
                           const struct sink *sink)
{
    struct database *const input = recording->input;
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
        read_sum_up_to(recording, moment->id, time_ns, sink);
        return;
    }

    struct update update = {0};
    for (; read_update(recording, index, &update); update_clear(&update)) {
        update.snapshot.time_ns = time_ns;
        sink->update(sink->context, &update);
    }
    update_free(&update);
}

size_t recording_count_up_to(const struct recording *recording, int64_t time_ns)
{
    return vec_partition_point(moment, &recording->moments, moment->time_ns <= time_ns);
}

void recording_rewind(struct recording *recording, int64_t seek_ns, int64_t spans_from_ns)
{
    const size_t count = recording_count_up_to(recording, seek_ns);
    recording->is_seeking = count > 1;
    recording->next_moment = recording->is_seeking ? count - 1 : 0;
    recording->spans_from_ns = spans_from_ns;
    recording->next_problem = 0;
    recording->next_sample = recording->decoder.last_span = 0;
}

void recording_close(struct recording *recording)
{
    decoder_close(&recording->decoder);
    VEC_EACH (recorded, &recording->problems)
        free(recorded->problem.message);
    vec_free(&recording->problems);
    vec_free(&recording->moments);
    triggers_free(&recording->triggers);
}
