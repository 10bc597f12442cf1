#include "store/write/encoder.h"

#include <inttypes.h>

#include "store/format/encodings.h"

/*
 * The latest list of one process in one state table, such as its threads. Each distinct row is
 * stored once. A sample refers to a list, whose parts are ranges of row ids, and shares the last
 * sample's list if nothing has changed. Any sample can thus be read without those before it.
 */
struct state_list {
    struct map rows;       /* struct listed_row, by the row's contents */
    numbers ids, next_ids; /* the rows of the latest list, and of the list being built */
    int64_t id;
    size_t extra_parts; /* ranges beyond the first of each list, since `rows` was last emptied */
};

struct listed_row {
    int64_t id;
    uint32_t uses; /* in the list being built */
};

struct encoded_process {
    int64_t id, first_moment;
    uint32_t revision; /* of the identity in its row */
    struct state_list lists[STATE_TABLES];
};

/* Bytes that are equal only for equal rows. They are valid until the next call. */
static bytes *row_key(struct encoder *encoder, enum recording_table table,
                      const struct sql_value *row)
{
    bytes *const key = &encoder->key;
    key->count = 0;
    vec_push(key, (char)table);
    for (const struct sql_value *value = row; value < row + schema_tables[table].column_count;
         value++) {
        const bool is_zero = value->type == SQL_INTEGER && value->integer == 0;
        vec_push(key, (char)(is_zero ? '0' : value->type));
        if (value->type == SQL_TEXT)
            vec_append(key, value->text, strlen(value->text) + 1);
        else if (value->type != SQL_NULL && !is_zero)
            vec_append(key, (const char *)&value->integer, sizeof value->integer);
    }
    return key;
}

/* Finds or writes the row of a path or a facet. */
static int64_t intern_row(struct encoder *encoder, enum recording_table table,
                          const struct sql_value *row)
{
    const bytes *const key = row_key(encoder, table, row);
    int64_t *const id = map_get(&encoder->recent_rows, key->items, key->count, sizeof *id);
    if (!*id) {
        const int64_t *const older = map_find(&encoder->older_rows, key->items, key->count);
        *id = older ? *older : writer_add(encoder->writer, table, row);
    }
    return *id;
}

/* The older generation is dropped to bound memory. A forgotten path only gets a second row. */
void encoder_release_paths(struct encoder *encoder)
{
    enum { MAX_RECENT_ROWS = 60000 };
    map_free(&encoder->path_ids);
    if (map_count(&encoder->recent_rows) <= MAX_RECENT_ROWS)
        return;
    map_free(&encoder->older_rows);
    encoder->older_rows = encoder->recent_rows;
    encoder->recent_rows = (struct map){0};
}

struct sql_value encoder_path_id(struct encoder *encoder, const struct path *path)
{
    if (!path)
        return (struct sql_value){0};
    int64_t *const id = MAP_GET(int64_t, &encoder->path_ids, path);
    if (*id)
        return sql_integer(*id);

    const struct path_key *const key = &path->key;
    const struct sql_value parent = encoder_path_id(encoder, key->parent);
    if (path_is_facet(path)) {
        const union facet_row row = {.task = encoder_path_id(encoder, path->task),
                                     .parent =
                                         sql_if(key->parent && path_is_facet(key->parent), parent),
                                     .kind = sql_text(kind_name(key->kind)),
                                     .domain = sql_text(key->domain),
                                     .name = sql_text(key->name),
                                     .clock = sql_nonzero(key->clock),
                                     .is_overflow = sql_integer(path_is_overflow_group(path)),
                                     .wait = sql_text(wait_type_name(key->wait.type)),
                                     .wait_object = sql_text(key->wait.object),
                                     .wait_detail = sql_text(key->wait.detail),
                                     .wait_id = sql_nonzero(key->wait.id),
                                     .wait_outcome = sql_text(wait_outcome_name(key->wait.outcome)),
                                     .wait_is_output = sql_nonzero(key->wait.is_output),
                                     .source = sql_text(path->source)};
        *id = intern_row(encoder, TABLE_FACET, row.all);
    } else {
        const union path_row row = {.parent = parent,
                                    .link = encoder_path_id(encoder, key->link),
                                    .kind = sql_text(kind_name(key->kind)),
                                    .domain = sql_text(key->domain),
                                    .name = sql_text(key->name),
                                    .clock = sql_nonzero(key->clock)};
        *id = intern_row(encoder, TABLE_PATH, row.all);
    }
    return sql_integer(*id);
}

/* Writes the row of a process, or replaces it. */
static void write_process(struct encoder *encoder, struct encoded_process *encoded,
                          const struct identity *process)
{
    struct db_writer *const writer = encoder->writer;
    if (encoded->id) {
        DATABASE_RUN(&writer->db, "DELETE FROM process WHERE id = ?1", encoded->id);
    } else {
        encoded->id = ++writer->last_ids[TABLE_PROCESS];
        encoded->first_moment = writer_next_moment(writer);
    }
    encoded->revision = process->revision;

    char *const argv = argv_encode(&process->argv);
    const struct short_text uid = format_short("%016" PRIx64, process->id);
    const union process_row row = {
        .uid = sql_text(uid.text),
        .pid = sql_integer(process->pid),
        .ppid = sql_integer(process->ppid),
        .host = sql_text(process->host),
        .name = sql_text(process->name),
        .label = sql_text(process->label),
        .argv = sql_text(argv),
        .begin_ns = sql_integer(process->begin_ns),
        .start_wall_ns = sql_integer(process->start_wall_ns),
        .domains = sql_text(process->domains),
        .bad_settings = sql_text(process->bad_settings),
        .folded_count = sql_amount(process->folded_count),
        .first_moment = sql_if(!process->folded_count, sql_integer(encoded->first_moment)),
        .instrumented = sql_integer(process->is_instrumented)};
    writer_add_to(writer, TABLE_PROCESS, 0, encoded->id, row.all);
    free(argv);
}

static void add_to_list(struct encoder *encoder, struct encoded_process *process,
                        enum recording_table table, const struct sql_value *row)
{
    struct state_list *const list = &process->lists[table - FIRST_STATE_TABLE];
    bytes *const key = row_key(encoder, table, row);
    struct listed_row *listed = map_get(&list->rows, key->items, key->count, sizeof *listed);
    /* Equal rows are each stored, since a reader refuses a list that has one row twice. */
    if (++listed->uses > 1) {
        vec_append(key, (const char *)&listed->uses, sizeof listed->uses);
        listed = map_get(&list->rows, key->items, key->count, sizeof *listed);
        listed->uses = 1;
    }
    if (!listed->id)
        listed->id = writer_add(encoder->writer, table, row);
    vec_push(&list->next_ids, listed->id);
}

/* Writes the list as parts, which are ranges of consecutive row ids. Returns their number. */
static size_t write_parts(const struct state_list *list, struct db_writer *writer)
{
    const int64_t *const ids = list->ids.items;
    size_t parts = 0;
    for (size_t first = 0, end; first < list->ids.count; first = end, parts++) {
        for (end = first + 1; end < list->ids.count && ids[end] == ids[end - 1] + 1;)
            end++;
        const union list_part_row part = {.first_row = sql_integer(ids[first]),
                                          .row_count = sql_amount(end - first)};
        writer_add_to(writer, TABLE_LIST_PART, list->id, (int64_t)first, part.all);
    }
    return parts;
}

/* Returns the list's id, or zero if it is empty. */
static int64_t finish_list(struct state_list *list, struct db_writer *writer)
{
    const numbers old = list->ids, new = list->next_ids;
    list->ids = new;
    list->next_ids = old;
    list->next_ids.count = 0;
    if (new.count != old.count ||
        (new.count &&memcmp(new.items, old.items, new.count * sizeof *new.items) != 0)) {
        list->id = new.count ? ++writer->last_ids[TABLE_LIST_PART] : 0;
        list->extra_parts += new.count ? write_parts(list, writer) - 1 : 0;
    }
    /*
     * Rows that come and go fragment a list. Once the extra parts have taken as much space as the
     * rows would, forget the rows, so that the next list stores them again as one range.
     */
    enum { PARTS_PER_ROW = 4 };
    if (list->extra_parts > PARTS_PER_ROW * new.count) {
        map_free(&list->rows);
        list->extra_parts = 0;
    }
    for (struct listed_row *row = map_first(&list->rows), *next; row; row = next) {
        next = map_next(row);
        if (row->uses)
            row->uses = 0;
        else
            map_remove(&list->rows, row);
    }
    return list->id;
}

static void encode_thread(struct encoder *encoder, struct encoded_process *process,
                          const struct thread_state *thread)
{
    const char state[] = {thread->kernel_state, '\0'};
    const union thread_row row = {
        .thread = sql_integer(thread->id),
        .tid = sql_integer(thread->tid),
        .name = sql_text(thread->name),
        .begin_ns = sql_integer(thread->begin_ns),
        .end_ns = sql_nonzero(thread->end_ns),
        .cpu_ns = sql_if(thread->cpu_ns >= 0, sql_integer(thread->cpu_ns)),
        .kernel_state = sql_if(state[0], sql_text(state)),
        .run_queue_ns = sql_if(thread->knows_ready, sql_amount(thread->ready_ns)),
        .waits_in = sql_text(thread->waits_in),
        .wait = sql_text(wait_type_name(thread->wait_type)),
        .holder_tid = sql_nonzero(thread->holder_tid),
        .stack = encoder_path_id(encoder, thread->stack)};
    add_to_list(encoder, process, TABLE_THREAD, row.all);
}

/* These measures grow with the clock while a thread sleeps. The others stand still. */
static bool grows_while_idle(enum measure measure)
{
    return measure == MEASURE_measured_ns || measure == MEASURE_blocked_ns;
}

static void encode_open_task(struct encoder *encoder, struct encoded_process *process,
                             const struct open_task *task, int64_t until_ns)
{
    const int64_t elapsed_ns = task->stopped || !task->begin_ns ? 0 : until_ns - task->begin_ns;
    union open_task_row row = {.thread = sql_integer(task->thread),
                               .path = encoder_path_id(encoder, task->path),
                               .begin_ns = sql_nonzero(task->begin_ns),
                               .age_ns = sql_integer(open_figure_encode(task->age_ns, elapsed_ns)),
                               .count = sql_amount(task->count),
                               .stopped = sql_integer(task->stopped),
                               .metadata = sql_text(metadata_text(task->metadata)),
                               .metadata_pairs = sql_text(pairs_encode(task->metadata)),
                               .itt_id = sql_nonzero(task->id),
                               .itt_parent_id = sql_nonzero(task->parent_id)};
    for (enum measure i = 0; i < MEASURE_COUNT; i++)
        row.measures[i] = sql_integer(
            open_figure_encode(task->measures.all[i], grows_while_idle(i) ? elapsed_ns : 0));
    add_to_list(encoder, process, path_is_facet(task->path) ? TABLE_OPEN_FACET : TABLE_OPEN_TASK,
                row.all);
    free(row.metadata_pairs.owned_text);
}

static void encode_state(struct encoder *encoder, struct encoded_process *process,
                         const struct snapshot *snapshot)
{
    VEC_EACH (thread, &snapshot->threads)
        encode_thread(encoder, process, thread);
    VEC_EACH (task, &snapshot->open)
        encode_open_task(encoder, process, task, snapshot->until_ns);
    VEC_EACH (facet, &snapshot->open_facets)
        encode_open_task(encoder, process, facet, snapshot->until_ns);
    VEC_EACH (counter, &snapshot->counters) {
        const union counter_row row = {
            .domain = sql_text(counter->domain),
            .name = sql_text(counter->name),
            .type = sql_text(counter_type_name(counter->type)),
            .value = {counter->type == NUMBER_REAL ? SQL_REAL : SQL_INTEGER,
                      .integer = (int64_t)counter->bits}};
        add_to_list(encoder, process, TABLE_COUNTER, row.all);
    }
    for (enum warning code = 0; code < WARNINGS; code++) {
        const union warning_row row = {.code = sql_text(warning_code(code)),
                                       .count = sql_amount(snapshot->warnings[code]),
                                       .number = sql_integer(code)};
        if (snapshot->warnings[code])
            add_to_list(encoder, process, TABLE_WARNING, row.all);
    }
}

static int64_t write_sample(struct encoder *encoder, struct encoded_process *process,
                            const struct snapshot *snapshot)
{
    union sample_row row = {
        .moment = sql_integer(writer_next_moment(encoder->writer)),
        .process = sql_integer(process->id),
        .until_ns = sql_integer(snapshot->until_ns),
        .state = sql_text(process_state_name(snapshot->state)),
        .collection = sql_text(collection_name(snapshot->collection)),
        .end_estimated = sql_integer(snapshot->end_estimated),
        .dropped = sql_amount(snapshot->dropped),
        .process_cpu_ns = sql_if(snapshot->knows_cpu, sql_amount(snapshot->cpu_ns)),
        .standby_ns = sql_amount(snapshot->standby_ns),
        .ignored_calls = sql_text(snapshot->ignored_calls),
        .rss_bytes = sql_if(snapshot->rss_bytes, sql_amount(snapshot->rss_bytes)),
        .anonymous_bytes = sql_if(snapshot->rss_bytes, sql_amount(snapshot->anonymous_bytes))};
    encode_state(encoder, process, snapshot);
    for (enum recording_table table = FIRST_STATE_TABLE; table < TABLES; table++)
        *schema_list_of(&row, table) =
            sql_nonzero(finish_list(&process->lists[table - FIRST_STATE_TABLE], encoder->writer));
    return writer_add(encoder->writer, TABLE_SAMPLE, row.all);
}

union change_row change_to_row(const struct update *update, const struct change *change,
                               struct sql_value path_id)
{
    const struct stats stats = change_stats(update, change);
    union change_row row = {.thread = sql_integer(change->thread),
                            .path = path_id,
                            .count = sql_amount(change->totals.count),
                            .sum_ns = sql_amount(change->totals.sum_ns),
                            .min_ns = sql_if(change->min_ns != NO_MIN, sql_amount(change->min_ns)),
                            .max_ns = sql_amount(change->max_ns),
                            .histogram = sql_text(histogram_encode(&stats.histogram)),
                            .warnings = sql_text(warnings_encode(change->warnings)),
                            .metadata = sql_text(metadata_text(change->metadata)),
                            .metadata_pairs = sql_text(pairs_encode(change->metadata)),
                            .metadata_ns =
                                sql_if(change->metadata, sql_amount(change->metadata_ns))};
    for (int i = 0; i < MEASURE_COUNT; i++)
        row.measures[i] = sql_amount(change->totals.measures.all[i]);
    return row;
}

void change_row_free(union change_row *row)
{
    free(row->histogram.owned_text);
    free(row->warnings.owned_text);
    free(row->metadata_pairs.owned_text);
}

void encoder_write_change(struct encoder *encoder, int64_t sample, int64_t seq,
                          const struct update *update, const struct change *change)
{
    union change_row row = change_to_row(update, change, encoder_path_id(encoder, change->path));
    writer_add_to(encoder->writer, change_table(path_is_facet(change->path)), sample, seq, row.all);
    change_row_free(&row);
}

static union span_row row_of_span(struct encoder *encoder, const struct span *span, uint32_t thread,
                                  int64_t until_ns)
{
    return (union span_row){.path = encoder_path_id(encoder, span->path),
                            .offset_ns = sql_integer(span->begin_ns - until_ns),
                            .duration_ns = sql_integer(span->end_ns - span->begin_ns),
                            .origin = sql_if(span->origin != thread, sql_integer(span->origin)),
                            .unnested = sql_integer(span->unnested),
                            .metadata = sql_text(metadata_text(span->metadata)),
                            .metadata_pairs = sql_text(pairs_encode(span->metadata)),
                            .metadata_lost = sql_integer(span->metadata_lost),
                            .itt_id = sql_nonzero(span->id),
                            .itt_parent_id = sql_nonzero(span->parent_id)};
}

void encoder_write_run(struct encoder *encoder, struct span_cursor *cursor,
                       const struct update *update, const struct span_batch *batch)
{
    struct db_writer *const writer = encoder->writer;
    const int64_t run = cursor->next_run++, before = writer->last_ids[TABLE_SPAN];
    for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++) {
        const struct span *const span = &update->spans.items[i];
        const union span_row row = row_of_span(encoder, span, batch->thread, cursor->until_ns);
        if (path_is_facet(span->path)) {
            const union facet_span_row facet = {
                .run = sql_integer(run),
                .after_count = sql_integer(writer->last_ids[TABLE_SPAN] - before),
                .span = row};
            writer_add_to(writer, TABLE_FACET_SPAN, cursor->sample, cursor->next_facet_span++,
                          facet.all);
        } else {
            writer_add(writer, TABLE_SPAN, row.all);
        }
        free(row.metadata_pairs.owned_text);
    }
    const struct gap lost = batch->lost;
    const union run_row row = {.thread = sql_integer(batch->thread),
                               .tier = sql_integer(batch->tier),
                               .first_span = sql_integer(before + 1),
                               .span_count = sql_integer(writer->last_ids[TABLE_SPAN] - before),
                               .lost_count = sql_amount(lost.count),
                               .lost_begin_ns = sql_if(lost.count, sql_integer(lost.begin_ns)),
                               .lost_end_ns = sql_if(lost.count, sql_integer(lost.end_ns))};
    writer_add_to(writer, TABLE_RUN, cursor->sample, run, row.all);
}

void encoder_write_stack_sample(struct encoder *encoder, struct span_cursor *cursor,
                                const struct stack_sample *sample)
{
    const union stack_sample_row row = {.thread = sql_integer(sample->thread),
                                        .stack = encoder_path_id(encoder, sample->stack),
                                        .state = sql_text(sample_state_name(sample->state)),
                                        .offset_ns =
                                            sql_integer(sample->time_ns - cursor->until_ns),
                                        .period_ns = sql_integer(sample->period_ns),
                                        .count = sql_integer(sample->count)};
    writer_add_to(encoder->writer, TABLE_STACK_SAMPLE, cursor->sample, cursor->next_stack_sample++,
                  row.all);
}

static void write_slow(struct encoder *encoder, int64_t sample, const struct update *update)
{
    int64_t span_count = 0;
    VEC_EACH (slow, &update->slow) {
        const int64_t seq = slow - update->slow.items, first_span = span_count;
        union slow_row row = {.instance = sql_amount(slow->id),
                              .path = encoder_path_id(encoder, slow->path),
                              .thread = sql_integer(slow->thread),
                              .thread_name = sql_text(slow->thread_name),
                              .begin_ns = sql_integer(slow->begin_ns),
                              .duration_ns = sql_amount(slow_duration_ns(slow)),
                              .metadata = sql_text(metadata_text(slow->metadata)),
                              .metadata_pairs = sql_text(pairs_encode(slow->metadata)),
                              .spans_missing = sql_amount(slow->spans_missing),
                              .spans_uncounted = sql_integer(slow->spans_uncounted)};
        for (int i = 0; i < MEASURE_COUNT; i++)
            row.measures[i] = sql_amount(slow->measures.all[i]);
        writer_add_to(encoder->writer, TABLE_SLOW, sample, seq, row.all);
        free(row.metadata_pairs.owned_text);

        VEC_EACH (span, &slow->spans) {
            const struct sql_value path = encoder_path_id(encoder, span->path);
            const union slow_span_row part = {
                .slow = sql_integer(seq),
                .parent = sql_if(span->parent, sql_integer(first_span + span->parent - 1)),
                .path = sql_if(!path_is_facet(span->path), path),
                .facet = sql_if(path_is_facet(span->path), path),
                .thread = sql_integer(span->thread),
                .thread_name = sql_text(span->thread_name),
                .offset_ns = sql_integer(span->begin_ns - slow->begin_ns),
                .duration_ns = sql_integer(span->end_ns - span->begin_ns)};
            writer_add_to(encoder->writer, TABLE_SLOW_SPAN, sample, span_count++, part.all);
        }
    }
}

static void forget_process(struct encoder *encoder, struct encoded_process *process)
{
    for (int i = 0; i < STATE_TABLES; i++) {
        map_free(&process->lists[i].rows);
        vec_free(&process->lists[i].ids);
        vec_free(&process->lists[i].next_ids);
    }
    map_remove(&encoder->processes, process);
}

void encoder_write(struct encoder *encoder, const struct update *update)
{
    struct encoded_process *const process =
        MAP_GET(struct encoded_process, &encoder->processes, update->identity->id);
    if (!process->id || process->revision < update->identity->revision)
        write_process(encoder, process, update->identity);

    const int64_t sample = write_sample(encoder, process, &update->snapshot);
    int64_t written[2] = {0}; /* of tasks, and of facets */
    VEC_EACH (change, &update->changes)
        encoder_write_change(encoder, sample, written[path_is_facet(change->path)]++, update,
                             change);
    struct span_cursor cursor = {sample, .until_ns = update->snapshot.until_ns};
    VEC_EACH (batch, &update->batches)
        encoder_write_run(encoder, &cursor, update, batch);
    VEC_EACH (each, &update->samples)
        encoder_write_stack_sample(encoder, &cursor, each);
    write_slow(encoder, sample, update);
    /* An entry that sums up dead processes (`folded_count`) may still have further updates. */
    if (update->snapshot.state != PROCESS_ALIVE && !update->identity->folded_count)
        forget_process(encoder, process);
}

void encoder_free(struct encoder *encoder)
{
    while (map_count(&encoder->processes))
        forget_process(encoder, map_first(&encoder->processes));
    vec_free(&encoder->key);
    map_free(&encoder->processes);
    map_free(&encoder->path_ids);
    map_free(&encoder->recent_rows);
    map_free(&encoder->older_rows);
}
