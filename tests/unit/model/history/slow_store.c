#include "unit/model/fixture.h"

MODEL_SUITE(kept);

static void add(struct slow_store *kept, uint64_t id, const struct path *path, int64_t duration_ns)
{
    const int64_t end_ns = (int64_t)id * SECOND;
    slow_store_add(kept, &(struct slow_instance){id, path, .begin_ns = end_ns - duration_ns,
                                                 .end_ns = end_ns});
}

static bool has(const struct slow_store *kept, uint64_t id)
{
    return MAP_FIND(struct slow_instance, &kept->by_id, id) != NULL;
}

Test(kept, an_instance_that_comes_again_takes_its_own_place)
{
    struct slow_store kept = {0};
    add(&kept, 1, path_named(NULL, "a"), 10);
    const size_t before = kept.bytes;
    add(&kept, 1, path_named(NULL, "a"), 10);
    assert_is(map_count(&kept.by_id), 1);
    assert_is(kept.bytes, before);
    slow_store_free(&kept);
}

Test(kept, each_path_keeps_its_slowest_and_its_newest_beside_a_slower_path)
{
    struct slow_store kept = {0};
    for (uint64_t id = 1; id <= 100; id++) {
        add(&kept, id, path_named(NULL, "quick"), 1000 - (int64_t)id);
        add(&kept, 1000 + id, path_named(NULL, "slow"), SECOND - (int64_t)id);
    }
    const size_t budget = kept.bytes / 10;
    slow_store_trim(&kept, budget);
    assert_between(kept.bytes, budget / 2, budget);
    cr_assert(has(&kept, 1) && has(&kept, 3) && has(&kept, 100) && has(&kept, 1100));
    cr_assert(has(&kept, 1004) && !has(&kept, 4));
    slow_store_free(&kept);
}
