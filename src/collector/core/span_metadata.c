#include "collector/core/span_metadata.h"

#include "collector/base/allocator.h"
#include "collector/core/pair_list.h"
#include "segment/seqlock_string.h"

/* A string that is younger than KEEP_SECONDS may not have been read yet. */
enum { FIRST_CAPACITY = 64, GROWTH = 8, MAX_CAPACITY = 4096, KEEP_SECONDS = 10 };

/* A string's tag has this above its span's number. It wraps, so only differences mean anything. */
static uint16_t seconds_now(void)
{
    return (uint16_t)(clock_read_ns(CLOCK_MONOTONIC_COARSE) / NS_PER_SECOND);
}

static bool is_still_needed(const struct seg_seqlock_string *string, uint64_t head,
                            uint16_t seconds)
{
    const uint64_t tag = seg_own(string->tag);
    return seg_own(string->version) && head - seg_span_number(tag) < MAX_CAPACITY &&
           (uint16_t)(seconds - (tag >> SEG_SPAN_NUMBER_BITS)) < KEEP_SECONDS;
}

static void grow(struct span_metadata *store, struct seg_ring *ring)
{
    const size_t capacity = store->capacity ? store->capacity * GROWTH : FIRST_CAPACITY;
    seg_offset offset = 0;
    struct seg_seqlock_string *const grown = memory_shared(
        capacity * sizeof *grown, store->capacity ? NEED_EXTRA : NEED_DETAIL, &offset);
    store->is_full_grown = !grown || capacity >= MAX_CAPACITY;
    if (!grown)
        return;

    for (size_t i = 0; i < store->capacity; i++) {
        char text[LIMIT_METADATA_BYTES + 1];
        uint64_t tag;
        if (seg_seqlock_string_read(&store->strings[i], &tag, text))
            seg_seqlock_string_write(&grown[tag & (capacity - 1)], tag, text,
                                     seg_own(store->strings[i].length));
    }
    store->strings = grown;
    store->capacity = capacity;
    seg_store(ring->metadata, offset | (seg_offset)__builtin_ctzll(capacity));
}

void span_metadata_keep(struct span_metadata *store, struct seg_ring *ring,
                        const struct pair_list *metadata)
{
    const uint64_t head = seg_own(ring->head);
    const uint16_t seconds = store->is_full_grown ? 0 : seconds_now();
    while (!store->is_full_grown &&
           (!store->capacity ||
            is_still_needed(&store->strings[head & (store->capacity - 1)], head, seconds)))
        grow(store, ring);
    if (store->capacity)
        seg_seqlock_string_write(&store->strings[head & (store->capacity - 1)],
                                 (uint64_t)seconds << SEG_SPAN_NUMBER_BITS | seg_span_number(head),
                                 metadata->bytes, metadata->length);
}
