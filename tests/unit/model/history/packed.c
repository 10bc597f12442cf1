#include "unit/model/fixture.h"

MODEL_SUITE(packed);

enum { CHANGES = 300 };

static uint64_t random_amount(uint64_t *seed)
{
    return random_below(seed, 3) ? random_below(seed, UINT64_C(1) << random_below(seed, 64)) : 0;
}

static struct stats random_stats(uint64_t *seed)
{
    struct stats stats = {{random_amount(seed), .sum_ns = random_amount(seed)},
                          random_amount(seed),
                          .max_ns = random_amount(seed)};
    for (int i = 0; i < MEASURE_COUNT; i++)
        stats.totals.measures.all[i] = random_amount(seed);
    const uint64_t step = 1 + random_below(seed, random_below(seed, 9) ? BUCKETS : 1);
    for (uint64_t index = random_below(seed, step); index < BUCKETS; index += step)
        histogram_append(&stats.histogram, 0, (uint32_t)index, 1 + random_amount(seed));
    return stats;
}

Test(packed, every_figure_comes_back_on_its_thread_and_path)
{
    struct packed packed = {0};
    uint64_t seed = 7;
    for (uint32_t i = 0; i < CHANGES; i++) {
        struct stats stats = random_stats(&seed);
        packed_add(&packed, i / 100, path_named(NULL, text("%u", i)), &stats);
        stats_free(&stats);
    }
    packed_seal(&packed);
    assert_is(packed.slices.count, 3);

    uint32_t seen = 0;
    seed = 7;
    VEC_EACH (slice, &packed.slices) {
        struct unpacker whole = unpacker_of_slice(&session.accumulator->unpacking, &packed, slice),
                        quick = whole;
        for (; unpack_change(&whole); seen++) {
            struct stats stats = random_stats(&seed);
            cr_assert(unpack_totals(&quick));
            assert_is(slice->thread, seen / 100);
            cr_assert(whole.path == path_named(NULL, text("%u", seen)) && quick.path == whole.path);
            cr_assert_arr_eq(&whole.stats.totals, &stats.totals, sizeof stats.totals);
            cr_assert_arr_eq(&quick.stats.totals, &stats.totals, sizeof stats.totals);
            cr_assert(whole.stats.min_ns == stats.min_ns && whole.stats.max_ns == stats.max_ns);
            assert_is(whole.stats.histogram.count, stats.histogram.count);
            cr_assert_arr_eq(whole.stats.histogram.items, stats.histogram.items,
                             stats.histogram.count * sizeof(struct bucket));
            stats_free(&stats);
        }
        cr_assert_not(unpack_totals(&quick));
    }
    assert_is(seen, CHANGES);
    packed_free(&packed);
}
