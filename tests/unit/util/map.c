/* A map, against a plain list of the keys that it should hold. */
#include "util/map.h"

#include "support/harness.h"
#include "util/vec.h"

Test(map, keeps_its_values_in_place_and_in_order_as_keys_come_and_go)
{
    enum { KEYS = 500, STEPS = 20000 };
    struct map map = {0};
    unsigned *values[KEYS] = {0};
    VEC(unsigned *) order = {0};
    unsigned seed = 1, wrong = 0;
    for (int step = 0; step < STEPS; step++) {
        const unsigned key = (unsigned)rand_r(&seed) % KEYS;
        wrong += MAP_FIND(unsigned, &map, key) != values[key];
        if (!values[key]) {
            values[key] = MAP_GET(unsigned, &map, key);
            wrong += *values[key] != 0;
            *values[key] = key;
            vec_push(&order, values[key]);
        } else if (order.count) {
            const size_t index = (size_t)rand_r(&seed) % order.count;
            values[*order.items[index]] = NULL;
            map_remove(&map, order.items[index]);
            vec_remove(&order, index, 1);
        }
        wrong += map_count(&map) != order.count;
    }
    assert_is(wrong, 0);

    unsigned *value = map_first(&map);
    VEC_EACH (expected, &order) {
        cr_assert_eq(value, *expected);
        cr_assert_arr_eq(map_key(value), value, sizeof *value);
        value = map_next(value);
        map_remove(&map, *expected);
    }
    cr_assert_null(value);
    cr_assert_null(map_first(&map));
    vec_free(&order);
}

Test(map, a_key_differs_from_its_prefixes)
{
    static const char zeros[20];
    struct map map = {0};
    for (size_t size = 0; size <= sizeof zeros; size++)
        map_get(&map, zeros, size, 1);
    assert_is(map_count(&map), sizeof zeros + 1);
    cr_assert_str_eq(map_key(map_get(&map, "name and more", 4, 1)), "name");
    map_free(&map);
    assert_is(map_count(&map), 0);
}
