#include "util/vec.h"

#include <criterion/criterion.h>

Test(vec, sorting_by_keys_is_exact_and_keeps_ties_in_order)
{
    struct scored {
        int group;
        uint64_t score;
        char name;
    };
    static const struct scored all[] = {
        {1, UINT64_MAX - 1, 'c'}, {1, 0, 'd'}, {1, UINT64_MAX, 'b'}, {-1, 0, 'a'}, {1, 0, 'e'}};
    VEC(struct scored) list = {0};
    vec_sort_by(item, &list, item->group);
    vec_append(&list, all, LENGTH(all));
    vec_sort_by(item, &list, item->group, DESCENDING(item->score));
    for (size_t i = 0; i < list.count; i++)
        cr_assert_eq(list.items[i].name, "abcde"[i]);
    vec_free(&list);
}
