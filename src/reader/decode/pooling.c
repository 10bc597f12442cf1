/*
 * Finding what a histogram has gained takes a private copy of it, and then work for each bucket
 * all the way up to the screen. When thousands of nodes are busy, and the screen merges their
 * threads anyway, their raw counts are summed by path first, and only the sums are compared.
 *
 * A node joins its path's pool by adding what is known of it to what is known of the pool, and
 * leaves by taking its own counts out again. So no instance is lost or counted twice.
 */
#include "reader/decode/pooling.h"

#include "reader/decode/state.h"

enum {
    MIN_SLOTS = 8,
    BUSY_NODES_TO_START = 4096,
    BUSY_NODES_TO_GO_ON = 1024,
    /* A node in a pool is read at every poll, while an idle one outside costs next to nothing. */
    MAX_IDLE_POLLS = 8,
};

struct pooled_path {
    const struct path *path;
    struct bucket_counts known, sum; /* `sum` is of this poll */
    bool has_sum;
};

void pooling_consult(struct segment *segment, const struct sink *sink)
{
    segment->pooling.sink = sink->may_pool ? sink : NULL;
}

void pooling_begin(struct segment *segment, size_t new_nodes)
{
    struct pooling *const pooling = &segment->pooling;
    pooling->is_on = pooling->sink && segment->lineage.alive && segment->slots.count >= MIN_SLOTS &&
                     pooling->busy_nodes + new_nodes >=
                         (pooling->is_on ? BUSY_NODES_TO_GO_ON : BUSY_NODES_TO_START);
    pooling->busy_nodes = 0;
    pooling->poll++;
}

bool pooling_allows(const struct segment *segment, const struct slot *slot)
{
    const struct sink *const sink = segment->pooling.sink;
    return segment->pooling.is_on && sink->may_pool(sink->context, segment->identity.id, slot->row);
}

void pooling_offer(struct segment *segment, const struct slot *slot, struct node *node)
{
    /* An event's count and bucket come apart, and a lock's longest wait is read from its buckets.
     */
    const enum kind kind = node->path->key.kind;
    const bool is_suited = kind != KIND_EVENT && kind != KIND_LOCK_WAIT;
    node->busy_poll = segment->pooling.poll;
    segment->pooling.busy_nodes++;
    if (node->pool || !slot->may_pool || !is_suited || node->summed_poll == segment->pooling.poll)
        return;

    node->pool = MAP_GET(struct pooled_path, &segment->pooling.paths, node->path);
    node->pool->path = node->path;
    if (node->known) {
        static struct bucket_copy known;
        buckets_take(node->known, &known);
        buckets_add(&node->pool->known, &known);
        buckets_free(node->known);
        free(node->known);
        node->known = NULL;
    }
}

bool pooling_take(struct segment *segment, const struct slot *slot, struct node *node,
                  const struct bucket_copy *copy)
{
    struct pooled_path *const pool = node->pool;
    const uint32_t poll = segment->pooling.poll;
    if (node->summed_poll == poll)
        return true;
    node->summed_poll = poll;
    pool->has_sum = true;
    buckets_add(&pool->sum, copy);
    if (slot->may_pool && poll - node->busy_poll < MAX_IDLE_POLLS)
        return true;

    /* Taking it from both sides leaves the pool with what it gained up to now. */
    buckets_subtract(&pool->sum, copy);
    buckets_subtract(&pool->known, copy);
    node->known = xzalloc(1, sizeof *node->known);
    buckets_add(node->known, copy);
    node->pool = NULL;
    return false;
}

void pooling_end(struct segment *segment, struct update *update)
{
    static struct bucket_copy sum;
    segment->pooling.sink = NULL;
    MAP_EACH (struct pooled_path, pool, &segment->pooling.paths) {
        if (!pool->has_sum)
            continue;
        struct change change = {pool->path, POOLED_THREADS, .first_bucket = update->buckets.count};
        pool->has_sum = false;
        buckets_take(&pool->sum, &sum);
        buckets_pass_on(line_of(segment, pool->path), &pool->known, &sum, &update->buckets);
        change.bucket_count = update->buckets.count - change.first_bucket;
        if (change.bucket_count)
            vec_push(&update->changes, change);
    }
}

void pooling_free(struct segment *segment)
{
    MAP_EACH (struct pooled_path, pool, &segment->pooling.paths) {
        buckets_free(&pool->known);
        buckets_free(&pool->sum);
    }
    map_free(&segment->pooling.paths);
}
