#include "model/history/accumulator.h"

void accumulator_add(struct accumulator *accumulator, const struct path *path,
                     const struct stats *stats)
{
    while (accumulator->places.count <= path->id)
        vec_push(&accumulator->places, 0);
    uint32_t *const place = &accumulator->places.items[path->id];
    if (!*place) {
        if (accumulator->used == accumulator->sums.count)
            vec_push(&accumulator->sums, (struct accumulated_path){0});
        accumulator->sums.items[accumulator->used++].path = path;
        *place = (uint32_t)accumulator->used;
    }
    stats_add(&accumulator->sums.items[*place - 1].stats, stats);
}

void accumulator_add_all(struct accumulator *accumulator, struct unpacker changes)
{
    while (unpack_change(&changes))
        accumulator_add(accumulator, changes.path, &changes.stats);
}

void accumulator_drain(struct accumulator *accumulator, struct packed *packed, uint32_t thread)
{
    for (size_t i = 0; i < accumulator->used; i++) {
        struct accumulated_path *const sum = &accumulator->sums.items[i];
        packed_add(packed, thread, sum->path, &sum->stats);
        stats_clear(&sum->stats);
        accumulator->places.items[sum->path->id] = 0;
    }
    accumulator->used = 0;
}

void accumulator_free(struct accumulator *accumulator)
{
    VEC_EACH (sum, &accumulator->sums)
        stats_free(&sum->stats);
    vec_free(&accumulator->sums);
    vec_free(&accumulator->places);
}
