#include "model/history/packed.h"

enum { MAX_VARINT_BYTES = 10, SIZE_BYTES = sizeof(uint16_t) };

_Static_assert((BUCKETS + 2) * (2 + MAX_VARINT_BYTES) <= UINT16_MAX, "a size fits its field");

static char *put_varint(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static uint64_t take_varint(const char **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const unsigned char byte = (unsigned char)*(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

/* Most measures are zero, so a bit for each says which follow. */
static char *put_totals(char *at, const struct totals *totals)
{
    uint64_t present = 0;
    for (int i = 0; i < MEASURE_COUNT; i++)
        present |= (uint64_t)(totals->measures.all[i] != 0) << i;
    at = put_varint(put_varint(put_varint(at, totals->count), totals->sum_ns), present);
    for (; present; present &= present - 1)
        at = put_varint(at, totals->measures.all[__builtin_ctzll(present)]);
    return at;
}

static void take_totals(const char **at, struct totals *totals)
{
    totals->count = take_varint(at);
    totals->sum_ns = take_varint(at);
    totals->measures = (union measures){0};
    for (uint64_t present = take_varint(at); present; present &= present - 1)
        totals->measures.all[__builtin_ctzll(present)] = take_varint(at);
}

void packed_add(struct packed *packed, uint32_t thread, const struct path *path,
                const struct stats *stats)
{
    bytes *const data = &packed->data;
    if (!packed->slices.count || vec_last(&packed->slices)->thread != thread)
        vec_push(&packed->slices, (struct packed_slice){.thread = thread, .from = data->count});
    vec_reserve(data,
                data->count + (7 + MEASURE_COUNT + 2 * stats->histogram.count) * MAX_VARINT_BYTES);

    char *const size_field =
        put_totals(put_varint(data->items + data->count, path->id), &stats->totals);
    char *at = put_varint(put_varint(size_field + SIZE_BYTES, stats->min_ns), stats->max_ns);
    uint64_t last_index = 0;
    const struct bucket *const buckets = stats->histogram.items;
    for (size_t i = 0, count = stats->histogram.count; i < count; i++) {
        const struct bucket bucket = buckets[i];
        at = put_varint(put_varint(at, bucket.index - last_index), bucket.count);
        last_index = bucket.index;
    }
    const uint16_t size = (uint16_t)(at - size_field);
    memcpy(size_field, &size, SIZE_BYTES);

    struct packed_slice *const slice = vec_last(&packed->slices);
    slice->to = data->count = (size_t)(at - data->items);
    if (!path_is_facet(path))
        slice->task_count = amount_add(slice->task_count, stats->totals.count);
    if (path_is_ordinary_task(path) && !path->key.parent)
        totals_add(&slice->busy, &stats->totals);
}

void packed_seal(struct packed *packed)
{
    vec_sort_by(slice, &packed->slices, slice->thread);
    vec_shrink(&packed->slices);
    vec_shrink(&packed->data);
}

size_t packed_bytes(const struct packed *packed)
{
    return vec_bytes(&packed->slices) + vec_bytes(&packed->data);
}

void packed_free(struct packed *packed)
{
    vec_free(&packed->slices);
    vec_free(&packed->data);
}

/* Moves past a change. Returns where its extremes and histogram begin. */
static const char *take_change(struct unpacker *unpacker)
{
    const char *at = unpacker->at;
    unpacker->path = catalog_path_with_id(unpacker->unpacking->catalog, (uint32_t)take_varint(&at));
    take_totals(&at, &unpacker->stats.totals);

    uint16_t size;
    memcpy(&size, at, SIZE_BYTES);
    unpacker->at = at + size;
    return at + SIZE_BYTES;
}

bool unpack_totals(struct unpacker *unpacker)
{
    return unpacker->at != unpacker->end && take_change(unpacker);
}

bool unpack_change(struct unpacker *unpacker)
{
    if (unpacker->at == unpacker->end)
        return false;

    const char *at = take_change(unpacker);
    unpacker->stats.min_ns = take_varint(&at);
    unpacker->stats.max_ns = take_varint(&at);
    struct bucket *const buckets = unpacker->unpacking->buckets;
    size_t count = 0;
    for (uint32_t index = 0; at < unpacker->at && count < BUCKETS; count++) {
        index += (uint32_t)take_varint(&at);
        buckets[count] = bucket_of(index, take_varint(&at));
    }
    unpacker->stats.histogram = (histogram){buckets, count, count};
    return true;
}
