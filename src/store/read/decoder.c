#include "store/read/decoder.h"

#include "store/format/encodings.h"

/* A sanity limit, far above the descendants that the collector saves for one slow instance. */
enum { MAX_SLOW_SPANS = 10000 };

const char *decoder_name(const struct decoder *decoder, struct sql_value name)
{
    return catalog_name(decoder->catalog, sql_to_text(name), SIZE_MAX);
}

const struct path *decoder_path(const struct decoder *decoder, struct sql_value id, bool is_facet)
{
    const int64_t key = sql_to_integer(id);
    const struct path **const path =
        MAP_FIND(const struct path *, is_facet ? &decoder->facets : &decoder->paths, key);
    if (!path)
        input_fail(decoder->input, "a row names a path that is not there");
    return path ? *path : NULL;
}

static const struct path *path_if_any(const struct decoder *decoder, struct sql_value id,
                                      bool is_facet)
{
    return sql_to_integer(id) ? decoder_path(decoder, id, is_facet) : NULL;
}

static void add_path(struct decoder *decoder, enum recording_table table,
                     const struct path_key *key, const char *source)
{
    /* A facet may be deeper than a task, since it may be a whole call stack beneath one. */
    const bool is_facet = table == TABLE_FACET;
    const uint32_t max_depth = is_facet ? 4 * LIMIT_PATH_DEPTH : LIMIT_PATH_DEPTH;
    const bool is_valid_kind = key->kind < KINDS_WITH_FACETS && (key->kind >= KINDS) == is_facet;
    const struct path *const path =
        is_valid_kind
            ? catalog_set_source(decoder->catalog, catalog_path(decoder->catalog, key), source)
            : NULL;
    if (!path || MAX(path->depth, path->merged->depth) > max_depth)
        input_fail(decoder->input, "a path makes no sense");

    const int64_t id = input_id(decoder->input, table);
    *(is_facet ? &decoder->last_facet : &decoder->last_path) = MIN(id, INT64_MAX - 1);
    *MAP_GET(const struct path *, is_facet ? &decoder->facets : &decoder->paths, id) = path;
}

static struct wait wait_of(struct decoder *decoder, const union facet_row *row)
{
    return (struct wait){
        .object = row->wait_object.type ? decoder_name(decoder, row->wait_object) : NULL,
        .detail = row->wait_detail.type ? decoder_name(decoder, row->wait_detail) : NULL,
        .id = sql_to_pid(row->wait_id),
        .type = (uint16_t)wait_type_named(sql_to_text(row->wait)),
        .outcome = (uint8_t)wait_outcome_named(sql_to_text(row->wait_outcome)),
        .is_output = sql_to_integer(row->wait_is_output) != 0};
}

void decoder_load_new_paths(struct decoder *decoder)
{
    INPUT_EACH (union path_row, row, decoder->input, TABLE_PATH, decoder->last_path + 1, INT64_MAX)
        add_path(decoder, TABLE_PATH,
                 &(struct path_key){.parent = path_if_any(decoder, row.parent, false),
                                    .link = path_if_any(decoder, row.link, false),
                                    .kind = (uint16_t)kind_named(sql_to_text(row.kind)),
                                    .domain = decoder_name(decoder, row.domain),
                                    .name = decoder_name(decoder, row.name),
                                    .clock = sql_to_unsigned(row.clock)},
                 NULL);
    INPUT_EACH (union facet_row, row, decoder->input, TABLE_FACET, decoder->last_facet + 1,
                INT64_MAX) {
        const struct path *const caller = path_if_any(decoder, row.parent, true);
        add_path(
            decoder, TABLE_FACET,
            &(struct path_key){.parent = caller ? caller : path_if_any(decoder, row.task, false),
                               .kind = (uint16_t)kind_named(sql_to_text(row.kind)),
                               .domain = decoder_name(decoder, row.domain),
                               .name = decoder_name(decoder, row.name),
                               .clock = sql_to_unsigned(row.clock),
                               .group_type = sql_to_integer(row.is_overflow) ? GROUP_OVERFLOW
                                                                             : GROUP_OF_VALUE,
                               .wait = wait_of(decoder, &row)},
            sql_to_text(row.source));
    }
}

void decoder_open(struct decoder *decoder)
{
    decoder->catalog->keeps_all = true;
    decoder_load_new_paths(decoder);
    INPUT_EACH (union process_row, row, decoder->input, TABLE_PROCESS, INT64_MIN, INT64_MAX) {
        const int64_t id = input_id(decoder->input, TABLE_PROCESS);
        const uint64_t uid = strtoull(sql_to_text(row.uid), NULL, 16);
        struct identity *const identity = MAP_GET(struct identity, &decoder->processes, id);
        identity_free(identity);
        *identity =
            (struct identity){.id = uid ? uid : 1,
                              .is_instrumented = sql_to_integer(row.instrumented) != 0,
                              .pid = sql_to_pid(row.pid),
                              .ppid = sql_to_pid(row.ppid),
                              .host = sql_copy_text(row.host),
                              .name = sql_copy_text(row.name),
                              .label = sql_copy_text(row.label),
                              .argv = argv_decode(sql_to_text(row.argv)),
                              .begin_ns = sql_to_time(row.begin_ns),
                              .start_wall_ns = sql_to_time(row.start_wall_ns),
                              .domains = sql_copy_text(row.domains),
                              .bad_settings = sql_copy_text(row.bad_settings),
                              .folded_count = (uint64_t)sql_clamp(row.folded_count, 0, INT32_MAX)};
    }
}

void decoder_close(struct decoder *decoder)
{
    decoder_free_open_task_cache(decoder);
    MAP_EACH (struct identity, identity, &decoder->processes)
        identity_free(identity);
    map_free(&decoder->processes);
    map_free(&decoder->paths);
    map_free(&decoder->facets);
}

struct change *change_from_row(struct database *input, const union change_row *row,
                               struct update *update)
{
    struct change change = {
        .thread = sql_to_unsigned(row->thread),
        .totals = {sql_to_amount(row->count), .sum_ns = sql_to_amount(row->sum_ns)},
        .min_ns = row->min_ns.type ? sql_to_amount(row->min_ns) : NO_MIN,
        .max_ns = sql_to_amount(row->max_ns),
        .first_bucket = update->buckets.count,
        .warnings = warnings_decode(sql_to_text(row->warnings)),
        .metadata = metadata_decode(row->metadata, row->metadata_pairs),
        .metadata_ns = sql_to_amount(row->metadata_ns)};
    for (int i = 0; i < MEASURE_COUNT; i++)
        change.totals.measures.all[i] = sql_to_amount(row->measures[i]);
    if (!histogram_decode(sql_to_text(row->histogram), &update->buckets))
        input_fail(input, "a histogram makes no sense");
    change.bucket_count = update->buckets.count - change.first_bucket;
    return vec_push(&update->changes, change);
}

void decoder_read_changes(const struct decoder *decoder, int64_t sample, struct update *update)
{
    struct database *const input = decoder->input;
    for (int is_facet = 0; is_facet <= 1; is_facet++) {
        INPUT_EACH (union change_row, row, input, change_table(is_facet), sample, sample) {
            const struct path *const path = decoder_path(decoder, row.path, is_facet);
            change_from_row(input, &row, update)->path = path;
        }
    }
}

void mark_spans_missing(struct update *update, int64_t since_ns)
{
    const int64_t until_ns = update->snapshot.until_ns;
    struct map counts = {0}; /* by thread */
    VEC_EACH (change, &update->changes) {
        if (!path_is_facet(change->path) && change->totals.count) {
            uint64_t *const count = MAP_GET(uint64_t, &counts, change->thread);
            *count = amount_add(*count, change->totals.count);
        }
    }
    MAP_EACH (const uint64_t, count, &counts)
        vec_push(&update->batches,
                 (struct span_batch){*(const uint32_t *)map_key(count),
                                     .lost = {MIN(since_ns, until_ns), until_ns, *count}});
    map_free(&counts);
}

static int64_t time_at_offset(int64_t time_ns, struct sql_value offset_ns)
{
    return time_ns + sql_clamp(offset_ns, -time_ns, TIME_MAX - time_ns);
}

static int64_t end_after(int64_t begin_ns, struct sql_value duration_ns)
{
    return begin_ns + sql_clamp(duration_ns, 0, TIME_MAX - begin_ns);
}

/* Reads a sample's spans. Those of facets have their own table, and are interleaved again here. */
struct span_reader {
    const struct decoder *decoder;
    struct update *update;
    union facet_span_row facet; /* the next row, if `has_facet` */
    bool has_facet;
};

static void add_span(const struct span_reader *reader, const union span_row *row, bool is_facet,
                     uint32_t thread)
{
    const int64_t until_ns = reader->update->snapshot.until_ns;
    const int64_t begin_ns = time_at_offset(until_ns, row->offset_ns);
    vec_push(&reader->update->spans,
             (struct span){.path = decoder_path(reader->decoder, row->path, is_facet),
                           .begin_ns = begin_ns,
                           .end_ns = end_after(begin_ns, row->duration_ns),
                           .origin = row->origin.type ? sql_to_unsigned(row->origin) : thread,
                           .unnested = sql_to_integer(row->unnested) != 0,
                           .metadata = metadata_decode(row->metadata, row->metadata_pairs),
                           .metadata_lost = sql_to_integer(row->metadata_lost) != 0,
                           .id = sql_to_unsigned(row->itt_id),
                           .parent_id = sql_to_unsigned(row->itt_parent_id)});
}

/* Adds the facet spans that precede task span number `count` of a run (a batch of spans). */
static void add_facet_spans(struct span_reader *reader, int64_t run, int64_t count, uint32_t thread)
{
    while (reader->has_facet && sql_to_integer(reader->facet.run) == run &&
           sql_to_integer(reader->facet.after_count) <= count) {
        add_span(reader, &reader->facet.span, true, thread);
        reader->has_facet = input_next(reader->decoder->input, TABLE_FACET_SPAN, reader->facet.all);
    }
}

static void read_run(struct decoder *decoder, struct span_reader *reader, const union run_row *row)
{
    struct database *const input = reader->decoder->input;
    const int64_t run = input_id(input, TABLE_RUN);
    const int64_t first = sql_clamp(row->first_span, 0, INT64_MAX / 2);
    struct span_batch batch = {.thread = sql_to_unsigned(row->thread),
                               .tier = (uint32_t)sql_clamp(row->tier, 0, TIERS - 1),
                               .lost = {sql_to_time(row->lost_begin_ns),
                                        sql_to_time(row->lost_end_ns),
                                        sql_to_amount(row->lost_count)},
                               .first_span = reader->update->spans.count};
    const int64_t last = first + sql_clamp(row->span_count, 0, INT64_MAX / 2) - 1;
    if (last >= first) {
        /* Without this check, a small hostile file could repeat the same spans without end. */
        if (first <= decoder->last_span)
            input_fail(input, "its spans are out of order");
        decoder->last_span = last;
    }

    int64_t count = 0;
    INPUT_EACH (union span_row, span, input, TABLE_SPAN, first, last) {
        add_facet_spans(reader, run, count++, batch.thread);
        add_span(reader, &span, false, batch.thread);
    }
    if (count != last - first + 1)
        input_fail(input, "a run names a span that is not there");
    add_facet_spans(reader, run, INT64_MAX, batch.thread);
    batch.span_count = reader->update->spans.count - batch.first_span;
    vec_push(&reader->update->batches, batch);
}

void decoder_read_spans(struct decoder *decoder, int64_t sample, struct update *update)
{
    struct database *const input = decoder->input;
    struct span_reader reader = {decoder, .update = update};
    input_select(input, TABLE_FACET_SPAN, sample, sample);
    reader.has_facet = input_next(input, TABLE_FACET_SPAN, reader.facet.all);

    INPUT_EACH (union run_row, row, input, TABLE_RUN, sample, sample)
        read_run(decoder, &reader, &row);
    if (reader.has_facet)
        input_fail(input, "a span names a run that is not there");
}

/* An instance's spans are consecutive rows, and a parent always precedes its children. */
static void read_slow_spans(const struct decoder *decoder, int64_t sample,
                            const struct map *indexes, struct update *update)
{
    struct database *const input = decoder->input;
    INPUT_EACH (union slow_span_row, row, input, TABLE_SLOW_SPAN, sample, sample) {
        const int64_t seq = MAX(input_id(input, TABLE_SLOW_SPAN), 0),
                      owner = sql_to_integer(row.slow);
        const size_t *const index = MAP_FIND(size_t, indexes, owner);
        struct slow_instance *const slow = index ? &update->slow.items[*index] : NULL;
        const int64_t first = slow ? seq - (int64_t)slow->spans.count : 0,
                      parent = sql_to_integer(row.parent);
        if (!slow || slow->spans.count >= MAX_SLOW_SPANS ||
            (row.parent.type && (parent < first || parent >= seq))) {
            input_fail(input, "a span of a slow instance makes no sense");
            return;
        }
        const int64_t begin_ns = time_at_offset(slow->begin_ns, row.offset_ns);
        const bool is_facet = row.facet.type != SQL_NULL;
        vec_push(&slow->spans,
                 (struct slow_span){
                     .path = decoder_path(decoder, is_facet ? row.facet : row.path, is_facet),
                     .thread_name = decoder_name(decoder, row.thread_name),
                     .begin_ns = begin_ns,
                     .end_ns = end_after(begin_ns, row.duration_ns),
                     .parent = row.parent.type ? (uint32_t)(parent - first + 1) : 0,
                     .thread = sql_to_unsigned(row.thread)});
    }
}

void decoder_read_slow(const struct decoder *decoder, int64_t sample, struct update *update)
{
    struct map indexes = {0}; /* from each instance's `seq` to its index in the update */
    INPUT_EACH (union slow_row, row, decoder->input, TABLE_SLOW, sample, sample) {
        const int64_t begin_ns = sql_to_time(row.begin_ns);
        struct slow_instance slow = {.id = (uint64_t)sql_to_integer(row.instance),
                                     .path = decoder_path(decoder, row.path, false),
                                     .thread_name = decoder_name(decoder, row.thread_name),
                                     .thread = sql_to_unsigned(row.thread),
                                     .begin_ns = begin_ns,
                                     .end_ns = end_after(begin_ns, row.duration_ns),
                                     .metadata = metadata_decode(row.metadata, row.metadata_pairs),
                                     .spans_missing = sql_to_amount(row.spans_missing),
                                     .spans_uncounted = sql_to_integer(row.spans_uncounted) != 0};
        for (int i = 0; i < MEASURE_COUNT; i++)
            slow.measures.all[i] = sql_to_amount(row.measures[i]);
        const int64_t seq = input_id(decoder->input, TABLE_SLOW);
        *MAP_GET(size_t, &indexes, seq) = update->slow.count;
        vec_push(&update->slow, slow);
    }
    read_slow_spans(decoder, sample, &indexes, update);
    map_free(&indexes);
}

void decoder_read_stack_samples(const struct decoder *decoder, int64_t sample, int64_t until_ns,
                                stack_samples *samples)
{
    INPUT_EACH (union stack_sample_row, row, decoder->input, TABLE_STACK_SAMPLE, sample, sample) {
        struct stack_sample read = {
            decoder_path(decoder, row.stack, true), time_at_offset(until_ns, row.offset_ns),
            (uint32_t)sql_clamp(row.period_ns, 1, INT32_MAX),
            (uint32_t)sql_clamp(row.count, 1, INT32_MAX), .thread = sql_to_unsigned(row.thread)};
        while (read.state < SAMPLE_STATES &&
               strcmp(sample_state_name(read.state), sql_to_text(row.state)) != 0)
            read.state++;
        if (!read.stack || read.stack->key.kind != KIND_FUNCTION || read.state == SAMPLE_STATES ||
            sample_last_ns(&read) > TIME_MAX)
            input_fail(decoder->input, "a sample of a stack makes no sense");
        else
            vec_push(samples, read);
    }
}
