#include "tui/screens/shared/task_fields.h"

#include "model/query/activity.h"
#include "model/query/trend.h"
#include "model/rules/stragglers.h"
#include "model/rules/warnings.h"
#include "tui/view/label.h"
#include "tui/view/state_bar.h"

enum { WIDE_SCREEN = 110, VERY_WIDE_SCREEN = 170, DURATION_WIDTH = 6, NUMBER_WIDTH = 5 };

/* How many intervals a row's trend (its sparkline) holds. A narrow field shows only the last. */
static int trend_length(void)
{
    return COLS >= VERY_WIDE_SCREEN ? 24 : COLS >= WIDE_SCREEN ? 10 : 9;
}

FIELD_GETTER(get_name, struct row, row, value_text(row->path->title, 0))

static struct field_value get_figure(const void *context, const struct field *field,
                                     const void *data)
{
    const struct table *const table = &((const struct page *)context)->table;
    const struct column *const column = field->argument;
    if (row_is_outside(data) && (column->unit == UNIT_COUNT || column->unit == UNIT_RATE))
        return value_unknown();
    struct field_value value =
        value_number(column_sort_value(column, table, data), column_format(column, table, data));
    if (row_is_outside(data) || ((const struct row *)data)->is_idle ||
        !column_has_value(column, data))
        value.style = theme(ROLE_DIM);
    return value;
}

static bool is_beyond_chance(struct row_change change)
{
    return change.verdict == VERDICT_HIGHER || change.verdict == VERDICT_LOWER;
}

double task_fields_rank_change(const void *baseline, const struct table *table,
                               const struct row *row)
{
    const struct row_change change = baseline_judge(baseline, table, row);
    return is_beyond_chance(change) ? change.percent : 0;
}

static struct field_value value_change(const struct page *page, const struct row *row)
{
    const struct row_change change = baseline_judge(page->view->baseline, &page->table, row);
    if (change.verdict == VERDICT_TOO_FEW || path_kind(row->path->task)->is_instant)
        return value_unknown();
    if (!is_beyond_chance(change))
        return value_text(verdict_name(change.verdict), theme(ROLE_DIM));
    return (struct field_value){
        change.percent < 999.5
            ? format_short("%+.0f%%", change.percent)
            : format_short("%s%s", format_quantity(1 + change.percent / 100).text, glyphs->times),
        .style = theme(change.verdict == VERDICT_HIGHER ? ROLE_WARNING : ROLE_RUNNING)};
}

FIELD_GETTER(get_change, struct row, row, value_change(context, row))

/* The time that a row's bar stands for. */
static double bar_ns(const struct table *table, const struct row *row)
{
    const bool by_self =
        table->shape == SHAPE_FLAT && !row_is_group(row) && !path_kind(row->path)->overlaps;
    return (double)(by_self ? row->self_ns : row->total_ns);
}

static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct table *const table = &((const struct page *)context)->table;
    const struct row *const row = data;
    /* Overlapped tasks are scaled against each other, since many can be open at once. */
    const bool overlaps = path_kind(row->path->task)->overlaps;
    double top_ns = (double)table->window_ns;
    VEC_EACH (other, &table->rows)
        if (!(*other)->is_idle && (overlaps ? path_kind((*other)->path)->overlaps
                                            : path_is_ordinary_task((*other)->path)))
            top_ns = MAX(top_ns, bar_ns(table, *other));
    if (path_kind(row->path->task)->is_instant || top_ns <= 0 || row_is_outside(row) ||
        row->is_idle)
        return;

    const struct split split =
        totals_split(table->shape == SHAPE_FLAT && !row_is_group(row) ? &row->self : &row->total);
    states_put_bar(pen, split, theme_name_bar(row->path->key.name), bar_ns(table, row), top_ns);
}

static void draw_trend(const void *context, const void *data, struct pen *pen)
{
    const struct page *const page = context;
    const struct row *const row = data;
    if (row_is_outside(row))
        return;
    int width = MIN(pen_remaining(pen), trend_length());
    const double *values =
        (const double *)page->list.storage + row->number * (size_t)trend_length() - width;
    /* Until there is enough history to scroll, it grows from the left. */
    for (; width > 0 && *values < 0; width--)
        values++;
    draw_chart((struct rect){pen->y, pen->x, 1, width},
               row->is_idle ? theme(ROLE_DIM) : theme_name_bar(row->path->key.name), pen->highlight,
               values, 0);
}

static void draw_slowest(const void *context, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    (void)context;
    if (row->process_count < 2 || !row->slowest_process_ns)
        return;

    pen_put_right(pen, 0, scratch_printf(" %.1f%s", stragglers_ratio_to_mean(row), glyphs->times));
    pen_shorten(pen, 0, label_of_process(row->slowest_process, false), 0);
}

static void draw_domain(const void *context, const void *data, struct pen *pen)
{
    const char *const domain =
        row_is_group(data) ? "" : ((const struct row *)data)->path->key.domain;
    (void)context;
    /* Domains of one library differ in their last parts, so a long domain loses its first parts. */
    const char *tail = display_width(domain) > pen_remaining(pen) ? strstr(domain, "::") : NULL;
    while (tail && display_width(glyphs->ellipsis) + display_width(tail) > pen_remaining(pen))
        tail = strstr(tail + 2, "::");
    if (tail)
        pen_put(pen, theme(ROLE_DIM), glyphs->ellipsis);
    pen_shorten(pen, theme(ROLE_DIM), tail ? tail : domain, 0);
}

/* The widest name; the widest with its badge and remark; and the widest domain. */
struct name_widths {
    int name, tagged_name, domain;
};

static struct name_widths measure_names(const struct table *table)
{
    enum { BADGE_WIDTH = 2, REMARK_PUNCTUATION = 3, MAX_HINT_WIDTH = 24 };
    struct name_widths widest = {0};
    VEC_EACH (row, &table->rows) {
        const struct path *const path = (*row)->path;
        const int guides = table->shape != SHAPE_FLAT || path->depth
                               ? 2 + 2 * (int)path->depth + path->key.linked
                               : 0;
        const int name = guides + display_width(row_title(*row)),
                  remark = (int)strlen(label_remark(*row).text);
        const int hint = display_width(label_split_hint(*row, MAX_HINT_WIDTH));
        widest.name = MAX(widest.name, name + display_width(label_split_hint(*row, 0)));
        widest.tagged_name =
            MAX(widest.tagged_name, name + (row_has_any_warning(*row) ? BADGE_WIDTH : 0) +
                                        (remark ? remark + REMARK_PUNCTUATION : 0) + hint);
        widest.domain =
            MAX(widest.domain, row_is_group(*row) ? 0 : display_width(path->key.domain));
    }
    return widest;
}

/*
 * Whether two rows differ only in domain, as those for creating and running a oneDNN primitive do.
 */
static bool needs_domains(const struct table *table)
{
    struct map seen = {0};
    VEC_EACH (row, &table->rows) {
        struct path_key key = (*row)->path->key;
        key.domain = NULL;
        MAP_GET(char, &seen, key);
    }
    const bool has_duplicate_names = map_count(&seen) < table->rows.count;
    map_free(&seen);
    return has_duplicate_names;
}

static int rank_of(const struct table *table, const struct column *column)
{
    enum { STARVED_RANK = 7 };
    if (column == column_with_key("ready%"))
        VEC_EACH (row, &table->rows)
            if (row_has_warning(*row, WARNING_STARVED))
                return STARVED_RANK;
    /* Ranks are doubled, so that the bar, the trend and the domain can go between them. */
    return 2 * (table->whole_life ? column->rank_in_life : column->rank_in_window);
}

static bool has_figures(const struct table *table, const struct column *column)
{
    VEC_EACH (row, &table->rows)
        if (column_has_value(column, *row) &&
            strcmp(column_format(column, table, *row).text, "-") != 0)
            return true;
    return !table->rows.count && !column->is_rare;
}

static struct field field_of_column(const struct page *page, const struct column *column)
{
    const struct table *const table = &page->table;
    const char *const sort = page->list.cursor.sort;
    const int title_width = (int)strlen(column->title) + (sort && strcmp(sort, column->title) == 0);
    struct field field = {column->title,
                          column->help,
                          NUMBER_WIDTH,
                          rank_of(table, column),
                          .get = get_figure,
                          .argument = column,
                          .is_blank = !has_figures(table, column),
                          .is_measured = true};

    if (column->unit == UNIT_NS) {
        bool has_estimates = !table->whole_life;
        for (size_t i = 0; column->estimated_in_windows && i < table->rows.count; i++)
            has_estimates |= path_is_ungrouped(table->rows.items[i]->path);
        field.width = DURATION_WIDTH + (column->estimated_in_windows && has_estimates);
    } else if (column->unit == UNIT_SPLIT) {
        field.width = (int)strlen("100");
    } else if (column->unit == UNIT_COUNT) {
        /* Counts are mostly small, and then the column need be no wider than its title. */
        uint64_t max_count = 0;
        VEC_EACH (row, &table->rows)
            max_count = MAX(max_count, column->amount(*row));
        field.width = max_count > 999 ? NUMBER_WIDTH : 0;
        field.is_blank |= table->rows.count && !max_count && column != column_with_key("count");
    }
    field.width = MAX(field.width, title_width);
    return field;
}

static void add_trend(struct page *page)
{
    const struct view *const view = page->view;
    const struct scope scope = page_scope(page);
    struct field field = {"TREND", "Total in each of the last intervals; p shows p99 in its place",
                          COLS >= WIDE_SCREEN ? trend_length() : 5, .is_text = true,
                          .draw = draw_trend};
    field.rank = rank_of(&page->table, column_with_key("blocked%")) + 1;
    field.is_blank = view->session->moments.count < 2;
    /* The user asked for the p99 trend with a key, so it outranks most figures. */
    if (view->shows_p99_trend)
        field = (struct field){"P99 TREND",    "The p99 of each of the last intervals",
                               trend_length(), 5,
                               true,           .draw = draw_trend};
    vec_push(&page->list.fields, field);
    page->list.storage = trend_of_rows(&view->window, &scope, &page->table, (size_t)trend_length(),
                                       view->shows_p99_trend);
}

void task_fields_add(struct page *page, const char *title, field_drawer *draw_name)
{
    const struct table *const table = &page->table;
    const struct column *const column_before_bar =
        column_with_key(table->shape == SHAPE_FLAT ? "self%" : "total%");
    const struct name_widths widths = measure_names(table);
    field_list *const fields = &page->list.fields;

    const int usual_width = MAX(CLAMP(COLS / 4, 20, 30), MIN(widths.tagged_name, COLS / 5));
    /* Long names get their room even if that pushes out the least useful figures. */
    const int name_width = MAX(MIN(widths.name, COLS * 9 / 20), usual_width);
    vec_push(fields,
             (struct field){title,
                            table->shape == SHAPE_DOMAINS ? "The domain's name" : columns[0].help,
                            name_width, 0, true, true, get_name, .draw = draw_name,
                            .wanted_width = widths.tagged_name});
    for (const struct column *column = columns + 1; column < columns + column_count; column++) {
        vec_push(fields, field_of_column(page, column));
        if (column == column_before_bar)
            vec_push(fields, (struct field){"", "", COLS >= WIDE_SCREEN ? 10 : 4, 11, true,
                                            .draw = draw_bar});
        if (column == column_with_key("mean") && view_baseline(page->view))
            vec_push(fields,
                     (struct field){CHANGE_TITLE,
                                    "How its mean differs from the baseline's, if beyond chance",
                                    (int)strlen(verdict_name(VERDICT_VANISHED)), 2,
                                    .get = get_change, .is_measured = true});
    }
    add_trend(page);

    bool has_slowest = false;
    VEC_EACH (row, &table->rows)
        has_slowest |= (*row)->process_count > 1 && (*row)->slowest_process_ns;

    if (page->view->summary.processes > 1)
        vec_push(
            fields,
            (struct field){"SLOWEST",
                           "The process whose instances take longest, and how many times the mean",
                           12, 7, true, .draw = draw_slowest, .is_blank = !has_slowest});
    if (table->shape != SHAPE_DOMAINS)
        vec_push(fields, (struct field){"DOMAIN", "The task's domain", CLAMP(widths.domain, 6, 14),
                                        needs_domains(table) ? 8 : 21, true, .draw = draw_domain,
                                        .wanted_width = widths.domain});
}
