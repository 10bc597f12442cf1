/* Splits the rows of a table by the values of a metadata key. */
#include "model/query/table.h"
#include "util/text.h"

enum { LONG_VALUE_BYTES = 40, REPORT_LABEL_WIDTH = 60, INDENT_WIDTH = 2 };

struct group_builder {
    struct table *table;
    struct catalog *catalog;
    const struct scope *scope;
    VEC(struct row *) groups;
};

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

static struct row *group_of(struct group_builder *builder, struct row *row, enum group_type type,
                            const char *value)
{
    const struct path *const path =
        catalog_group(builder->catalog, row->path, row->split_by, type, value);
    struct row *const group = MAP_GET(struct row, &builder->table->by_path, path);
    if (!group->path) {
        *group = (struct row){path, .parent = row};
        vec_push(&builder->groups, group);
    }
    return group;
}

static void add_contribution(struct group_builder *builder, const struct contribution *each)
{
    const struct path_key *const facet = &each->path->key;
    struct row *const row = row_of_facet(builder->table, each->path);
    if (!row || row->split_by != facet->domain)
        return;
    struct row *const group = group_of(builder, row, facet->group_type, facet->name);
    if (!table_is_repeat(builder->table, each->path->task))
        net_totals_add(&group->own, each);
    row_add_instances(group, each, builder->table->period);
}

/* Adds the group "(none)", for the instances without the key: the row less its other groups. */
static void add_remainder(struct group_builder *builder, struct row *row, struct row *const *groups,
                          size_t count)
{
    struct row rest = {.open_count = row->open_count, .own.at_end = row->total};
    stats_add(&rest.ended, &row->ended);
    for (size_t i = 0; i < count; i++) {
        stats_subtract(&rest.ended, &groups[i]->ended);
        totals_subtract(&rest.own.at_end, &groups[i]->total);
        rest.open_count = amount_subtract(rest.open_count, groups[i]->open_count);
    }
    if (!rest.ended.totals.count && !rest.open_count) {
        stats_free(&rest.ended);
        return;
    }
    struct row *const group = group_of(builder, row, GROUP_WITHOUT_KEY, NULL);
    group->ended = rest.ended;
    group->open_count = rest.open_count;
    group->total = rest.own.at_end;
    group->total_ns = group->total.sum_ns;
    group->matches = scope_has_path(builder->scope, row->path);
    stats_estimate_extremes(&group->ended);
}

static void label_long_values(struct catalog *catalog, struct split_rule rule,
                              struct row *const *groups, size_t count)
{
    VEC(const char *) values = {0};
    for (size_t i = 0; i < count; i++)
        if (strlen(groups[i]->path->key.name) > LONG_VALUE_BYTES)
            vec_push(&values, groups[i]->path->key.name);

    const int width = (rule.label_width ? rule.label_width : REPORT_LABEL_WIDTH) -
                      INDENT_WIDTH * (int)groups[0]->parent->path->depth;
    strings labels =
        text_differences(values.items, values.count, width, rule.ellipsis ? rule.ellipsis : "..");
    for (size_t i = 0, next = 0; i < count; i++)
        if (strlen(groups[i]->path->key.name) > LONG_VALUE_BYTES)
            groups[i]->label = catalog_name(catalog, labels.items[next++], SIZE_MAX);
    strings_free(&labels);
    vec_free(&values);
}

static void finish_group(const struct group_builder *builder, struct row *group)
{
    const struct path *const path = group->path;
    group->total = net_totals_gain(&group->own);
    group->total_ns = group->total.sum_ns;
    group->matches = scope_has_path(builder->scope, path->task) ||
                     scope_has_metadata(builder->scope, path->task, path->key.name);
    if (!builder->table->whole_life)
        stats_estimate_extremes(&group->ended);
    if (path_is_overflow_group(path) && group->ended.totals.count)
        group->parent->has_overflow_group = true;
    if (path->key.group_type == GROUP_OF_VALUE)
        group->collector_warnings =
            group->parent->collector_warnings & 1U << WARNING_GROUPS_INCOMPLETE;
}

static int by_parent(const void *left, const void *right)
{
    const struct path *const a = (*(struct row *const *)left)->path;
    const struct path *const b = (*(struct row *const *)right)->path;
    return a->task != b->task ? COMPARE(a->task->id, b->task->id) : COMPARE(a->id, b->id);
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
    struct group_builder builder = {table, &window->session->catalog, .scope = scope};
    if (!builder.catalog->has_kind[KIND_GROUP])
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
    if (rule.key_for) {
        choose_keys(table, rule);
        VEC_EACH (each, &facets)
            add_contribution(&builder, each);
    }
    vec_free(&facets);

    vec_sort(&builder.groups, by_parent);
    for (size_t first = 0, end = 0, count = builder.groups.count; first < count; first = end) {
        struct row *const row = builder.groups.items[first]->parent;
        for (; end < count && builder.groups.items[end]->parent == row; end++)
            finish_group(&builder, builder.groups.items[end]);
        label_long_values(builder.catalog, rule, builder.groups.items + first, end - first);
        add_remainder(&builder, row, builder.groups.items + first, end - first);
    }
    vec_free(&builder.groups);
}
