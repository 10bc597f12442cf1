/* Decodes snapshots. Their rows are stored in shared lists, which write/encoder.c describes. */
#include <math.h>

#include "store/format/encodings.h"
#include "store/read/decoder.h"

/* An idle process may repeat one long list of open tasks for hours, so its last list is cached. */
struct cached_open_tasks {
    int64_t id;               /* of the list */
    struct snapshot snapshot; /* only its open tasks are set; ages and measures stay encoded */
};

static void add_thread(const struct decoder *decoder, struct snapshot *snapshot,
                       const union thread_row *row)
{
    const char kernel_state = sql_to_text(row->kernel_state)[0];
    struct thread_state thread = {
        .id = sql_to_unsigned(row->thread),
        .tid = sql_to_pid(row->tid),
        .begin_ns = sql_to_time(row->begin_ns),
        .end_ns = sql_to_time(row->end_ns),
        .cpu_ns = row->cpu_ns.type ? sql_to_time(row->cpu_ns) : -1,
        .knows_ready = row->run_queue_ns.type != SQL_NULL,
        .ready_ns = sql_to_amount(row->run_queue_ns),
        .waits_in = row->waits_in.type ? decoder_name(decoder, row->waits_in) : NULL,
        .wait_type = wait_type_named(sql_to_text(row->wait)),
        .holder_tid = sql_to_pid(row->holder_tid),
        .stack = row->stack.type ? decoder_path(decoder, row->stack, true) : NULL};
    if (kernel_state > ' ' && kernel_state <= 'z')
        thread.kernel_state = kernel_state;
    thread_state_set_name(&thread, sql_to_text(row->name));
    if (thread.id <= (snapshot->threads.count ? vec_last(&snapshot->threads)->id : 0))
        input_fail(decoder->input, "its threads are out of order");
    vec_push(&snapshot->threads, thread);
}

/* The age and the measures stay encoded until decode_figures. */
static void add_open(const struct decoder *decoder, struct snapshot *snapshot,
                     const union open_task_row *row, bool is_facet)
{
    struct open_task task = {
        .thread = sql_to_unsigned(row->thread),
        .path = decoder_path(decoder, row->path, is_facet),
        .begin_ns = sql_to_time(row->begin_ns),
        .age_ns = (uint64_t)sql_to_integer(row->age_ns),
        .count = MAX(sql_to_amount(row->count), 1),
        .stopped = sql_to_integer(row->stopped) != 0,
        .id = sql_to_unsigned(row->itt_id),
        .parent_id = sql_to_unsigned(row->itt_parent_id),
        /* A snapshot owns the metadata of tasks only. */
        .metadata = is_facet ? NULL : metadata_decode(row->metadata, row->metadata_pairs)};
    for (int i = 0; i < MEASURE_COUNT; i++)
        task.measures.all[i] = (uint64_t)sql_to_integer(row->measures[i]);
    vec_push(is_facet ? &snapshot->open_facets : &snapshot->open, task);
}

static void add_counter(const struct decoder *decoder, struct snapshot *snapshot,
                        const union counter_row *row)
{
    struct counter counter = {decoder_name(decoder, row->domain), decoder_name(decoder, row->name),
                              NUMBER_UNSIGNED, .bits = (uint64_t)sql_to_integer(row->value)};
    while (counter.type < NUMBER_REAL &&
           strcmp(counter_type_name(counter.type), sql_to_text(row->type)) != 0)
        counter.type++;
    /* SQLite stores NaN as null. */
    if (counter.type == NUMBER_REAL)
        counter.real = row->value.type == SQL_REAL   ? row->value.real
                       : row->value.type == SQL_NULL ? NAN
                                                     : (double)sql_to_integer(row->value);
    vec_push(&snapshot->counters, counter);
}

static void add_warning(struct snapshot *snapshot, const union warning_row *row)
{
    const enum warning code = warning_with_code(sql_to_text(row->code));
    if (code < WARNINGS)
        snapshot->warnings[code] = sql_to_amount(row->count);
}

union state_row {
    union thread_row thread;
    union open_task_row open;
    union counter_row counter;
    union warning_row warning;
    struct sql_value all[sizeof(union open_task_row) / sizeof(struct sql_value)]; /* the widest */
};

static void add_row(const struct decoder *decoder, struct snapshot *snapshot,
                    enum recording_table table, const union state_row *row)
{
    if (table == TABLE_THREAD)
        add_thread(decoder, snapshot, &row->thread);
    else if (table == TABLE_COUNTER)
        add_counter(decoder, snapshot, &row->counter);
    else if (table == TABLE_WARNING)
        add_warning(snapshot, &row->warning);
    else
        add_open(decoder, snapshot, &row->open, table == TABLE_OPEN_FACET);
}

/* In format 1 a sample has its own rows, so `list` is the sample's id. */
static void read_list(const struct decoder *decoder, struct snapshot *snapshot,
                      enum recording_table table, int64_t list)
{
    struct database *const input = decoder->input;
    if (input->version == 1) {
        INPUT_EACH (union state_row, row, input, table, list, list)
            add_row(decoder, snapshot, table, &row);
        return;
    }

    struct map seen = {0};
    INPUT_EACH (union list_part_row, part, input, TABLE_LIST_PART, list, list) {
        int64_t id = sql_clamp(part.first_row, 0, INT64_MAX / 2);
        const int64_t end = id + sql_clamp(part.row_count, 0, INT64_MAX / 2);
        INPUT_EACH (union state_row, row, input, table, id, end - 1) {
            /* Repeated rows would let a small hostile file use any amount of memory. */
            bool *const is_repeated = MAP_GET(bool, &seen, id);
            if (*is_repeated)
                input_fail(input, "a list makes no sense");
            *is_repeated = true;
            add_row(decoder, snapshot, table, &row);
            id++;
        }
        if (id != end)
            input_fail(input, "a list names a row that is not there");
    }
    if (list && !map_count(&seen))
        input_fail(input, "a list makes no sense");
    map_free(&seen);
}

static void decode_figures(open_tasks *tasks, int64_t until_ns)
{
    VEC_EACH (task, tasks) {
        const int64_t elapsed_ns = until_ns - task->begin_ns;
        task->age_ns = open_figure_decode((int64_t)task->age_ns, elapsed_ns);
        for (int i = 0; i < MEASURE_COUNT; i++)
            task->measures.all[i] = open_figure_decode((int64_t)task->measures.all[i], elapsed_ns);
    }
}

static void read_sample_columns(const struct decoder *decoder, const union sample_row *sample,
                                struct snapshot *snapshot)
{
    snapshot->until_ns = sql_to_time(sample->until_ns);
    while (snapshot->state < PROCESS_TERMINATED &&
           strcmp(process_state_name(snapshot->state), sql_to_text(sample->state)) != 0)
        snapshot->state++;
    while (snapshot->collection < COLLECTIONS - 1 &&
           strcmp(collection_name(snapshot->collection), sql_to_text(sample->collection)) != 0)
        snapshot->collection++;
    snapshot->end_estimated = sql_to_integer(sample->end_estimated) != 0;
    snapshot->dropped = sql_to_amount(sample->dropped);
    snapshot->knows_cpu = sample->process_cpu_ns.type != SQL_NULL;
    snapshot->cpu_ns = sql_to_amount(sample->process_cpu_ns);
    snapshot->rss_bytes = sql_to_amount(sample->rss_bytes);
    snapshot->anonymous_bytes = sql_to_amount(sample->anonymous_bytes);
    snapshot->standby_ns = sql_to_amount(sample->standby_ns);
    if (sample->ignored_calls.type)
        snapshot->ignored_calls = decoder_name(decoder, sample->ignored_calls);
}

void decoder_read_state(struct decoder *decoder, int64_t id, union sample_row *sample,
                        struct update *update)
{
    const int64_t process = sql_to_integer(sample->process);
    struct snapshot *const snapshot = &update->snapshot;
    struct cached_open_tasks *const cached =
        MAP_GET(struct cached_open_tasks, &decoder->open_task_cache, process);
    if (!(update->identity = MAP_FIND(struct identity, &decoder->processes, process)))
        input_fail(decoder->input, "a sample names a process that is not there");
    read_sample_columns(decoder, sample, snapshot);

    for (enum recording_table table = FIRST_STATE_TABLE; table < TABLES; table++) {
        const int64_t list =
            decoder->input->version == 1 ? id : sql_to_integer(*schema_list_of(sample, table));
        if (table != TABLE_OPEN_TASK) {
            read_list(decoder, snapshot, table, list);
        } else if (!list || list != cached->id) {
            snapshot_free(&cached->snapshot);
            read_list(decoder, &cached->snapshot, table, list);
            cached->id = list;
        }
    }
    VEC_EACH (task, &cached->snapshot.open)
        vec_push(&snapshot->open, *task)->metadata = metadata_copy(task->metadata);
    decode_figures(&snapshot->open, snapshot->until_ns);
    decode_figures(&snapshot->open_facets, snapshot->until_ns);

    if (snapshot->state != PROCESS_ALIVE || decoder->input->error) {
        snapshot_free(&cached->snapshot);
        map_remove(&decoder->open_task_cache, cached);
    }
}

void decoder_free_open_task_cache(struct decoder *decoder)
{
    MAP_EACH (struct cached_open_tasks, list, &decoder->open_task_cache)
        snapshot_free(&list->snapshot);
    map_free(&decoder->open_task_cache);
}
