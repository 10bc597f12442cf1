#include "model/history/slow_store.h"

enum { SLOWEST_OF_A_PATH = 3 };

static size_t slow_bytes(const struct slow_instance *slow)
{
    return sizeof *slow + vec_bytes(&slow->spans) + metadata_size(slow->metadata);
}

void slow_store_add(struct slow_store *store, const struct slow_instance *slow)
{
    struct slow_instance *const stored = MAP_GET(struct slow_instance, &store->by_id, slow->id);
    if (stored->path) {
        store->bytes -= slow_bytes(stored);
        slow_free(stored);
    }
    *stored = slow_copy(slow);
    store->bytes += slow_bytes(stored);
}

struct path_rank {
    size_t seen_count;
    int64_t newest_ns;
};

void slow_store_trim(struct slow_store *store, size_t budget_bytes)
{
    if (store->bytes <= budget_bytes)
        return;
    VEC(struct slow_instance *) all = {0}, keep_order = {0}, others = {0};
    struct map ranks = {0};
    MAP_EACH (struct slow_instance, slow, &store->by_id) {
        struct path_rank *const rank = MAP_GET(struct path_rank, &ranks, slow->path->merged);
        rank->newest_ns = MAX(rank->newest_ns, slow->end_ns);
        vec_push(&all, slow);
    }
    vec_sort_by(slow, &all, DESCENDING(slow_duration_ns(*slow)));
    VEC_EACH (slow, &all) {
        struct path_rank *const rank = MAP_GET(struct path_rank, &ranks, (*slow)->path->merged);
        const bool is_favoured =
            rank->seen_count++ < SLOWEST_OF_A_PATH || (*slow)->end_ns == rank->newest_ns;
        vec_push(is_favoured ? &keep_order : &others, *slow);
    }
    vec_append(&keep_order, others.items, others.count);

    /* Going well below the budget keeps the next instance from causing another trim. */
    for (size_t i = keep_order.count; i-- > 0 && store->bytes > budget_bytes / 4 * 3;) {
        store->bytes -= slow_bytes(keep_order.items[i]);
        slow_free(keep_order.items[i]);
        map_remove(&store->by_id, keep_order.items[i]);
    }
    vec_free(&all);
    vec_free(&keep_order);
    vec_free(&others);
    map_free(&ranks);
}

void slow_store_free(struct slow_store *store)
{
    MAP_EACH (struct slow_instance, slow, &store->by_id)
        slow_free(slow);
    map_free(&store->by_id);
    store->bytes = 0;
}
