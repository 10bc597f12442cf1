#include "tui/screens/tasks.h"

#include "model/query/stragglers.h"
#include "model/query/trend.h"
#include "tui/screens/detail.h"
#include "tui/view/label.h"
#include "tui/view/time.h"

enum { WIDE_SCREEN = 110, VERY_WIDE_SCREEN = 170, DURATION_WIDTH = 6, NUMBER_WIDTH = 5 };

static int trend_length(void)
{
    return COLS >= VERY_WIDE_SCREEN ? 24 : COLS >= WIDE_SCREEN ? 10 : 5;
}

FIELD_GETTER(get_name, struct row, row, value_text(xstrcopy(row->path->title), 0))

static struct value get_figure(const void *context, const struct field *field, const void *data)
{
    const struct table *const table = &((const struct page *)context)->table;
    return value_number(column_sort_value(field->detail, table, data),
                        column_format(field->detail, table, data));
}

void tasks_draw_name(const void *context, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    (void)context;
    label_put_name(pen, row->path, row->warnings,
                   !row->matches || (!row->total_ns && !row->ended.totals.count));
}

static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct page *const page = context;
    const struct row *const row = data;
    const bool is_flat = page->table.shape == SHAPE_FLAT;
    double top_ns = (double)page->table.window_ns;
    VEC_EACH (other, &page->table.rows)
        if (path_is_work((*other)->path))
            top_ns = MAX(top_ns, (double)(is_flat ? (*other)->self_ns : (*other)->total_ns));
    const enum kind kind = row->path->key.kind;
    if (!kind_table[kind].overlaps && !kind_table[kind].is_instant && top_ns > 0)
        pen_bar(pen, theme_name_shape(row->path->key.name),
                (double)(is_flat ? row->self_ns : row->total_ns) / top_ns, pen_room(pen));
}

static void draw_trend(const void *context, const void *data, struct pen *pen)
{
    const struct page *const page = context;
    const struct row *const row = data;
    int width = MIN(pen_room(pen), trend_length());
    const double *values =
        (const double *)page->list.storage + row->number * (size_t)trend_length() - width;
    /* Until there is enough history to scroll, it grows from the left. */
    for (; width > 0 && *values < 0; width--)
        values++;
    double top = 0;
    for (int i = 0; i < width; i++)
        top = MAX(top, values[i]);
    /* Short of the full height, so that the lines of neighbouring rows do not run together. */
    draw_chart((struct rect){pen->y, pen->x, 1, width}, theme_name_shape(row->path->key.name),
               pen->cover, values, top * 4 / 3);
}

static void draw_slowest(const void *context, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    (void)context;
    if (row->process_count < 2 || !row->slowest_process_ns)
        return;

    pen_put_right(pen, 0, format_word(" %.1f%s", stragglers_times_mean(row), glyphs->times).text);
    char *const tag = label_of_process(row->slowest_process, false);
    pen_fit(pen, 0, tag, 0);
    free(tag);
}

static void draw_domain(const void *context, const void *data, struct pen *pen)
{
    (void)context;
    pen_fit(pen, theme(ROLE_DIM), ((const struct row *)data)->path->key.domain, 0);
}

/* Long names get their room even if that pushes out the figures of the highest ranks. */
static int name_width(const struct page *page)
{
    const int most = COLS * 9 / 20;
    int width = CLAMP(COLS / 4 - 1, 19, 30);
    for (size_t i = 0; i < page->table.rows.count && width < most; i++) {
        const struct path *const path = page->table.rows.items[i]->path;
        const int guides = page->table.shape == SHAPE_TREE ? 2 + 2 * (int)path->depth : 0;
        width = MAX(width, MIN(guides + drawn_width(path->title), most));
    }
    return width;
}

/* Whether only their domains tell two rows apart, as with oneDNN's creating and executing. */
static bool needs_domains(const struct table *table)
{
    struct map seen = {0};
    VEC_EACH (row, &table->rows) {
        struct path_key key = (*row)->path->key;
        key.domain = NULL;
        MAP_GET(char, &seen, key);
    }
    const bool has_namesakes = map_count(&seen) < table->rows.count;
    map_free(&seen);
    return has_namesakes;
}

/* A column of counts is as narrow as its title unless a count needs more, to save room. */
static int count_width(const struct page *page, const struct column *column)
{
    VEC_EACH (row, &page->table.rows)
        if (column->amount(*row) > 999)
            return NUMBER_WIDTH;
    return 0;
}

static void add_fields(struct page *page, enum shape shape, const char *title,
                       field_drawer *draw_name)
{
    const bool whole_life = page->table.whole_life;
    const bool is_wide = COLS >= WIDE_SCREEN;
    const struct column *const barred = column_with_key(shape == SHAPE_FLAT ? "self%" : "total%");
    field_list *const fields = &page->list.fields;

    vec_push(fields,
             (struct field){title, shape == SHAPE_DOMAINS ? "The domain's name" : columns[0].help,
                            name_width(page), 0, true, true, get_name, .draw = draw_name});
    for (const struct column *column = columns + 1; column < columns + column_count; column++) {
        const int rank = 2 * (whole_life ? column->rank_in_life : column->rank_in_window);
        const bool is_sorted =
            page->list.cursor.sort && strcmp(page->list.cursor.sort, column->title) == 0;
        const bool has_tilde = column->estimated_in_windows && !whole_life;
        const int width = column->unit == UNIT_NS      ? DURATION_WIDTH + has_tilde
                          : column->unit == UNIT_COUNT ? count_width(page, column)
                                                       : NUMBER_WIDTH;
        vec_push(fields, (struct field){column->title, column->help,
                                        MAX(width, (int)strlen(column->title) + is_sorted),
                                        MIN(rank, 32), .get = get_figure, .detail = column});
        if (column == barred)
            vec_push(fields, (struct field){"", "", is_wide ? 10 : 4, 13, true, .draw = draw_bar});
    }
    vec_push(fields, (struct field){"TREND", "Total in each of the last intervals", trend_length(),
                                    15, true, .draw = draw_trend});
    if (page->view->summary.processes > 1)
        vec_push(
            fields,
            (struct field){"SLOWEST",
                           "The process whose instances take longest, and how many times the mean",
                           12, 7, true, .draw = draw_slowest});
    if (shape != SHAPE_DOMAINS)
        vec_push(fields,
                 (struct field){"DOMAIN", "The task's domain", 14,
                                needs_domains(&page->table) ? 8 : 21, true, .draw = draw_domain});
}

/* The rows beneath it count too, because a linked task can be active under an idle parent. */
static bool is_all_idle(const struct row *row)
{
    for (const struct row *child = row->first_child; child; child = child->next_sibling)
        if (!is_all_idle(child))
            return false;
    return !row->total_ns && !row->ended.totals.count;
}

void tasks_build(struct page *page, enum shape shape, const char *title, field_drawer *draw_name)
{
    const struct scope scope = page_scope(page);
    struct cursor *const cursor = &page->list.cursor;
    if (!cursor->sort)
        cursor->sort = page->view->first_sort ? page->view->first_sort->title
                       : shape == SHAPE_FLAT  ? "SELF%"
                                              : "TOTAL%";
    if (strcmp(cursor->sort, columns[0].title) == 0)
        cursor->sort = title;

    struct table_options options = {shape, .keep_idle = true, .search_spans = true,
                                    .sort = &columns[0], .inverted = cursor->inverted};
    for (size_t i = 1; i < column_count; i++)
        if (strcmp(columns[i].title, cursor->sort) == 0)
            options.sort = &columns[i];
    table_build(&page->table, &page->view->window, &scope, &options);

    add_fields(page, shape, title, draw_name ? draw_name : tasks_draw_name);
    stragglers_find_slowest(&page->view->window, &scope, &page->table);
    page->list.storage =
        trend_of_totals(&page->view->window, &scope, &page->table, (size_t)trend_length());

    /* Idle rows are listed, except those that first appeared behind a frozen screen. */
    VEC_EACH (row, &page->table.rows)
        if (!time_is_before(page->view, (*row)->path) || !is_all_idle(*row))
            vec_push(&page->list.items, (struct item){{(*row)->path->id}, *row, false});
}

const struct row *tasks_selected(const struct page *page)
{
    return list_selected(&page->list);
}

void tasks_show_slowest(struct page *page, const struct row *row)
{
    const struct scope scope = page_scope(page);
    struct view *const view = page->view;
    struct instance slowest;
    list_keep_selection(&page->list);
    if (!slowest_held(&view->window, &scope, &page->table, row->path, &slowest)) {
        view_say(view, xprintf("No instance of %s is held any more.", row->path->title));
    } else if (!view->key_repeats && slowest_is_gone(&view->window, &page->table, row, &slowest)) {
        const uint64_t held_ns = (uint64_t)(slowest.span.end_ns - slowest.span.begin_ns);
        view_say(view, xprintf("The slowest, of %s, is no longer held. s again shows one of %s.",
                               column_format(column_with_key("max"), &page->table, row).text,
                               format_duration(held_ns).text));
    } else {
        view_show_instance(view, &slowest);
    }
}

bool tasks_act(struct page *page, int request)
{
    if (request != REQUEST_SLOWEST || !tasks_selected(page))
        return false;
    tasks_show_slowest(page, tasks_selected(page));
    return true;
}

void tasks_draw_detail(struct page *page, struct rect rect)
{
    if (tasks_selected(page))
        detail_of_row(page, rect, tasks_selected(page));
}
