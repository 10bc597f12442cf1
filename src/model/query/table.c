#include "model/query/table.h"

#include "model/query/barriers.h"
#include "model/query/visit.h"

struct table_builder {
    struct table *table;
    const struct window *window;
    const struct scope *scope;
    /*
     * A cache of the row for each path id. Null if the table is about one of many threads or
     * processes.
     */
    struct row **by_id;
};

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

static struct row *row_for(const struct table_builder *builder, const struct path *path)
{
    struct row *unknown = NULL;
    struct row **const known = builder->by_id ? &builder->by_id[path->id] : &unknown;
    if (!*known) {
        *known = row_at(builder->table, table_row_path(builder->table, path));
        (*known)->matches |= scope_has_path(builder->scope, path);
    }
    return *known;
}

static void add_contribution(void *context, const struct contribution *contribution)
{
    const struct table_builder *const builder = context;
    const struct path *const path = contribution->path;
    const struct totals *const totals = &contribution->totals;
    struct row *const row = row_for(builder, path);

    net_totals_add(&row->own, totals, contribution->was_open);
    if (table_is_repeat(builder->table, path))
        net_totals_add(&row->repeated, totals, contribution->was_open);
    if (path->key.parent)
        net_totals_add(&row_for(builder, path->key.parent)->nested, totals, contribution->was_open);

    if (contribution->open) {
        row_add_open(row, contribution->open);
        row->matches |=
            scope_has_metadata(builder->scope, path, metadata_text(contribution->open->metadata));
    } else if (contribution->path_stats) {
        row->collector_warnings |= contribution->path_stats->warnings;
        vec_push(&row->path_stats, contribution->path_stats);
        row_offer_slowest(row, contribution->path_stats, builder->table->period);
    }
}

static void add_ended(void *context, const struct path *path, const struct stats *stats)
{
    const struct table_builder *const builder = context;
    if (stats->totals.count || builder->table->whole_life)
        stats_add(&row_for(builder, path)->ended, stats);
}

static void search_track(const struct table_builder *builder, const struct track *track)
{
    if (!track->metadata_bytes)
        return;
    for (size_t i = track_first_ending_from(track, builder->window->period.from_ns);
         i < track->spans.count; i++) {
        const struct span *const span = &track->spans.items[i];
        if (span->metadata && !path_is_facet(span->path) &&
            period_has(builder->window->period, span->end_ns))
            row_offer_metadata(row_for(builder, span->path), metadata_text(span->metadata),
                               (uint64_t)(span->end_ns - span->begin_ns));
    }
}

static void search_spans(const struct table_builder *builder)
{
    const struct processes processes = scope_processes(builder->window->session, builder->scope);
    VEC_EACH (process, &processes)
        SCOPE_EACH_THREAD (thread, builder->scope, *process)
            for (int tier = 0; tier < TIERS; tier++)
                search_track(builder, &thread->tracks[tier]);
}

static void finish_row(const struct table_builder *builder, struct row *row)
{
    const struct totals nested = net_totals_gain(&row->nested),
                        repeated = net_totals_gain(&row->repeated);
    row->total = row->self = net_totals_gain(&row->own);
    totals_subtract(&row->self, &nested);
    totals_subtract(&row->total, &repeated);
    row->total_ns = row->total.sum_ns;
    row->self_ns = row->self.sum_ns = MIN(row->self.sum_ns, row->total_ns);
    row->matches |= scope_has_metadata(builder->scope, row->path, row->metadata);
    if (!builder->table->whole_life)
        stats_estimate_extremes(&row->ended);
}

struct ranking {
    struct table_options options;
    struct map requests; /* the paths of the overlapped rows that rank among tasks */
};

/*
 * A row's groups come before the tasks nested in it. By share of the time, outermost work comes
 * before other kinds, which do not use a thread's time. Any other order ranks all kinds together.
 */
static int section_of(const struct row *row, const struct ranking *ranking)
{
    if (row_is_group(row))
        return -1;
    const struct column *const sort = ranking->options.sort;
    if (row->parent || (sort && sort->unit != UNIT_PERCENT))
        return 0;
    const enum kind kind =
        MAP_FIND(char, &ranking->requests, row->path) ? KIND_TASK : row->path->key.kind;
    return 2 * (int)kind + (row->path->key.clock != 0);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct row *const a = *(struct row *const *)left, *const b = *(struct row *const *)right;
    const struct ranking *const ranking = context;
    const struct path_key *const x = &a->path->key, *const y = &b->path->key;

    const int a_section = section_of(a, ranking), b_section = section_of(b, ranking);
    if (a_section != b_section)
        return COMPARE(a_section, b_section);
    int order = COMPARE(b->sort_value, a->sort_value);
    order = order ? order : strverscmp(a->path->title, b->path->title);
    order = order ? order : strcmp(x->name, y->name);
    order = order ? order : strcmp(x->domain, y->domain);
    order = order ? order : COMPARE(x->kind, y->kind);
    order = order ? order : COMPARE(x->clock, y->clock);
    order = order ? order : COMPARE(x->linked, y->linked);
    order = order ? order : COMPARE(x->group_type, y->group_type);
    return ranking->options.inverted ? -order : order;
}

static void list_in_order(struct table *table, struct table_options options)
{
    const struct column *const sort = options.sort;
    struct ranking ranking = {.options = options};
    MAP_EACH (struct row, row, &table->by_path) {
        if (row->is_listed) {
            row->sort_value = sort ? column_sort_value(sort, table, row) : (double)row->total_ns;
            vec_push(&table->rows, row);
            if (options.ranks_requests && row->parent && row->path->key.kind == KIND_TASK &&
                row->parent->path->key.kind == KIND_OVERLAPPED)
                MAP_GET(char, &ranking.requests, row->parent->path);
        }
    }
    if (!table->rows.count)
        return;
    qsort_r(table->rows.items, table->rows.count, sizeof(struct row *), compare_rows, &ranking);
    map_free(&ranking.requests);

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

/* See SUMMED_HISTOGRAMS. A single thread then has too few buckets, and EXITED_THREADS too many. */
static void drop_wrong_histograms(struct table *table, const struct scope *scope)
{
    MAP_EACH (struct row, row, &table->by_path) {
        const double coverage = stats_histogram_coverage(&row->ended);
        const bool is_wrong = coverage < 0.99 || (coverage > 1.01 && !scope_has_all_threads(scope));
        /* Events were never summed, and may be counted before they have a duration. */
        if (is_wrong && !path_kind(row->path)->may_be_instant) {
            row->ended.histogram.count = 0;
            row->lacks_histogram = row->ended.totals.count > 0;
            row->lacks_extremes = !table->whole_life;
        }
    }
}

static const char *the_same_key(const void *key, const struct row *row)
{
    (void)row;
    return key;
}

struct split_rule split_all_by(const char *key)
{
    return (struct split_rule){key ? the_same_key : NULL, .context = key};
}

void table_build(struct table *table, const struct window *window, const struct scope *scope,
                 const struct table_options *options)
{
    *table = (struct table){
        .shape = options->shape == SHAPE_TREE && scope->one_thread ? SHAPE_NESTING : options->shape,
        .period = window->period,
        .window_ns = scope_covered_ns(window, scope),
        .whole_life = window->period.from_ns == WHOLE_LIFE,
    };
    /*
     * A report builds a table for each thread, and a cache as large as the catalog would slow it.
     */
    struct table_builder builder = {table, window, scope, NULL};
    if (!scope->one_thread && (!scope->process || window->session->processes.count == 1))
        builder.by_id =
            xzalloc(catalog_path_count(&window->session->catalog) + 1, sizeof(struct row *));
    visit_contributions(window, scope, VISIT_MERGED, add_contribution, &builder);
    visit_ended(window, scope, VISIT_TASKS, add_ended, &builder);
    if (options->search_spans && !table->whole_life)
        search_spans(&builder);
    free(builder.by_id);
    MAP_EACH (struct row, row, &table->by_path)
        finish_row(&builder, row);
    groups_add(table, window, scope, options->split);
    if (window->session->has_summed_histograms)
        drop_wrong_histograms(table, scope);

    struct barriers barriers = {.table = table};
    MAP_EACH (struct row, row, &table->by_path) {
        const bool is_active = row->ended.totals.count || row->total_ns || row->open_count;
        if (row->matches && (is_active || options->keep_idle) &&
            !(options->hides_redundant_barriers && barriers_is_redundant(&barriers, row)))
            for (struct row *listed = row; listed && !listed->is_listed; listed = listed->parent)
                listed->is_listed = true;
    }
    barriers_free(&barriers);
    list_in_order(table, *options);
}

void table_free(struct table *table)
{
    MAP_EACH (struct row, row, &table->by_path) {
        stats_free(&row->ended);
        vec_free(&row->keys);
        vec_free(&row->path_stats);
    }
    map_free(&table->by_path);
    vec_free(&table->rows);
}
