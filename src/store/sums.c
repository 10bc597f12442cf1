#include "store/sums.h"

void sums_add(struct sums *sums, struct sum_key key, const struct update *update,
              const struct change *change)
{
    struct sum *const sum = MAP_GET(struct sum, &sums->by_key, key);
    const struct stats stats = change_stats(update, change);
    sum->path = change->path;
    stats_add(&sum->stats, &stats);
    sum->warnings |= change->warnings;
    if (change->metadata && change->metadata_ns >= sum->metadata_ns) {
        free(sum->metadata);
        sum->metadata = metadata_copy(change->metadata);
        sum->metadata_ns = change->metadata_ns;
    }
}

struct change sum_as_change(const struct sum *sum)
{
    return (struct change){.path = sum->path,
                           .thread = sum_key_of(sum)->thread,
                           .warnings = sum->warnings,
                           .totals = sum->stats.totals,
                           .min_ns = sum->stats.min_ns,
                           .max_ns = sum->stats.max_ns,
                           .bucket_count = sum->stats.histogram.count,
                           .metadata = sum->metadata,
                           .metadata_ns = sum->metadata_ns};
}

static void remove_sum(struct sums *sums, struct sum *sum)
{
    stats_free(&sum->stats);
    free(sum->metadata);
    map_remove(&sums->by_key, sum);
}

void sums_move(struct sums *sums, struct sum *sum, struct sum_key key)
{
    const struct change change = sum_as_change(sum);
    sums_add(sums, key, &(struct update){.buckets = sum->stats.histogram}, &change);
    remove_sum(sums, sum);
}

void sum_export(const struct sum *sum, struct update *update)
{
    struct change *const change = vec_push(&update->changes, sum_as_change(sum));
    change->metadata = metadata_copy(sum->metadata);
    change->first_bucket = update->buckets.count;
    vec_append(&update->buckets, sum->stats.histogram.items, sum->stats.histogram.count);
}

void sums_free(struct sums *sums)
{
    while (map_count(&sums->by_key))
        remove_sum(sums, map_first(&sums->by_key));
    map_free(&sums->by_key);
    update_free(&sums->scratch);
}
