#include "store/decoder.h"

#include "store/changes.h"
#include "store/merger.h"

/* Far more descendants than the collector keeps of one slow instance. */
enum { MAX_SLOW_SPANS = 10000 };

void decoder_read_changes(const struct references *references, int64_t sample,
                          struct update *update)
{
    struct input *const input = references->input;
    for (int is_facet = 0; is_facet <= 1; is_facet++) {
        input_select(input, change_table(is_facet), sample, sample);
        for (union change_row row; input_next(input, change_table(is_facet), row.all);) {
            const struct path *const path = references_path(references, row.path, is_facet);
            change_from_row(input, &row, update)->path = path;
        }
    }
}

void decoder_mark_unread(struct update *update, int64_t since_ns)
{
    const int64_t until_ns = update->snapshot.until_ns;
    struct map by_thread = {0};
    VEC_EACH (change, &update->changes)
        if (!path_is_facet(change->path) && change->totals.count)
            gap_add(MAP_GET(struct gap, &by_thread, change->thread),
                    (struct gap){MIN(since_ns, until_ns), until_ns, change->totals.count});
    MAP_EACH (const struct gap, gap, &by_thread)
        vec_push(&update->batches,
                 (struct span_batch){*(const uint32_t *)map_key(gap), .lost = *gap});
    map_free(&by_thread);
}

/* Reads the spans of a sample's runs, and puts those of facets back in their places among them. */
struct span_reader {
    const struct references *references;
    struct update *update;
    union facet_span_row facet; /* the next, if `has_facet` */
    bool has_facet;
};

static void add_span(const struct span_reader *reader, const union span_row *row, bool is_facet,
                     uint32_t thread)
{
    const int64_t until_ns = reader->update->snapshot.until_ns;
    const int64_t begin_ns =
        until_ns + value_clamped(row->offset_ns, -until_ns, TIME_MAX - until_ns);
    vec_push(
        &reader->update->spans,
        (struct span){.path = references_path(reader->references, row->path, is_facet),
                      .begin_ns = begin_ns,
                      .end_ns = begin_ns + value_clamped(row->duration_ns, 0, TIME_MAX - begin_ns),
                      .origin = row->origin.type ? value_to_unsigned(row->origin) : thread,
                      .unnested = value_id(row->unnested) != 0,
                      .metadata = value_to_metadata(row->metadata, row->metadata_pairs),
                      .metadata_lost = value_id(row->metadata_lost) != 0,
                      .id = value_to_unsigned(row->itt_id),
                      .parent_id = value_to_unsigned(row->itt_parent_id)});
}

/* Adds the spans of facets that follow at most `count` of the run's other spans. */
static void add_facet_spans(struct span_reader *reader, int64_t run, int64_t count, uint32_t thread)
{
    while (reader->has_facet && value_id(reader->facet.run) == run &&
           value_id(reader->facet.after_count) <= count) {
        union span_row row;
        memcpy(row.all, reader->facet.all + FACET_SPAN_OWN_COLUMNS, sizeof row);
        add_span(reader, &row, true, thread);
        reader->has_facet =
            input_next(reader->references->input, TABLE_FACET_SPAN, reader->facet.all);
    }
}

static void read_run(struct decoder *decoder, struct span_reader *reader, const union run_row *row)
{
    struct input *const input = reader->references->input;
    const int64_t run = input_id(input, TABLE_RUN);
    const int64_t first = value_clamped(row->first_span, 0, INT64_MAX / 2);
    struct span_batch batch = {.thread = value_to_unsigned(row->thread),
                               .tier = (uint32_t)value_clamped(row->tier, 0, TIERS - 1),
                               .lost = {value_to_time(row->lost_begin_ns),
                                        value_to_time(row->lost_end_ns),
                                        value_to_amount(row->lost_count)},
                               .first_span = reader->update->spans.count};
    const int64_t last = first + value_clamped(row->span_count, 0, INT64_MAX / 2) - 1;
    if (last >= first) {
        /* Otherwise a small file could have the same spans read without end. */
        if (first <= decoder->last_span)
            input_fail(input, "its spans are out of order");
        decoder->last_span = last;
    }

    int64_t count = 0;
    input_select(input, TABLE_SPAN, first, last);
    for (union span_row span; input_next(input, TABLE_SPAN, span.all); count++) {
        add_facet_spans(reader, run, count, batch.thread);
        add_span(reader, &span, false, batch.thread);
    }
    if (count != last - first + 1)
        input_fail(input, "a run names a span that is not there");
    add_facet_spans(reader, run, INT64_MAX, batch.thread);
    batch.span_count = reader->update->spans.count - batch.first_span;
    vec_push(&reader->update->batches, batch);
}

static void read_spans(struct decoder *decoder, int64_t sample, struct update *update)
{
    struct input *const input = decoder->references->input;
    struct span_reader reader = {decoder->references, .update = update};
    input_select(input, TABLE_FACET_SPAN, sample, sample);
    reader.has_facet = input_next(input, TABLE_FACET_SPAN, reader.facet.all);

    input_select(input, TABLE_RUN, sample, sample);
    for (union run_row row; input_next(input, TABLE_RUN, row.all);)
        read_run(decoder, &reader, &row);
    if (reader.has_facet)
        input_fail(input, "a span names a run that is not there");
}

/* `indexes` gets the place of each instance in the update, by its seq. */
static void read_slow(const struct references *references, int64_t sample, struct map *indexes,
                      struct update *update)
{
    input_select(references->input, TABLE_SLOW, sample, sample);
    for (union slow_row row; input_next(references->input, TABLE_SLOW, row.all);) {
        const int64_t begin_ns = value_to_time(row.begin_ns);
        struct slow_instance slow = {
            .id = (uint64_t)value_id(row.instance),
            .path = references_path(references, row.path, false),
            .thread_name = references_name(references, row.thread_name),
            .thread = value_to_unsigned(row.thread),
            .begin_ns = begin_ns,
            .end_ns = begin_ns + value_clamped(row.duration_ns, 0, TIME_MAX - begin_ns),
            .metadata = value_to_metadata(row.metadata, row.metadata_pairs),
            .spans_missing = value_to_amount(row.spans_missing),
            .spans_uncounted = value_id(row.spans_uncounted) != 0};
#define TAKE(name, is_time, since) slow.measures.name = value_to_amount(row.name);
        MEASURES(TAKE)
#undef TAKE
        const int64_t seq = input_id(references->input, TABLE_SLOW);
        *MAP_GET(size_t, indexes, seq) = update->slow.count;
        vec_push(&update->slow, slow);
    }
}

/* An instance's spans follow one another, parents first, so a parent is some way back among them.
 */
static void read_slow_spans(const struct references *references, int64_t sample,
                            const struct map *indexes, struct update *update)
{
    struct input *const input = references->input;
    input_select(input, TABLE_SLOW_SPAN, sample, sample);
    for (union slow_span_row row; input_next(input, TABLE_SLOW_SPAN, row.all);) {
        const int64_t seq = MAX(input_id(input, TABLE_SLOW_SPAN), 0), owner = value_id(row.slow);
        const size_t *const index = MAP_FIND(size_t, indexes, owner);
        struct slow_instance *const slow = index ? &update->slow.items[*index] : NULL;
        const int64_t first = slow ? seq - (int64_t)slow->spans.count : 0,
                      parent = value_id(row.parent);
        if (!slow || slow->spans.count >= MAX_SLOW_SPANS ||
            (row.parent.type && (parent < first || parent >= seq))) {
            input_fail(input, "a span of a slow instance makes no sense");
            return;
        }
        const int64_t begin_ns = slow->begin_ns + value_clamped(row.offset_ns, -slow->begin_ns,
                                                                TIME_MAX - slow->begin_ns);
        const bool is_facet = row.facet.type != VALUE_NULL;
        vec_push(&slow->spans,
                 (struct slow_span){
                     .path = references_path(references, is_facet ? row.facet : row.path, is_facet),
                     .thread_name = references_name(references, row.thread_name),
                     .begin_ns = begin_ns,
                     .end_ns = begin_ns + value_clamped(row.duration_ns, 0, TIME_MAX - begin_ns),
                     .parent = row.parent.type ? (uint32_t)(parent - first + 1) : 0,
                     .thread = value_to_unsigned(row.thread)});
    }
}

void decoder_read_slow(const struct references *references, int64_t sample, struct update *update)
{
    struct map indexes = {0};
    read_slow(references, sample, &indexes, update);
    read_slow_spans(references, sample, &indexes, update);
    map_free(&indexes);
}

void decoder_read_state(struct decoder *decoder, int64_t id, union sample_row *sample,
                        struct update *update)
{
    const struct references *const references = decoder->references;
    const int64_t process = value_id(sample->process);
    if (!(update->identity = MAP_FIND(struct identity, &references->processes, process)))
        input_fail(references->input, "a sample names a process that is not there");

    state_read(&decoder->cache, references, id, sample, &update->snapshot);
}

void decoder_read(struct decoder *decoder, int64_t id, union sample_row *sample,
                  struct update *update)
{
    decoder_read_state(decoder, id, sample, update);
    decoder_read_changes(decoder->references, id, update);
    if (!decoder->unread_since_ns)
        read_spans(decoder, id, update);
    else if (!decoder->references->input->problem)
        decoder_mark_unread(update, decoder->unread_since_ns);
    decoder_read_slow(decoder->references, id, update);
}

void decoder_free(struct decoder *decoder)
{
    state_cache_free(&decoder->cache);
}
