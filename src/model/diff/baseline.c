#include "model/diff/baseline.h"

#include <math.h>

struct baseline_key {
    const struct path *path;
    uintptr_t shape; /* as wide as the pointer, since a hashed key must have no padding */
};

static void mark_paths(void *context, struct catalog *catalog)
{
    const struct baseline *const baseline = context;
    MAP_EACH (const struct observation, observation, &baseline->observations)
        catalog_mark_path(catalog, ((const struct baseline_key *)map_key(observation))->path);
}

/* Copies the rows, split by `by` unless that is null. Adds the keys that they have to `keys`. */
static void add_table(struct baseline *baseline, const struct window *window, enum shape shape,
                      const char *by, struct map *keys)
{
    struct table table;
    table_build(&table, window, &baseline->scope,
                &(struct table_options){shape, .split = split_all_by(by)});
    VEC_EACH (row, &table.rows) {
        const struct baseline_key key = {(*row)->path, table.shape};
        if ((*row)->ended.totals.count)
            *MAP_GET(struct observation, &baseline->observations, key) =
                observation_of_row(column_with_key("mean"), *row);
        VEC_EACH (name, &(*row)->keys)
            *MAP_GET(const char *, keys, *name) = *name;
    }
    table_free(&table);
}

struct baseline *baseline_take(const struct window *window, const struct scope *scope)
{
    static const enum shape shapes[] = {SHAPE_TREE, SHAPE_FLAT, SHAPE_DOMAINS};
    struct baseline *const baseline = xzalloc(1, sizeof *baseline);
    *baseline = (struct baseline){window->session,
                                  {baseline, .mark = mark_paths},
                                  *scope,
                                  .times = scope_times(window, scope)};
    baseline->scope.domain = baseline->scope.text = NULL;
    catalog_add_user(&window->session->catalog, &baseline->catalog_user);

    /* The user may split a row by any key later. */
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        struct map keys = {0};
        add_table(baseline, window, shapes[i], NULL, &keys);
        MAP_EACH (const char *const, key, &keys)
            add_table(baseline, window, shapes[i], *key, &keys);
        map_free(&keys);
    }
    if (map_count(&baseline->observations))
        return baseline;
    baseline_free(baseline);
    return NULL;
}

void baseline_free(struct baseline *baseline)
{
    if (!baseline)
        return;
    catalog_remove_user(&baseline->session->catalog, &baseline->catalog_user);
    map_free(&baseline->observations);
    free(baseline);
}

bool baseline_covers(const struct baseline *baseline, const struct scope *scope)
{
    const struct scope *const own = &baseline->scope;
    const bool has_one_process = baseline->session->processes.count == 1;
    return (has_one_process || own->process == scope->process) &&
           own->one_thread == scope->one_thread && own->thread == scope->thread;
}

struct row_change baseline_judge(const struct baseline *baseline, const struct table *table,
                                 const struct row *row)
{
    const struct baseline_key key = {row->path, table->shape};
    struct observation *const old = MAP_FIND(struct observation, &baseline->observations, key);
    const bool has_ended = row->ended.totals.count > 0;
    if (!has_ended && (!old || row->open_count))
        return (struct row_change){VERDICT_TOO_FEW, NAN, old ? old->value : NAN};

    const struct comparison rules = {column_with_key("mean"), .threshold_percent = -1,
                                     .min_count = COMPARISON_USUAL_MIN_COUNT};
    struct observation now = observation_of_row(rules.metric, row);
    struct compared_row pair = {row->path, .runs = {{old, old != NULL, 1}, {&now, has_ended, 1}}};
    const enum verdict verdict = comparison_judge_row(&rules, &pair);
    return (struct row_change){verdict, pair.change_percent, pair.median[SIDE_OLD]};
}
