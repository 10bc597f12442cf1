/* Splits the rows of a table by the values of a metadata key. */
#include "model/query/table.h"
#include "util/text.h"

enum { LONG_VALUE_BYTES = 40, REPORT_LABEL_WIDTH = 60, INDENT_WIDTH = 2 };

static struct row *row_of_facet(const struct table *table, const struct path *facet)
{
    if (facet->key.kind != KIND_GROUP || !facet->task)
        return NULL;
    const struct path *const path = table_row_path(table, facet->task);
    return MAP_FIND(struct row, &table->by_path, path);
}

static int alphabetically(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void list_key(struct row *row, const char *key)
{
    VEC_EACH (known, &row->keys)
        if (*known == key)
            return;
    vec_push(&row->keys, key);
    vec_sort(&row->keys, alphabetically);
}

static struct row *group_of(struct table *table, struct catalog *catalog, struct row *row,
                            enum group_type type, const char *value)
{
    const struct path *const path = catalog_group(catalog, row->path, row->split_by, type, value);
    struct row *const group = MAP_GET(struct row, &table->by_path, path);
    if (!group->path) {
        *group = (struct row){path, .parent = row};
        vec_push(&row->groups, group);
    }
    return group;
}

/* Adds the group "(none)", for the instances without the key: the row less its other groups. */
static void add_remainder(struct table *table, struct catalog *catalog, const struct scope *scope,
                          struct row *row)
{
    struct row rest = {.open_count = row->open_count, .total = row->total};
    stats_add(&rest.ended, &row->ended);
    VEC_EACH (group, &row->groups) {
        stats_subtract(&rest.ended, &(*group)->ended);
        totals_subtract(&rest.total, &(*group)->total);
        rest.open_count = amount_subtract(rest.open_count, (*group)->open_count);
    }
    if (!rest.ended.totals.count && !rest.open_count) {
        stats_free(&rest.ended);
        return;
    }
    struct row *const group = group_of(table, catalog, row, GROUP_WITHOUT_KEY, NULL);
    group->ended = rest.ended;
    group->open_count = rest.open_count;
    group->total = rest.total;
    group->total_ns = rest.total.sum_ns;
    group->matches = scope_has_path(scope, row->path);
    stats_estimate_extremes(&group->ended);
}

static void label_long_values(struct catalog *catalog, struct split_rule rule,
                              const struct row *row)
{
    VEC(const char *) values = {0};
    VEC_EACH (group, &row->groups)
        if (strlen((*group)->path->key.name) > LONG_VALUE_BYTES)
            vec_push(&values, (*group)->path->key.name);

    const int width = (rule.label_width ? rule.label_width : REPORT_LABEL_WIDTH) -
                      INDENT_WIDTH * (int)row->path->depth;
    strings labels =
        text_differences(values.items, values.count, width, rule.ellipsis ? rule.ellipsis : "..");
    size_t next = 0;
    VEC_EACH (group, &row->groups)
        if (strlen((*group)->path->key.name) > LONG_VALUE_BYTES)
            (*group)->label = catalog_name(catalog, labels.items[next++], SIZE_MAX);
    strings_free(&labels);
    vec_free(&values);
}

static void finish_group(const struct table *table, const struct scope *scope, struct row *group)
{
    const struct path *const path = group->path;
    group->total = net_totals_gain(&group->own);
    group->total_ns = group->total.sum_ns;
    group->matches =
        scope_has_path(scope, path->task) || scope_has_metadata(scope, path->task, path->key.name);
    if (!table->whole_life)
        stats_estimate_extremes(&group->ended);
    if (path_is_overflow_group(path) && group->ended.totals.count)
        group->parent->has_overflow_group = true;
    if (path->key.group_type == GROUP_OF_VALUE)
        group->collector_warnings =
            group->parent->collector_warnings & 1U << WARNING_GROUPS_INCOMPLETE;
}

static void choose_keys(struct table *table, struct split_rule rule)
{
    MAP_EACH (struct row, row, &table->by_path) {
        const char *const wanted = row->keys.count ? rule.key_for(rule.context, row) : NULL;
        VEC_EACH (key, &row->keys)
            if (wanted && strcmp(*key, wanted) == 0)
                row->split_by = *key;
    }
}

void groups_add(struct table *table, const struct window *window, const struct scope *scope,
                struct split_rule rule)
{
    struct catalog *const catalog = &window->session->catalog;
    if (!catalog->has_kind[KIND_GROUP])
        return;
    contributions facets =
        contributions_of(window, scope, (struct contribution_options){.facets = true});
    VEC_EACH (each, &facets) {
        struct row *const row = row_of_facet(table, each->path);
        if (row)
            list_key(row, each->path->key.domain);
        if (row && contribution_totals(each).count)
            row->matches |= scope_has_metadata(scope, each->path->task, each->path->key.name);
    }
    if (rule.key_for)
        choose_keys(table, rule);
    VEC_EACH (each, &facets) {
        const struct path_key *const facet = &each->path->key;
        struct row *const row = row_of_facet(table, each->path);
        if (!row || row->split_by != facet->domain)
            continue;
        struct row *const group = group_of(table, catalog, row, facet->group_type, facet->name);
        if (!table_is_repeat(table, each->path->task))
            net_totals_add(&group->own, each);
        row_add_instances(group, each, table->period);
    }
    vec_free(&facets);

    MAP_EACH (struct row, row, &table->by_path) {
        if (!row->split_by)
            continue;
        VEC_EACH (group, &row->groups)
            finish_group(table, scope, *group);
        label_long_values(catalog, rule, row);
        add_remainder(table, catalog, scope, row);
        vec_free(&row->groups);
    }
}
