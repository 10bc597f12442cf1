#include "model/history/pool.h"

struct sum {
    const struct path *path;
    struct stats stats;
};

static VEC(struct sum) sums; /* those past `used` only keep their memory */
static size_t used;
static VEC(uint32_t) places; /* by a path's id: its sum's index plus one, or zero */

void pool_add(const struct path *path, const struct stats *stats)
{
    while (places.count <= path->id)
        vec_push(&places, 0);
    uint32_t *const place = &places.items[path->id];
    if (!*place) {
        if (used == sums.count)
            vec_push(&sums, (struct sum){0});
        sums.items[used++].path = path;
        *place = (uint32_t)used;
    }
    stats_add(&sums.items[*place - 1].stats, stats);
}

void pool_add_all(struct unpacker changes)
{
    while (unpack_change(&changes))
        pool_add(changes.path, &changes.stats);
}

void pool_drain(struct packed *packed, uint32_t thread)
{
    for (size_t i = 0; i < used; i++) {
        struct sum *const sum = &sums.items[i];
        packed_add(packed, thread, sum->path, &sum->stats);
        stats_clear(&sum->stats);
        places.items[sum->path->id] = 0;
    }
    used = 0;
}
