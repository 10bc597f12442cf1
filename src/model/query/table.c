#include "model/query/table.h"

/* Finds the row that a path counts in, or adds it with the rows above it. */
static struct row *row_for(struct table *table, const struct path *path)
{
    path = table_row_path(table, path);
    struct row *const row = MAP_GET(struct row, &table->by_path, path);
    for (struct row *made = row; !made->path; made = made->parent) {
        made->path = path;
        if (!(path = path->key.parent))
            break;
        made->parent = MAP_GET(struct row, &table->by_path, path);
    }
    return row;
}

/*
 * If a task ends before one that is nested in it, the rest of that one is taken from the wrong
 * row's self time. NVTX allows such an end, so it marks the path but raises no warning.
 */
static void add_warnings(struct table *table, struct row *row, const struct contribution *each)
{
    const struct path *const parent = each->path->key.parent;
    uint32_t warnings = each->path_stats->warnings;
    if (warning_mask_has(warnings, WARNING_OUT_OF_ORDER_END)) {
        row->self_is_estimate = true;
        if (parent)
            row_for(table, parent)->self_is_estimate = true;
        if (!process_now(each->process)->warnings[WARNING_OUT_OF_ORDER_END])
            warnings &= ~(1U << WARNING_OUT_OF_ORDER_END);
    }
    row->collector_warnings |= warnings;
}

static void add_contribution(struct table *table, const struct scope *scope,
                             const struct contribution *each)
{
    const struct path *const path = each->path, *const parent = path->key.parent;
    struct row *const row = row_for(table, path);
    row->matches =
        row->matches || scope_has_path(scope, path) ||
        (each->open && scope_has_metadata(scope, path, metadata_text(each->open->metadata)));
    net_totals_add(&row->own, each);
    if (table_is_repeat(table, path))
        net_totals_add(&row->repeated, each);
    if (parent) {
        struct row *const outer = row_for(table, parent);
        outer->matches = outer->matches || scope_has_path(scope, parent);
        net_totals_add(&outer->nested, each);
    }
    row_add_instances(row, each, table->period);
    if (each->path_stats) {
        add_warnings(table, row, each);
        vec_push(&row->path_stats, each->path_stats);
    }
}

static void search_track(struct table *table, const struct track *track)
{
    if (!track->metadata_bytes)
        return;
    for (size_t i = track_first_ending_from(track, table->period.from_ns); i < track->spans.count;
         i++) {
        const struct span *const span = &track->spans.items[i];
        if (span->metadata && !path_is_facet(span->path) && period_has(table->period, span->end_ns))
            row_offer_metadata(row_for(table, span->path), metadata_text(span->metadata),
                               (uint64_t)(span->end_ns - span->begin_ns));
    }
}

static void finish_row(const struct table *table, const struct scope *scope, struct row *row)
{
    const struct totals nested = net_totals_gain(&row->nested),
                        repeated = net_totals_gain(&row->repeated);
    row->total = row->self = net_totals_gain(&row->own);
    totals_subtract(&row->self, &nested);
    totals_subtract(&row->total, &repeated);
    row->total_ns = row->total.sum_ns;
    row->self_ns = row->self.sum_ns = MIN(row->self.sum_ns, row->total_ns);
    row->matches |= scope_has_metadata(scope, row->path, row->metadata);
    if (!table->whole_life)
        stats_estimate_extremes(&row->ended);
}

/*
 * A row's groups come before the tasks nested in it. By share of the time, outermost work comes
 * before other kinds, which do not use a thread's time. Any other order ranks all kinds together.
 */
static int section_of(const struct row *row, const struct column *sort)
{
    if (row_is_group(row))
        return -1;
    if (row->parent || (sort && sort->unit != UNIT_PERCENT))
        return 0;
    const enum kind kind = row->ranks_as_task ? KIND_TASK : row->path->key.kind;
    return 2 * (int)kind + (row->path->key.clock != 0);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct row *const a = *(struct row *const *)left, *const b = *(struct row *const *)right;
    const struct table_options *const options = context;
    const struct path_key *const x = &a->path->key, *const y = &b->path->key;

    if (options->sorts_idle_last && a->is_idle != b->is_idle && !row_is_group(a) &&
        !row_is_group(b))
        return COMPARE(a->is_idle, b->is_idle);
    const int a_section = section_of(a, options->sort), b_section = section_of(b, options->sort);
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
    return options->inverted ? -order : order;
}

static void list_in_order(struct table *table, struct table_options options)
{
    const struct column *const sort = options.sort;
    MAP_EACH (struct row, row, &table->by_path) {
        if (row->is_listed) {
            row->sort_value = options.sort_value
                                  ? options.sort_value(options.sort_context, table, row)
                              : sort ? column_sort_value(sort, table, row)
                                     : (double)row->total_ns;
            vec_push(&table->rows, row);
            if (options.ranks_requests && row->parent && row->path->key.kind == KIND_TASK &&
                row->parent->path->key.kind == KIND_OVERLAPPED)
                row->parent->ranks_as_task = true;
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
    contributions list = contributions_of(window, scope, (struct contribution_options){0});
    VEC_EACH (each, &list)
        add_contribution(table, scope, each);
    vec_free(&list);
    const struct processes processes = scope_processes(window->session, scope);
    if (options->search_spans && !table->whole_life)
        VEC_EACH (process, &processes)
            SCOPE_EACH_THREAD (thread, scope, *process)
                for (int tier = 0; tier < TIERS; tier++)
                    search_track(table, &thread->tracks[tier]);
    MAP_EACH (struct row, row, &table->by_path)
        finish_row(table, scope, row);
    groups_add(table, window, scope, options->split);
    if (window->session->has_summed_histograms)
        drop_wrong_histograms(table, scope);

    if (options->idle.mark_rows)
        options->idle.mark_rows(options->idle.context, table, scope);
    if (options->hides_redundant_barriers)
        barriers_mark_redundant(table);
    MAP_EACH (struct row, row, &table->by_path) {
        const bool is_active = row->ended.totals.count || row->total_ns || row->open_count;
        if (row->matches && (is_active || options->keep_inactive) && !row->is_redundant_barrier)
            for (struct row *listed = row; listed && !listed->is_listed; listed = listed->parent)
                listed->is_listed = true;
    }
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
