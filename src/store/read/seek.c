#include "store/read/seek.h"

static struct seek_process *sums_of(struct seek_sums *sums, int64_t id, int64_t sample)
{
    struct seek_process *const process = MAP_GET(struct seek_process, &sums->processes, id);
    process->process = id;
    process->sample = sample;
    return process;
}

static void add_row(struct seek_process *process, struct db_input *input,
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
                    INPUT_NUMBER(sums->input, "SELECT state != 'alive' FROM sample WHERE id = ?1",
                                 process->sample));
}

/* Reads the last checkpoint up to the moment. Returns the last sample that it covers. */
static int64_t read_checkpoint(struct seek_sums *sums, int64_t moment)
{
    struct db_input *const input = sums->input;
    const int64_t at =
        INPUT_NUMBER(input, "SELECT max(moment) FROM checkpoint WHERE moment <= ?1", moment);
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
    struct db_input *const input = sums->input;
    const int64_t covered = input->version >= 2 ? read_checkpoint(sums, moment) : 0;
    INPUT_EACH (union sample_row, sample, input, TABLE_SAMPLE, covered + 1, INT64_MAX - 1) {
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

enum { SLOWEST_PER_PATH = 3 };

struct slow_summary {
    int64_t process, path, sample, instance, duration_ns;
};

/* The slowest instances of one path in one process, followed by its newest. */
struct slow_selection {
    struct slow_summary items[SLOWEST_PER_PATH + 1];
};

/* A later row of an instance replaces the earlier row. Another instance replaces the shortest. */
static void select_slow(struct map *by_path, const struct slow_summary *slow)
{
    const int64_t key[] = {slow->process, slow->path};
    struct slow_summary *const items = MAP_GET(struct slow_selection, by_path, key)->items;
    struct slow_summary *victim = items;
    for (int i = 0; i < SLOWEST_PER_PATH && victim->instance != slow->instance; i++)
        if (items[i].instance == slow->instance || items[i].duration_ns < victim->duration_ns)
            victim = &items[i];
    if (slow->duration_ns >= victim->duration_ns)
        *victim = *slow;
    items[SLOWEST_PER_PATH] = *slow;
}

static int by_sample(const void *a, const void *b)
{
    return COMPARE(((const struct slow_summary *)a)->sample,
                   ((const struct slow_summary *)b)->sample);
}

/* `updates` maps the id of each process's row to its update. */
static void add_slow(const struct references *references, int64_t last_sample,
                     const struct map *updates)
{
    struct map by_path = {0};
    numbers found = INPUT_QUERY(
        references->input,
        "SELECT process, path, sample, instance, duration_ns FROM slow CROSS JOIN sample "
        "ON sample.id = slow.sample WHERE slow.sample <= ?1",
        last_sample);
    NUMBERS_EACH (struct slow_summary, slow, &found)
        select_slow(&by_path, slow);

    VEC(struct slow_summary) selected = {0};
    MAP_EACH (const struct slow_selection, selection, &by_path)
        vec_append(&selected, selection->items, LENGTH(selection->items));
    vec_sort(&selected, by_sample);
    VEC_EACH (slow, &selected) {
        struct update *const update = MAP_FIND(struct update, updates, slow->process);
        if (update && (slow == selected.items || slow[-1].sample != slow->sample))
            decoder_read_slow(references, slow->sample, update);
    }
    vec_free(&selected);
    vec_free(&found);
    map_free(&by_path);
}

static void read_process(struct decoder *decoder, const struct seek_process *process,
                         struct update *update)
{
    const struct references *const references = decoder->references;
    union sample_row row;
    input_select(references->input, TABLE_SAMPLE, process->sample, process->sample);
    if (!input_next(references->input, TABLE_SAMPLE, row.all) ||
        sql_to_integer(row.process) != process->process) {
        input_fail(references->input, "a checkpoint names a sample that is not there");
        return;
    }
    decoder_read_state(decoder, process->sample, &row, update);
    MAP_EACH (const struct change_sum, sum, &process->sums) {
        const struct change_key *const key = map_key(sum);
        change_sum_export(sum, update)->path =
            references_path(references, sql_integer(key->path), key->is_facet);
    }
    if (!references->input->error)
        mark_spans_missing(update, update->identity->begin_ns);
}

struct map seek_read(struct decoder *decoder, int64_t moment, int64_t *last_sample)
{
    struct seek_sums sums = {.input = decoder->references->input};
    struct map updates = {0};
    seek_sum_up_to(&sums, moment);
    *last_sample = 0;
    MAP_EACH (struct seek_process, process, &sums.processes) {
        read_process(decoder, process, MAP_GET(struct update, &updates, process->process));
        *last_sample = MAX(*last_sample, process->sample);
        change_sums_free(&process->sums);
    }
    if (sums.input->version >= 2)
        add_slow(decoder->references, *last_sample, &updates);
    map_free(&sums.processes);
    return updates;
}
