#include "model/rules/keys.h"

#include <math.h>

/* How much of a row's time the key accounts for. Values that hardly repeat, like ids, add none. */
static double key_explained_ns(const struct window *window, const struct scope *scope,
                               enum shape shape, const struct path *path, const char *key)
{
    enum { MIN_COUNT = 3 };
    struct table table;
    table_build(&table, window, scope, &(struct table_options){shape, .split = split_all_by(key)});
    const struct row *const row = table_find(&table, path);
    double sum_ns = 0;
    for (const struct row *group = row ? row->first_child : NULL; group && row_is_group(group);
         group = group->next_sibling) {
        const struct totals *const totals = &group->ended.totals;
        if (totals->count >= MIN_COUNT && row->ended.totals.count &&
            group->path->key.group_type == GROUP_OF_VALUE)
            sum_ns += fabs((double)totals->sum_ns -
                           (double)totals->count * (double)stats_mean_ns(&row->ended));
    }
    table_free(&table);
    return sum_ns;
}

const char *best_key_to_split_by(const struct window *window, const struct scope *scope,
                                 enum shape shape, const struct row *row,
                                 const char *const *skipped, size_t skipped_count)
{
    const char *best = NULL;
    double best_ns = -1;
    VEC_EACH (key, &row->keys) {
        bool is_skipped = false;
        for (size_t i = 0; i < skipped_count; i++)
            is_skipped |= skipped[i] == *key;
        const double ns = is_skipped ? -1 : key_explained_ns(window, scope, shape, row->path, *key);
        if (ns > best_ns) {
            best_ns = ns;
            best = *key;
        }
    }
    return best;
}
