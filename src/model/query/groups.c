#include "model/query/groups.h"

#include "model/query/visit.h"
#include "util/text.h"

enum { LONG_VALUE_BYTES = 40, REPORT_LABEL_WIDTH = 60, INDENT_WIDTH = 2 };

struct splitter {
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

static void list_key(void *context, const struct contribution *contribution)
{
    const struct splitter *const splitter = context;
    const struct path_key *const facet = &contribution->path->key;
    struct row *const row = row_of_facet(splitter->table, contribution->path);
    if (!row)
        return;
    if (contribution->totals.count && splitter->scope->text)
        row->matches |= scope_has_metadata(splitter->scope, contribution->path->task, facet->name);

    size_t at = 0;
    while (at < row->keys.count && strcmp(row->keys.items[at], facet->domain) < 0)
        at++;
    if (at < row->keys.count && row->keys.items[at] == facet->domain)
        return;
    vec_push(&row->keys, NULL);
    memmove(row->keys.items + at + 1, row->keys.items + at,
            (row->keys.count - 1 - at) * sizeof *row->keys.items);
    row->keys.items[at] = facet->domain;
}

static struct row *group_of(struct splitter *splitter, struct row *row, enum group_type type,
                            const char *value)
{
    const struct path *const path =
        catalog_group(splitter->catalog, row->path, row->split_by, type, value);
    struct row *const group = MAP_GET(struct row, &splitter->table->by_path, path);
    if (!group->path) {
        *group = (struct row){path, .parent = row};
        vec_push(&splitter->groups, group);
    }
    return group;
}

static struct row *group_of_facet(struct splitter *splitter, const struct path *facet)
{
    struct row *const row = row_of_facet(splitter->table, facet);
    return row && row->split_by == facet->key.domain
               ? group_of(splitter, row, facet->key.group_type, facet->key.name)
               : NULL;
}

static void add_contribution(void *context, const struct contribution *contribution)
{
    struct splitter *const splitter = context;
    struct row *const group = group_of_facet(splitter, contribution->path);
    if (!group)
        return;
    if (!table_is_repeat(splitter->table, contribution->path->task))
        balance_add(&group->own, &contribution->totals, contribution->was_open);
    if (contribution->open)
        row_add_open(group, contribution->open);
    if (contribution->tally)
        row_offer_slowest(group, contribution->tally, splitter->table->period);
}

static void add_ended(void *context, const struct path *path, const struct stats *stats)
{
    struct row *const group = stats->totals.count ? group_of_facet(context, path) : NULL;
    if (group)
        stats_add(&group->ended, stats);
}

/* What the row has beyond its groups. Only its histogram can tell the extremes of that. */
static void add_remainder(struct splitter *splitter, struct row *row, struct row *const *groups,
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
    struct row *const group = group_of(splitter, row, GROUP_WITHOUT_KEY, NULL);
    group->ended = rest.ended;
    group->open_count = rest.open_count;
    group->total = rest.own.at_end;
    group->total_ns = group->total.sum_ns;
    group->matches = scope_has_path(splitter->scope, row->path);
    row_estimate_extremes(group);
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

static void finish_group(const struct splitter *splitter, struct row *group)
{
    const struct path *const path = group->path;
    group->total = balance_gain(&group->own);
    group->total_ns = group->total.sum_ns;
    group->matches = scope_has_path(splitter->scope, path->task) ||
                     scope_has_metadata(splitter->scope, path->task, path->key.name);
    if (!splitter->table->whole_life)
        row_estimate_extremes(group);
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

static bool choose_keys(struct table *table, struct split_rule rule)
{
    bool any = false;
    MAP_EACH (struct row, row, &table->by_path) {
        const char *const wanted = row->keys.count ? rule.key_for(rule.context, row) : NULL;
        VEC_EACH (key, &row->keys)
            if (wanted && strcmp(*key, wanted) == 0)
                row->split_by = *key, any = true;
    }
    return any;
}

void groups_add(struct table *table, const struct window *window, const struct scope *scope,
                struct split_rule rule)
{
    struct splitter splitter = {table, &window->session->catalog, .scope = scope};
    if (!splitter.catalog->has_kind[KIND_GROUP])
        return;
    visit_contributions(window, scope, VISIT_FACETS | VISIT_MERGED, list_key, &splitter);
    if (!rule.key_for || !choose_keys(table, rule))
        return;
    visit_contributions(window, scope, VISIT_FACETS | VISIT_MERGED, add_contribution, &splitter);
    visit_ended(window, scope, VISIT_FACETS, add_ended, &splitter);

    vec_sort(&splitter.groups, by_parent);
    for (size_t first = 0, end = 0, count = splitter.groups.count; first < count; first = end) {
        struct row *const row = splitter.groups.items[first]->parent;
        for (; end < count && splitter.groups.items[end]->parent == row; end++)
            finish_group(&splitter, splitter.groups.items[end]);
        label_long_values(splitter.catalog, rule, splitter.groups.items + first, end - first);
        add_remainder(&splitter, row, splitter.groups.items + first, end - first);
    }
    vec_free(&splitter.groups);
}
