#include "model/query/table.h"

#include "model/query/warnings.h"

struct builder {
    struct table *table;
    const struct window *window;
    const struct scope *scope;
    struct row **by_id; /* the row of each path that has been met, to spare most look-ups */
};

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
    return row && row->kept ? row : NULL;
}

static struct row *row_at(struct table *table, const struct path *path)
{
    struct row *const row = MAP_GET(struct row, &table->by_path, path);
    for (struct row *made = row; !made->path; made = made->parent) {
        made->path = path;
        if (!(path = path->key.parent))
            break;
        made->parent = MAP_GET(struct row, &table->by_path, path);
    }
    return row;
}

static struct row *row_for(const struct builder *builder, const struct path *path)
{
    struct row **const known = &builder->by_id[path->id];
    if (!*known) {
        *known = row_at(builder->table, table_row_path(builder->table, path));
        (*known)->matches |= scope_has_path(builder->scope, path);
    }
    return *known;
}

static void offer_metadata(struct row *row, const char *metadata, uint64_t metadata_ns)
{
    if (!row->metadata || metadata_ns > row->metadata_ns) {
        row->metadata = metadata;
        row->metadata_ns = metadata_ns;
    }
}

static void add_to(struct balance *balance, const struct contribution *contribution)
{
    totals_add(contribution->was_open ? &balance->at_start : &balance->at_end,
               &contribution->totals);
}

static struct totals gain_of(const struct balance *balance)
{
    struct totals gain = balance->at_end;
    totals_subtract(&gain, &balance->at_start);
    return gain;
}

static void add_contribution(void *context, const struct contribution *contribution)
{
    const struct builder *const builder = context;
    struct row *const row = row_for(builder, contribution->path);
    const struct open_task *const open = contribution->open;

    add_to(&row->own, contribution);
    if (table_is_repeat(builder->table, contribution->path))
        add_to(&row->repeated, contribution);
    if (contribution->path->key.parent)
        add_to(&row_for(builder, contribution->path->key.parent)->nested, contribution);

    if (open) {
        row->open_count = amount_add(row->open_count, open->count);
        row->oldest_open_ns = MAX(row->oldest_open_ns, open->age_ns / open->count);
        row->warnings |= open->usual_ns ? 1U << WARNING_STUCK : 0;
    } else if (contribution->tally) {
        const struct tally *const tally = contribution->tally;
        row->warnings |= warnings_of_tally(tally);
        VEC_EACH (metadata, &tally->slowest)
            if (period_has(builder->window->period, metadata->time_ns))
                offer_metadata(row, metadata->text, metadata->duration_ns);
    }
}

static void add_ended(void *context, const struct path *path, const struct stats *stats)
{
    const struct builder *const builder = context;
    if (stats->totals.count || builder->table->whole_life)
        stats_add(&row_for(builder, path)->ended, stats);
}

static void search_track(const struct builder *builder, const struct track *track)
{
    for (size_t i = 0; track->metadata_bytes && i < track->spans.count; i++) {
        const struct span *const span = &track->spans.items[i];
        if (span->metadata && !path_is_facet(span->path) &&
            period_has(builder->window->period, span->end_ns))
            offer_metadata(row_for(builder, span->path), span->metadata,
                           (uint64_t)(span->end_ns - span->begin_ns));
    }
}

static void search_spans(const struct builder *builder)
{
    VEC_EACH (process, &builder->window->session->processes) {
        if (!scope_has_process(builder->scope, *process))
            continue;
        MAP_EACH (const struct thread, thread, &(*process)->threads)
            for (int tier = 0; tier < TIERS && scope_has_thread(builder->scope, &thread->state);
                 tier++)
                search_track(builder, &thread->tracks[tier]);
    }
}

static void finish_row(const struct table *table, struct row *row)
{
    const struct totals nested = gain_of(&row->nested), repeated = gain_of(&row->repeated);
    row->total = row->self = gain_of(&row->own);
    totals_subtract(&row->self, &nested);
    totals_subtract(&row->total, &repeated);
    row->total_ns = row->total.sum_ns;
    row->self_ns = row->self.sum_ns = MIN(row->self.sum_ns, row->total_ns);
    if (!table->whole_life)
        stats_estimate_extremes(&row->ended);
}

/* Work comes first. Other kinds do not use a thread's time, so they are not ranked against it. */
static int section_of(const struct row *row)
{
    return 2 * row->path->key.kind + (row->path->key.clock != 0);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct row *const a = *(struct row *const *)left, *const b = *(struct row *const *)right;
    const struct table_options *const options = context;
    const struct path_key *const x = &a->path->key, *const y = &b->path->key;

    if (section_of(a) != section_of(b))
        return COMPARE(section_of(a), section_of(b));
    int order = COMPARE(b->sort_value, a->sort_value);
    order = order ? order : strverscmp(a->path->title, b->path->title);
    order = order ? order : strcmp(x->name, y->name);
    order = order ? order : strcmp(x->domain, y->domain);
    order = order ? order : COMPARE(x->clock, y->clock);
    order = order ? order : COMPARE(x->linked, y->linked);
    return options->inverted ? -order : order;
}

static void list_in_order(struct table *table, struct table_options options)
{
    const struct column *const sort = options.sort;
    MAP_EACH (struct row, row, &table->by_path) {
        if (row->kept) {
            row->sort_value = sort ? column_sort_value(sort, table, row) : (double)row->total_ns;
            vec_push(&table->rows, row);
        }
    }
    if (!table->rows.count)
        return;
    qsort_r(table->rows.items, table->rows.count, sizeof(struct row *), compare_rows, &options);

    struct row *first = NULL;
    for (size_t i = table->rows.count; i-- > 0;) {
        struct row *const row = table->rows.items[i];
        struct row **const head = row->parent ? &row->parent->first_child : &first;
        row->next_sibling = *head;
        *head = row;
    }
    size_t listed = 0;
    for (struct row *row = first; row;) {
        table->rows.items[listed++] = row;
        row->number = listed;
        if (row->first_child) {
            row = row->first_child;
            continue;
        }
        while (row && !row->next_sibling)
            row = row->parent;
        row = row ? row->next_sibling : NULL;
    }
}

void table_build(struct table *table, const struct window *window, const struct scope *scope,
                 const struct table_options *options)
{
    const struct period times = scope_times(window, scope);
    *table = (struct table){
        .shape = options->shape == SHAPE_TREE && scope->one_thread ? SHAPE_NESTING : options->shape,
        .window_ns = times.to_ns - times.from_ns,
        .whole_life = window->period.from_ns == WHOLE_LIFE,
    };
    struct builder builder = {
        table, window, scope,
        xzalloc(catalog_path_count(&window->session->catalog) + 1, sizeof(struct row *))};
    scope_visit(window, scope, add_contribution, &builder);
    scope_visit_ended(window, scope, add_ended, &builder);
    if (options->search_spans && !table->whole_life)
        search_spans(&builder);
    free(builder.by_id);

    MAP_EACH (struct row, row, &table->by_path) {
        finish_row(table, row);
        const bool is_active = row->ended.totals.count || row->total_ns || row->open_count;
        if (row->matches && (is_active || options->keep_idle))
            for (struct row *kept = row; kept && !kept->kept; kept = kept->parent)
                kept->kept = true;
    }
    list_in_order(table, *options);
}

void table_free(struct table *table)
{
    MAP_EACH (struct row, row, &table->by_path)
        stats_free(&row->ended);
    map_free(&table->by_path);
    vec_free(&table->rows);
}
