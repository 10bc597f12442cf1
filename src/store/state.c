#include "store/state.h"

#include <math.h>

#include "store/fields.h"

/* An open task whose age and measures are still as open_figure_encode gave them. */
struct stored_open {
    struct open_task task;
    int64_t age, measures[MEASURE_COUNT];
};

struct open_list {
    int64_t id;
    VEC(struct stored_open) tasks;
};

struct reading {
    const struct references *references;
    struct snapshot *snapshot;
    struct open_list *open_list;
};

/* Room for a row of any state table. */
union state_row {
    union thread_row thread;
    union open_row open;
    union counter_row counter;
    union warning_row warning;
    struct value all[MAX_COLUMNS];
};

static void take_thread(const struct reading *reading, const union state_row *any)
{
    const union thread_row *const row = &any->thread;
    const struct references *const references = reading->references;
    struct snapshot *const snapshot = reading->snapshot;
    const char kernel_state = value_string(row->kernel_state)[0];
    struct thread_state thread = {
        .id = value_to_unsigned(row->thread),
        .tid = value_to_pid(row->tid),
        .begin_ns = value_to_time(row->begin_ns),
        .end_ns = value_to_time(row->end_ns),
        .cpu_ns = row->cpu_ns.type ? value_to_time(row->cpu_ns) : -1,
        .knows_ready = row->run_queue_ns.type != VALUE_NULL,
        .ready_ns = value_to_amount(row->run_queue_ns),
        .waits_in = row->waits_in.type ? references_name(references, row->waits_in) : NULL,
        .holder_tid = value_to_pid(row->holder_tid),
        .stack = row->stack.type ? references_path(references, row->stack, true) : NULL};
    if (kernel_state > ' ' && kernel_state <= 'z')
        thread.kernel_state = kernel_state;
    thread_state_set_name(&thread, value_string(row->name));
    if (thread.id <= (snapshot->threads.count ? vec_last(&snapshot->threads)->id : 0))
        input_fail(references->input, "its threads are out of order");
    vec_push(&snapshot->threads, thread);
}

static void take_open(const struct reading *reading, const union open_row *row, bool is_facet)
{
    struct stored_open open = {
        .task = {.thread = value_to_unsigned(row->thread),
                 .path = references_path(reading->references, row->path, is_facet),
                 .begin_ns = value_to_time(row->begin_ns),
                 .count = MAX(value_to_amount(row->count), 1),
                 .stopped = value_id(row->stopped) != 0,
                 .id = value_to_unsigned(row->itt_id),
                 .parent_id = value_to_unsigned(row->itt_parent_id),
                 /* A snapshot owns the metadata of tasks only. */
                 .metadata =
                     is_facet ? NULL : value_to_metadata(row->metadata, row->metadata_pairs)},
        .age = value_id(row->age_ns)};
#define TAKE(name, is_time, since) open.measures[MEASURE_##name] = value_id(row->name);
    MEASURES(TAKE)
#undef TAKE
    vec_push(&reading->open_list->tasks, open);
}

static void take_open_task(const struct reading *reading, const union state_row *row)
{
    take_open(reading, &row->open, false);
}

static void take_open_facet(const struct reading *reading, const union state_row *row)
{
    take_open(reading, &row->open, true);
}

static void take_counter(const struct reading *reading, const union state_row *any)
{
    const union counter_row *const row = &any->counter;
    struct counter counter = {references_name(reading->references, row->domain),
                              references_name(reading->references, row->name), NUMBER_UNSIGNED,
                              .bits = (uint64_t)value_id(row->value)};
    while (counter.type < NUMBER_REAL &&
           strcmp(counter_type_name(counter.type), value_string(row->type)) != 0)
        counter.type++;
    /* SQLite stores NaN as null. */
    if (counter.type == NUMBER_REAL)
        counter.real = row->value.type == VALUE_REAL   ? row->value.real
                       : row->value.type == VALUE_NULL ? NAN
                                                       : (double)value_id(row->value);
    vec_push(&reading->snapshot->counters, counter);
}

static void take_warning(const struct reading *reading, const union state_row *row)
{
    const enum warning code = warning_with_code(value_string(row->warning.code));
    if (code < WARNINGS)
        reading->snapshot->warnings[code] = value_to_amount(row->warning.count);
}

/* Returns how many rows there were. */
static int64_t read_range(const struct reading *reading, enum recording_table table, int64_t first,
                          int64_t last)
{
    static void (*const takers[TABLES])(const struct reading *, const union state_row *) = {
        [TABLE_THREAD] = take_thread,
        [TABLE_OPEN_TASK] = take_open_task,
        [TABLE_OPEN_FACET] = take_open_facet,
        [TABLE_COUNTER] = take_counter,
        [TABLE_WARNING] = take_warning};
    struct input *const input = reading->references->input;
    int64_t count = 0;
    input_select(input, table, first, last);
    for (union state_row row; input_next(input, table, row.all); count++)
        takers[table](reading, &row);
    return count;
}

struct part {
    int64_t first, count;
};

static int by_first_row(const void *a, const void *b)
{
    return COMPARE(((const struct part *)a)->first, ((const struct part *)b)->first);
}

/* Parts that overlap would let a small file fill any memory. */
static bool are_apart(const struct part *parts, size_t count)
{
    struct part *const sorted = xcopy(parts, count * sizeof *parts);
    qsort(sorted, count, sizeof *sorted, by_first_row);
    size_t apart = 1;
    while (apart < count &&
           sorted[apart - 1].first + sorted[apart - 1].count <= sorted[apart].first)
        apart++;
    free(sorted);
    return apart == count;
}

/* In format 1 a sample has its own rows, so `list` is the sample's id. */
static void read_list(const struct reading *reading, enum recording_table table, int64_t list)
{
    struct input *const input = reading->references->input;
    if (input->version == 1) {
        read_range(reading, table, list, list);
        return;
    }
    if (!list)
        return;

    VEC(struct part) parts = {0};
    input_select(input, TABLE_LIST_PART, list, list);
    for (union list_part_row row; input_next(input, TABLE_LIST_PART, row.all);)
        vec_push(&parts, (struct part){value_clamped(row.first_row, 0, INT64_MAX / 2),
                                       value_clamped(row.row_count, 0, INT64_MAX / 2)});
    if (!parts.count || !are_apart(parts.items, parts.count))
        input_fail(input, "a list makes no sense");
    VEC_EACH (part, &parts)
        if (read_range(reading, table, part->first, part->first + part->count - 1) != part->count)
            input_fail(input, "a list names a row that is not there");
    vec_free(&parts);
}

static void clear_open_list(struct open_list *list)
{
    VEC_EACH (open, &list->tasks)
        free(open->task.metadata);
    vec_free(&list->tasks);
}

static void add_open_tasks(const struct open_list *list, int64_t until_ns, open_tasks *tasks)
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

static void read_figures(const struct references *references, const union sample_row *sample,
                         struct snapshot *snapshot)
{
    snapshot->until_ns = value_to_time(sample->until_ns);
    while (snapshot->state < PROCESS_TERMINATED &&
           strcmp(process_state_name(snapshot->state), value_string(sample->state)) != 0)
        snapshot->state++;
    while (snapshot->collection < COLLECTIONS - 1 &&
           strcmp(collection_name(snapshot->collection), value_string(sample->collection)) != 0)
        snapshot->collection++;
    snapshot->end_estimated = value_id(sample->end_estimated) != 0;
    snapshot->dropped = value_to_amount(sample->dropped);
    snapshot->knows_cpu = sample->process_cpu_ns.type != VALUE_NULL;
    snapshot->cpu_ns = value_to_amount(sample->process_cpu_ns);
    snapshot->standby_ns = value_to_amount(sample->standby_ns);
    if (sample->ignored_calls.type)
        snapshot->ignored_calls = references_name(references, sample->ignored_calls);
}

void state_read(struct state_cache *cache, const struct references *references, int64_t id,
                union sample_row *sample, struct snapshot *snapshot)
{
    const int64_t process = value_id(sample->process);
    struct open_list *const tasks = MAP_GET(struct open_list, &cache->by_process, process);
    struct open_list facets = {0};
    read_figures(references, sample, snapshot);

    for (enum recording_table table = FIRST_STATE_TABLE; table < TABLES; table++) {
        const int64_t list =
            references->input->version == 1 ? id : value_id(*schema_list_of(sample, table));
        if (table == TABLE_OPEN_TASK) {
            if (list && tasks->id == list)
                continue;
            clear_open_list(tasks);
            tasks->id = list;
        }
        read_list(
            &(struct reading){references, snapshot, table == TABLE_OPEN_TASK ? tasks : &facets},
            table, list);
    }
    add_open_tasks(tasks, snapshot->until_ns, &snapshot->open);
    add_open_tasks(&facets, snapshot->until_ns, &snapshot->open_facets);

    clear_open_list(&facets);
    if (snapshot->state != PROCESS_ALIVE || references->input->problem) {
        clear_open_list(tasks);
        map_remove(&cache->by_process, tasks);
    }
}

void state_cache_free(struct state_cache *cache)
{
    MAP_EACH (struct open_list, list, &cache->by_process)
        clear_open_list(list);
    map_free(&cache->by_process);
}
