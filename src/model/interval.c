#include "model/interval.h"

enum { MOST_NUMBER_BYTES = 10, SIZE_BYTES = sizeof(uint16_t) };

_Static_assert((BUCKETS + 2) * (2 + MOST_NUMBER_BYTES) <= UINT16_MAX, "a size fits its field");

static char *put(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static uint64_t take(const char **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const unsigned char byte = (unsigned char)*(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

void interval_pack(struct interval *interval, uint32_t thread, const struct path *path,
                   const struct stats *stats)
{
    bytes *const packed = &interval->changes;
    vec_reserve(packed, packed->count + (7 + 2 * stats->histogram.count) * MOST_NUMBER_BYTES);

    char *const size_field =
        put(put(put(put(packed->items + packed->count, thread), path->id), stats->count),
            stats->sum_ns);
    char *at = put(put(size_field + SIZE_BYTES, stats->min_ns), stats->max_ns);
    uint64_t last_index = 0;
    VEC_EACH (bucket, &stats->histogram) {
        at = put(put(at, bucket->index - last_index), bucket->count);
        last_index = bucket->index;
    }
    const uint16_t size = (uint16_t)(at - size_field);
    memcpy(size_field, &size, SIZE_BYTES);
    packed->count = (size_t)(at - packed->items);
}

bool interval_unpack(struct unpacker *unpacker)
{
    const bytes *const packed = &unpacker->interval->changes;
    if (unpacker->at == packed->count)
        return false;

    struct stats *const stats = &unpacker->stats;
    const char *at = packed->items + unpacker->at;
    unpacker->thread = (uint32_t)take(&at);
    unpacker->path = path_by_id((uint32_t)take(&at));
    stats->count = take(&at);
    stats->sum_ns = take(&at);

    uint16_t size;
    memcpy(&size, at, SIZE_BYTES);
    const char *const end = at + size;
    unpacker->at = (size_t)(end - packed->items);
    if (unpacker->totals_only)
        return true;

    at += SIZE_BYTES;
    stats->min_ns = take(&at);
    stats->max_ns = take(&at);
    struct bucket *bucket = vec_reserve(&stats->histogram, size / 2U);
    for (uint32_t index = 0; at < end; bucket++) {
        index += (uint32_t)take(&at);
        *bucket = bucket_of(index, take(&at));
    }
    stats->histogram.count = (size_t)(bucket - stats->histogram.items);
    return true;
}

void interval_seal(struct interval *interval)
{
    bytes *const packed = &interval->changes;
    packed->items = xresize(packed->items, packed->count, 1);
    packed->capacity = packed->count;
}

size_t interval_bytes(const struct interval *interval)
{
    const struct snapshot *const snapshot = &interval->snapshot;
    return sizeof *interval + vec_bytes(&interval->changes) + vec_bytes(&snapshot->threads) +
           vec_bytes(&snapshot->open) + vec_bytes(&snapshot->counters);
}

void interval_free(struct interval *interval)
{
    snapshot_free(&interval->snapshot);
    vec_free(&interval->changes);
}
