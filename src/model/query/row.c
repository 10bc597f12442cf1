#include "model/query/row.h"

const struct path *table_row_path(const struct table *table, const struct path *path)
{
    switch (table->shape) {
    case SHAPE_TREE:
        return path->merged;
    case SHAPE_NESTING:
        return path->own;
    case SHAPE_FLAT:
        return path->flat;
    default:
        return path->in_domain;
    }
}

bool table_is_repeat(const struct table *table, const struct path *path)
{
    return table->shape == SHAPE_FLAT ? path->repeats_name
                                      : table->shape == SHAPE_DOMAINS && path->repeats_domain;
}

struct row *table_find(const struct table *table, const struct path *path)
{
    struct row *const row = MAP_FIND(struct row, &table->by_path, path);
    return row && row->is_listed ? row : NULL;
}

static bool has_value(const struct row *group, const struct metadata *metadata)
{
    const struct path_key *const key = &group->path->key;
    return key->group_type == GROUP_OF_VALUE &&
           metadata_has_value(metadata, key->domain, key->name);
}

bool row_has_instance(const struct row *row, const struct metadata *metadata)
{
    if (!row_is_group(row) || row->path->key.group_type == GROUP_OF_VALUE)
        return !row_is_group(row) || has_value(row, metadata);

    for (const struct row *sibling = row->parent->first_child; sibling && row_is_group(sibling);
         sibling = sibling->next_sibling)
        if (has_value(sibling, metadata))
            return false;
    return metadata_key_state(metadata, row->path->key.domain) ==
           (path_is_ungrouped(row->path) ? KEY_ABSENT : KEY_PRESENT);
}

const struct row *row_hottest_descendant(const struct row *row)
{
    const struct row *hottest = NULL;
    for (const struct row *child = row->first_child; child; child = child->next_sibling)
        if (path_kind(child->path)->nests &&
            child->total_ns > (hottest ? hottest->total_ns : row->self_ns))
            hottest = child;
    return hottest ? row_hottest_descendant(hottest) : row;
}

void row_offer_metadata(struct row *row, const char *metadata, uint64_t duration_ns)
{
    if (!row->metadata || duration_ns > row->metadata_ns) {
        row->metadata = metadata;
        row->metadata_ns = duration_ns;
    }
}

void row_add_instances(struct row *row, const struct contribution *each, struct period period)
{
    if (each->open) {
        row->open_count = amount_add(row->open_count, each->open->count);
        row->oldest_open_ns = MAX(row->oldest_open_ns, each->open->age_ns / each->open->count);
    }
    if (!each->ended)
        return;
    if (each->ended->totals.count || (period.from_ns == WHOLE_LIFE && !row_is_group(row)))
        stats_add(&row->ended, each->ended);
    VEC_EACH (slowest, &each->path_stats->slowest)
        if (period_has(period, slowest->time_ns))
            row_offer_metadata(row, metadata_text(slowest->metadata), slowest->duration_ns);
}
