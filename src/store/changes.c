#include "store/changes.h"

#include "store/fields.h"
#include "store/references.h"

union change_row change_to_row(const struct update *update, const struct change *change)
{
    const struct stats stats = change_stats(update, change);
    union change_row row = {
        .thread = value_integer(change->thread),
        .count = value_amount(change->totals.count),
        .sum_ns = value_amount(change->totals.sum_ns),
        .min_ns = value_if(change->min_ns != NO_MIN, value_amount(change->min_ns)),
        .max_ns = value_amount(change->max_ns),
        .histogram = value_text(histogram_encode(&stats.histogram)),
        .warnings = value_text(warnings_encode(change->warnings)),
        .metadata = value_text(metadata_text(change->metadata)),
        .metadata_pairs = value_text(pairs_encode(change->metadata)),
        .metadata_ns = value_if(change->metadata, value_amount(change->metadata_ns))};
#define PUT(name, is_time, since) row.name = value_amount(change->totals.measures.name);
    MEASURES(PUT)
#undef PUT
    return row;
}

void change_row_free(union change_row *row)
{
    free(row->histogram.owned_text);
    free(row->warnings.owned_text);
    free(row->metadata_pairs.owned_text);
}

struct change *change_from_row(struct input *input, const union change_row *row,
                               struct update *update)
{
    struct change change = {
        .thread = value_to_unsigned(row->thread),
        .totals = {value_to_amount(row->count), .sum_ns = value_to_amount(row->sum_ns)},
        .min_ns = row->min_ns.type ? value_to_amount(row->min_ns) : NO_MIN,
        .max_ns = value_to_amount(row->max_ns),
        .first_bucket = update->buckets.count,
        .warnings = warnings_decode(value_string(row->warnings)),
        .metadata = value_to_metadata(row->metadata, row->metadata_pairs),
        .metadata_ns = value_to_amount(row->metadata_ns)};
#define TAKE(name, is_time, since) change.totals.measures.name = value_to_amount(row->name);
    MEASURES(TAKE)
#undef TAKE
    if (!histogram_decode(value_string(row->histogram), &update->buckets))
        input_fail(input, "a histogram makes no sense");
    change.bucket_count = update->buckets.count - change.first_bucket;
    return vec_push(&update->changes, change);
}

void sums_add_row(struct sums *sums, struct input *input, const union change_row *row,
                  bool is_facet)
{
    const struct change *const change = change_from_row(input, row, &sums->scratch);
    sums_add(sums, (struct sum_key){value_id(row->path), change->thread, is_facet}, &sums->scratch,
             change);
    update_clear(&sums->scratch);
}

void sums_add_sample(struct sums *sums, struct input *input, int64_t sample)
{
    for (int is_facet = 0; is_facet <= 1; is_facet++) {
        input_select(input, change_table(is_facet), sample, sample);
        for (union change_row row; input_next(input, change_table(is_facet), row.all);)
            sums_add_row(sums, input, &row, is_facet);
    }
}

union change_row sum_to_row(const struct sum *sum)
{
    const struct change change = sum_as_change(sum);
    union change_row row =
        change_to_row(&(struct update){.buckets = sum->stats.histogram}, &change);
    row.path = value_integer(sum_key_of(sum)->path);
    return row;
}

void sums_fold_threads(struct sums *sums, struct writer *writer, int64_t sample)
{
    numbers threads = WRITER_ASK(writer, "SELECT thread FROM thread WHERE sample = ?1", sample);
    struct map listed = {0};
    vec_push(&threads, EXITED_THREADS);
    VEC_EACH (thread, &threads)
        MAP_GET(char, &listed, (uint32_t){(uint32_t)*thread});

    for (struct sum *sum = map_first(&sums->by_key), *next; sum; sum = next) {
        next = map_next(sum);
        struct sum_key key = *sum_key_of(sum);
        if (!MAP_FIND(char, &listed, key.thread)) {
            key.thread = EXITED_THREADS;
            sums_move(sums, sum, key);
        }
    }
    map_free(&listed);
    vec_free(&threads);
}
