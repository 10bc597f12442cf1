#include "store/read/state_decoder.h"

#include <math.h>

#include "store/format/encodings.h"

/* An open task whose age and measures are still encoded; see open_figure_encode. */
struct stored_open {
    struct open_task task;
    int64_t age, measures[MEASURE_COUNT];
};

struct stored_open_list {
    int64_t id;
    VEC(struct stored_open) tasks;
};

struct state_reader {
    const struct references *references;
    struct snapshot *snapshot;
    struct stored_open_list *open_list;
};

static void add_thread(const struct state_reader *reader, const union thread_row *row)
{
    const struct references *const references = reader->references;
    struct snapshot *const snapshot = reader->snapshot;
    const char kernel_state = sql_to_text(row->kernel_state)[0];
    struct thread_state thread = {
        .id = sql_to_unsigned(row->thread),
        .tid = sql_to_pid(row->tid),
        .begin_ns = sql_to_time(row->begin_ns),
        .end_ns = sql_to_time(row->end_ns),
        .cpu_ns = row->cpu_ns.type ? sql_to_time(row->cpu_ns) : -1,
        .knows_ready = row->run_queue_ns.type != SQL_NULL,
        .ready_ns = sql_to_amount(row->run_queue_ns),
        .waits_in = row->waits_in.type ? references_name(references, row->waits_in) : NULL,
        .holder_tid = sql_to_pid(row->holder_tid),
        .stack = row->stack.type ? references_path(references, row->stack, true) : NULL};
    if (kernel_state > ' ' && kernel_state <= 'z')
        thread.kernel_state = kernel_state;
    thread_state_set_name(&thread, sql_to_text(row->name));
    if (thread.id <= (snapshot->threads.count ? vec_last(&snapshot->threads)->id : 0))
        input_fail(references->input, "its threads are out of order");
    vec_push(&snapshot->threads, thread);
}

static void add_open(const struct state_reader *reader, const union open_task_row *row,
                     bool is_facet)
{
    struct stored_open open = {
        .task = {.thread = sql_to_unsigned(row->thread),
                 .path = references_path(reader->references, row->path, is_facet),
                 .begin_ns = sql_to_time(row->begin_ns),
                 .count = MAX(sql_to_amount(row->count), 1),
                 .stopped = sql_to_integer(row->stopped) != 0,
                 .id = sql_to_unsigned(row->itt_id),
                 .parent_id = sql_to_unsigned(row->itt_parent_id),
                 /* A snapshot owns the metadata of tasks only. */
                 .metadata = is_facet ? NULL : metadata_decode(row->metadata, row->metadata_pairs)},
        .age = sql_to_integer(row->age_ns)};
    for (int i = 0; i < MEASURE_COUNT; i++)
        open.measures[i] = sql_to_integer(row->measures[i]);
    vec_push(&reader->open_list->tasks, open);
}

static void add_counter(const struct state_reader *reader, const union counter_row *row)
{
    struct counter counter = {references_name(reader->references, row->domain),
                              references_name(reader->references, row->name), NUMBER_UNSIGNED,
                              .bits = (uint64_t)sql_to_integer(row->value)};
    while (counter.type < NUMBER_REAL &&
           strcmp(counter_type_name(counter.type), sql_to_text(row->type)) != 0)
        counter.type++;
    /* SQLite stores NaN as null. */
    if (counter.type == NUMBER_REAL)
        counter.real = row->value.type == SQL_REAL   ? row->value.real
                       : row->value.type == SQL_NULL ? NAN
                                                     : (double)sql_to_integer(row->value);
    vec_push(&reader->snapshot->counters, counter);
}

static void add_warning(const struct state_reader *reader, const union warning_row *row)
{
    const enum warning code = warning_with_code(sql_to_text(row->code));
    if (code < WARNINGS)
        reader->snapshot->warnings[code] = sql_to_amount(row->count);
}

union state_row {
    union thread_row thread;
    union open_task_row open;
    union counter_row counter;
    union warning_row warning;
    struct sql_value all[sizeof(union open_task_row) / sizeof(struct sql_value)]; /* the widest */
};

/* Returns how many rows there were. */
static int64_t read_range(const struct state_reader *reader, enum recording_table table,
                          int64_t first, int64_t last)
{
    int64_t count = 0;
    INPUT_EACH (union state_row, row, reader->references->input, table, first, last) {
        if (table == TABLE_THREAD)
            add_thread(reader, &row.thread);
        else if (table == TABLE_COUNTER)
            add_counter(reader, &row.counter);
        else if (table == TABLE_WARNING)
            add_warning(reader, &row.warning);
        else
            add_open(reader, &row.open, table == TABLE_OPEN_FACET);
        count++;
    }
    return count;
}

struct row_range {
    int64_t first, count;
};

static int by_first_row(const void *a, const void *b)
{
    return COMPARE(((const struct row_range *)a)->first, ((const struct row_range *)b)->first);
}

/* Overlapping ranges would let a small hostile file use any amount of memory. */
static bool are_disjoint(const struct row_range *parts, size_t count)
{
    struct row_range *const sorted = xcopy(parts, count * sizeof *parts);
    qsort(sorted, count, sizeof *sorted, by_first_row);
    size_t checked = 1;
    while (checked < count &&
           sorted[checked - 1].first + sorted[checked - 1].count <= sorted[checked].first)
        checked++;
    free(sorted);
    return checked == count;
}

/* In format 1 a sample has its own rows, so `list` is the sample's id. */
static void read_list(const struct state_reader *reader, enum recording_table table, int64_t list)
{
    struct db_input *const input = reader->references->input;
    if (input->version == 1) {
        read_range(reader, table, list, list);
        return;
    }
    if (!list)
        return;

    VEC(struct row_range) parts = {0};
    INPUT_EACH (union list_part_row, row, input, TABLE_LIST_PART, list, list)
        vec_push(&parts, (struct row_range){sql_clamp(row.first_row, 0, INT64_MAX / 2),
                                            sql_clamp(row.row_count, 0, INT64_MAX / 2)});
    if (!parts.count || !are_disjoint(parts.items, parts.count))
        input_fail(input, "a list makes no sense");
    VEC_EACH (part, &parts)
        if (read_range(reader, table, part->first, part->first + part->count - 1) != part->count)
            input_fail(input, "a list names a row that is not there");
    vec_free(&parts);
}

static void clear_open_list(struct stored_open_list *list)
{
    VEC_EACH (open, &list->tasks)
        free(open->task.metadata);
    vec_free(&list->tasks);
}

static void add_open_tasks(const struct stored_open_list *list, int64_t until_ns, open_tasks *tasks)
{
    VEC_EACH (open, &list->tasks) {
        struct open_task *const task = vec_push(tasks, open->task);
        const int64_t elapsed_ns = until_ns - task->begin_ns;
        task->metadata = metadata_copy(task->metadata);
        task->age_ns = open_figure_decode(open->age, elapsed_ns);
        for (int i = 0; i < MEASURE_COUNT; i++)
            task->measures.all[i] = open_figure_decode(open->measures[i], elapsed_ns);
    }
}

static void read_sample_columns(const struct references *references, const union sample_row *sample,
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
    snapshot->standby_ns = sql_to_amount(sample->standby_ns);
    if (sample->ignored_calls.type)
        snapshot->ignored_calls = references_name(references, sample->ignored_calls);
}

void state_decode(struct map *cache, const struct references *references, int64_t id,
                  union sample_row *sample, struct snapshot *snapshot)
{
    const int64_t process = sql_to_integer(sample->process);
    struct stored_open_list *const tasks = MAP_GET(struct stored_open_list, cache, process);
    struct stored_open_list facets = {0};
    read_sample_columns(references, sample, snapshot);

    for (enum recording_table table = FIRST_STATE_TABLE; table < TABLES; table++) {
        const int64_t list =
            references->input->version == 1 ? id : sql_to_integer(*schema_list_of(sample, table));
        if (table == TABLE_OPEN_TASK) {
            if (list && tasks->id == list)
                continue;
            clear_open_list(tasks);
            tasks->id = list;
        }
        read_list(&(struct state_reader){references, snapshot,
                                         table == TABLE_OPEN_TASK ? tasks : &facets},
                  table, list);
    }
    add_open_tasks(tasks, snapshot->until_ns, &snapshot->open);
    add_open_tasks(&facets, snapshot->until_ns, &snapshot->open_facets);

    clear_open_list(&facets);
    if (snapshot->state != PROCESS_ALIVE || references->input->error) {
        clear_open_list(tasks);
        map_remove(cache, tasks);
    }
}

void state_cache_free(struct map *cache)
{
    MAP_EACH (struct stored_open_list, list, cache)
        clear_open_list(list);
    map_free(cache);
}
