#include "model/query/keys.h"

#include <math.h>

double key_explained_ns(const struct window *window, const struct scope *scope, enum shape shape,
                        const struct path *path, const char *key)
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
