#include "model/history/pool.h"

void pool_add(struct pool *pool, const struct path *path, const struct stats *stats)
{
    while (pool->places.count <= path->id)
        vec_push(&pool->places, 0);
    uint32_t *const place = &pool->places.items[path->id];
    if (!*place) {
        if (pool->used == pool->sums.count)
            vec_push(&pool->sums, (struct pool_sum){0});
        pool->sums.items[pool->used++].path = path;
        *place = (uint32_t)pool->used;
    }
    stats_add(&pool->sums.items[*place - 1].stats, stats);
}

void pool_add_all(struct pool *pool, struct unpacker changes)
{
    while (unpack_change(&changes))
        pool_add(pool, changes.path, &changes.stats);
}

void pool_drain(struct pool *pool, struct packed *packed, uint32_t thread)
{
    for (size_t i = 0; i < pool->used; i++) {
        struct pool_sum *const sum = &pool->sums.items[i];
        packed_add(packed, thread, sum->path, &sum->stats);
        stats_clear(&sum->stats);
        pool->places.items[sum->path->id] = 0;
    }
    pool->used = 0;
}

void pool_free(struct pool *pool)
{
    VEC_EACH (sum, &pool->sums)
        stats_free(&sum->stats);
    vec_free(&pool->sums);
    vec_free(&pool->places);
}
