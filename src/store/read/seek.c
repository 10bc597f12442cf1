#include "store/read/seek.h"

static struct seek_process *sums_of(struct seek_sums *sums, int64_t id, int64_t sample)
{
    struct seek_process *const process = MAP_GET(struct seek_process, &sums->processes, id);
    process->process = id;
    process->sample = sample;
    return process;
}

static void add_row(struct seek_process *process, struct database *input,
                    const union change_row *row, bool is_facet)
{
    struct update scratch = {0};
    const struct change *const change = change_from_row(input, row, &scratch);
    change_sums_add(&process->sums,
                    (struct change_key){sql_to_integer(row->path), change->thread, is_facet},
                    &scratch, change);
    update_free(&scratch);
}

static void visit_from_checkpoint(struct seek_sums *sums, struct seek_process *process)
{
    if (process && sums->visit)
        sums->visit(sums->context, process,
                    database_number(sums->input,
                                    "SELECT state != 'alive' FROM sample WHERE id = ?1",
                                    process->sample));
}

/* Reads the last checkpoint up to the moment. Returns the last sample that it covers. */
static int64_t read_checkpoint(struct seek_sums *sums, int64_t moment)
{
    struct database *const input = sums->input;
    const int64_t at =
        database_number(input, "SELECT max(moment) FROM checkpoint WHERE moment <= ?1", moment);
    struct seek_process *process = NULL;
    int64_t last_sample = 0;
    INPUT_EACH (union checkpoint_row, row, input, TABLE_CHECKPOINT, at, at) {
        if (process && process->process != sql_to_integer(row.process))
            visit_from_checkpoint(sums, process);
        process =
            sums_of(sums, sql_to_integer(row.process), sql_clamp(row.sample, 0, INT64_MAX / 2));
        last_sample = MAX(last_sample, process->sample);
        if (row.change.path.type)
            add_row(process, input, &row.change, sql_to_integer(row.is_facet) != 0);
    }
    visit_from_checkpoint(sums, process);
    return last_sample;
}

void seek_sum_up_to(struct seek_sums *sums, int64_t moment)
{
    struct database *const input = sums->input;
    const int64_t last_covered_sample = input->version >= 2 ? read_checkpoint(sums, moment) : 0;
    INPUT_EACH (union sample_row, sample, input, TABLE_SAMPLE, last_covered_sample + 1,
                INT64_MAX - 1) {
        if (sql_to_integer(sample.moment) > moment)
            break;
        const int64_t id = input_id(input, TABLE_SAMPLE);
        struct seek_process *const process = sums_of(sums, sql_to_integer(sample.process), id);
        for (int is_facet = 0; is_facet <= 1; is_facet++)
            INPUT_EACH (union change_row, row, input, change_table(is_facet), id, id)
                add_row(process, input, &row, is_facet);
        if (sums->visit)
            sums->visit(sums->context, process,
                        strcmp(sql_to_text(sample.state), process_state_name(PROCESS_ALIVE)) != 0);
    }
}

/*
 * Finds the samples that hold the three slowest instances, and the newest, of each path of each
 * process. An instance is stored again when it gains descendants, so only its last row counts.
 */
static const char slow_samples_sql[] =
    "SELECT DISTINCT process, last FROM (SELECT process, last, max(last) OVER same AS newest,"
    "  row_number() OVER (same ORDER BY duration_ns DESC, last DESC) AS place"
    " FROM (SELECT process, path, duration_ns, max(sample) AS last FROM slow CROSS JOIN sample"
    "  ON sample.id = slow.sample WHERE slow.sample <= ?1 GROUP BY process, path, instance)"
    " WINDOW same AS (PARTITION BY process, path)) "
    "WHERE place <= 3 OR last = newest ORDER BY last";

/* Finds the last few stored updates of process ?1, up to id ?2, that end at or after time ?3. */
static const char covering_samples_sql[] =
    "SELECT id, until_ns FROM (SELECT id, until_ns FROM sample WHERE process = ?1 AND id <= ?2"
    " ORDER BY id DESC LIMIT 8) WHERE until_ns >= ?3";

/* So that a seek stays quick, only this many of the slowest instances get their stacks. */
enum { MAX_SLOW_WITH_STACKS = 64 };

struct covering_sample {
    int64_t id, until_ns;
};

struct loaded_slow {
    int64_t process, sample, begin_ns;
    uint64_t duration_ns;
};

typedef VEC(struct loaded_slow) loaded_slow_list;

static void add_stacks_of_slow(const struct decoder *decoder, loaded_slow_list *list,
                               const struct map *updates)
{
    struct map seen = {0}; /* the ids of the stored updates that have been read */
    vec_sort_by(slow, list, DESCENDING(slow->duration_ns));
    list->count = MIN(list->count, MAX_SLOW_WITH_STACKS);
    VEC_EACH (slow, list) {
        numbers found = DATABASE_QUERY(decoder->input, covering_samples_sql, slow->process,
                                       slow->sample, slow->begin_ns);
        NUMBERS_EACH (struct covering_sample, sample, &found) {
            bool *const is_read = MAP_GET(bool, &seen, sample->id);
            if (!*is_read)
                decoder_read_stack_samples(
                    decoder, sample->id, CLAMP(sample->until_ns, 0, TIME_MAX),
                    &MAP_FIND(struct update, updates, slow->process)->samples);
            *is_read = true;
        }
        vec_free(&found);
    }
    map_free(&seen);
}

struct slow_sample {
    int64_t process, sample;
};

/* `updates` maps the id of each process's row to its update. */
static void add_slow(const struct decoder *decoder, int64_t last_sample, const struct map *updates)
{
    numbers found = DATABASE_QUERY(decoder->input, slow_samples_sql, last_sample);
    loaded_slow_list loaded = {0};
    NUMBERS_EACH (struct slow_sample, slow, &found) {
        struct update *const update = MAP_FIND(struct update, updates, slow->process);
        if (!update)
            continue;
        size_t i = update->slow.count;
        decoder_read_slow(decoder, slow->sample, update);
        for (; i < update->slow.count; i++)
            vec_push(&loaded, (struct loaded_slow){slow->process, slow->sample,
                                                   update->slow.items[i].begin_ns,
                                                   slow_duration_ns(&update->slow.items[i])});
    }
    if (decoder->input->version >= 3)
        add_stacks_of_slow(decoder, &loaded, updates);
    vec_free(&loaded);
    vec_free(&found);
}

static void read_process(struct decoder *decoder, const struct seek_process *process,
                         struct update *update)
{
    union sample_row row;
    input_select(decoder->input, TABLE_SAMPLE, process->sample, process->sample);
    if (!input_next(decoder->input, TABLE_SAMPLE, row.all) ||
        sql_to_integer(row.process) != process->process) {
        input_fail(decoder->input, "a checkpoint names a sample that is not there");
        return;
    }
    decoder_read_state(decoder, process->sample, &row, update);
    MAP_EACH (const struct change_sum, sum, &process->sums) {
        const struct change_key *const key = map_key(sum);
        change_sum_export(sum, update)->path =
            decoder_path(decoder, sql_integer(key->path), key->is_facet);
    }
    if (!decoder->input->error)
        mark_spans_missing(update, update->identity->begin_ns);
}

struct map seek_read(struct decoder *decoder, int64_t moment, int64_t *last_sample)
{
    struct seek_sums sums = {.input = decoder->input};
    struct map updates = {0};
    seek_sum_up_to(&sums, moment);
    *last_sample = 0;
    MAP_EACH (struct seek_process, process, &sums.processes) {
        read_process(decoder, process, MAP_GET(struct update, &updates, process->process));
        *last_sample = MAX(*last_sample, process->sample);
        change_sums_free(&process->sums);
    }
    if (sums.input->version >= 2)
        add_slow(decoder, *last_sample, &updates);
    map_free(&sums.processes);
    return updates;
}
