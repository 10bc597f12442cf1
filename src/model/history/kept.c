#include "model/history/kept.h"

enum { SLOWEST_OF_A_PATH = 3 };

void kept_add(struct kept *kept, const struct slow_instance *slow)
{
    struct slow_instance *const place = MAP_GET(struct slow_instance, &kept->by_id, slow->id);
    if (place->path) {
        kept->bytes -= slow_bytes(place);
        slow_free(place);
    }
    *place = slow_copy(slow);
    kept->bytes += slow_bytes(place);
}

static int slowest_first(const void *a, const void *b)
{
    return COMPARE(slow_duration_ns(*(struct slow_instance *const *)b),
                   slow_duration_ns(*(struct slow_instance *const *)a));
}

struct path_rank {
    size_t listed;
    int64_t newest_ns;
};

void kept_trim(struct kept *kept, size_t budget_bytes)
{
    if (kept->bytes <= budget_bytes)
        return;
    VEC(struct slow_instance *) all = {0}, order = {0}, others = {0};
    struct map ranks = {0};
    MAP_EACH (struct slow_instance, slow, &kept->by_id) {
        struct path_rank *const rank = MAP_GET(struct path_rank, &ranks, slow->path->merged);
        rank->newest_ns = MAX(rank->newest_ns, slow->end_ns);
        vec_push(&all, slow);
    }
    vec_sort(&all, slowest_first);
    VEC_EACH (slow, &all) {
        struct path_rank *const rank = MAP_GET(struct path_rank, &ranks, (*slow)->path->merged);
        const bool is_favoured =
            rank->listed++ < SLOWEST_OF_A_PATH || (*slow)->end_ns == rank->newest_ns;
        vec_push(is_favoured ? &order : &others, *slow);
    }
    vec_append(&order, others.items, others.count);

    /* Well below the budget, so that the next instance does not start this all over again. */
    for (size_t i = order.count; i-- > 0 && kept->bytes > budget_bytes / 4 * 3;) {
        kept->bytes -= slow_bytes(order.items[i]);
        slow_free(order.items[i]);
        map_remove(&kept->by_id, order.items[i]);
    }
    vec_free(&all);
    vec_free(&order);
    vec_free(&others);
    map_free(&ranks);
}

void kept_free(struct kept *kept)
{
    MAP_EACH (struct slow_instance, slow, &kept->by_id)
        slow_free(slow);
    map_free(&kept->by_id);
    kept->bytes = 0;
}
