#include "store/read/change_sums.h"

void change_sums_add(struct map *sums, struct change_key key, const struct update *update,
                     const struct change *change)
{
    struct change_sum *const sum = MAP_GET(struct change_sum, sums, key);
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

struct change *change_sum_export(const struct change_sum *sum, struct update *update)
{
    const struct change_key *const key = map_key(sum);
    struct change *const change = update_add_change(update, key->thread, sum->path, &sum->stats);
    change->warnings = sum->warnings;
    change->metadata = metadata_copy(sum->metadata);
    change->metadata_ns = sum->metadata_ns;
    return change;
}

void change_sums_free(struct map *sums)
{
    MAP_EACH (struct change_sum, sum, sums) {
        stats_free(&sum->stats);
        free(sum->metadata);
    }
    map_free(sums);
}
