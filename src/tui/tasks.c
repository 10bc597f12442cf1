/* What Tree, Hot and Domains share: a list of a table's rows, with the model's columns. */
#include "tui/view.h"

enum { WIDE_SCREEN = 110, VERY_WIDE_SCREEN = 170, DURATION_WIDTH = 6, NUMBER_WIDTH = 5 };

static int trend_length(void)
{
    return COLS >= VERY_WIDE_SCREEN ? 24 : COLS >= WIDE_SCREEN ? 10 : 5;
}

FIELD_GETTER(get_name, struct row, row, cell_of_text(xstrcopy(row->path->title), 0))
FIELD_GETTER(get_figure, struct row, row,
             cell_number(column_sort_value(field->column, &view->table, row),
                         column_format(field->column, &view->table, row)))

/* Whole, or else its start, or else not at all. */
static void put_tag(struct pen *pen, const char *tag)
{
    enum { PUNCTUATION = 3, LEAST_LETTERS = 4 };
    const int room = pen_room(pen) - PUNCTUATION, letters = room - drawn_width(glyphs->ellipsis);
    if (*tag && drawn_width(tag) <= room)
        pen_print(pen, theme(ROLE_DIM), " (%s)", tag);
    else if (*tag && letters >= LEAST_LETTERS)
        pen_print(pen, theme(ROLE_DIM), " (%.*s%s)", letters, tag, glyphs->ellipsis);
}

void tasks_put_name(struct pen *pen, const struct path *path, bool warned, bool is_idle)
{
    const int mark_width = warned ? 2 : 0;
    pen_fit(pen, is_idle ? theme(ROLE_DIM) : theme_name_text(path->key.name), path->title,
            mark_width);
    if (warned)
        pen_print(pen, theme(ROLE_WARNING), " %s", glyphs->warning);
    put_tag(pen, path_tag(path).text);
}

static void put_ancestors(struct pen *pen, const struct path *path, int room)
{
    if (!path)
        return;
    const int left = room - drawn_width(path->title) - drawn_width(glyphs->crumb);
    const int elided = drawn_width(glyphs->ellipsis) + drawn_width(glyphs->crumb);
    if (left >= (path->key.parent ? elided : 0)) {
        put_ancestors(pen, path->key.parent, left);
        pen_print(pen, theme(ROLE_DIM), "%s%s", path->title, glyphs->crumb);
    } else if (room >= elided) {
        pen_print(pen, theme(ROLE_DIM), "%s%s", glyphs->ellipsis, glyphs->crumb);
    }
}

void tasks_put_path(struct pen *pen, const struct path *path, bool warned)
{
    put_ancestors(pen, path->key.parent,
                  pen_room(pen) - drawn_width(path->title) - (warned ? 2 : 0));
    tasks_put_name(pen, path, warned, false);
}

/* The lines that lead to a row. In a deep tree, the outer levels give way to a number. */
static void put_guides(struct pen *pen, const struct row *row, int levels)
{
    if (!row->parent)
        return;
    if (levels > 1)
        put_guides(pen, row->parent, levels - 1);
    pen_print(pen, theme(ROLE_DIM), "%s ", row->next_sibling ? glyphs->trunk : " ");
}

static void draw_name(const struct view *view, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    if (view->place.screen == SCREEN_TREE) {
        const char *const sign = !row->first_child ? (row->parent ? glyphs->leaf : " ")
                                 : MAP_FIND(void, &view->folded, row->path) ? glyphs->folded
                                                                            : glyphs->unfolded;
        const int most_levels = MAX(pen_room(pen) / 4, 2);
        if (row->parent) {
            pen_put(pen, theme(ROLE_DIM),
                    (int)row->path->depth > most_levels ? format_word("%u", row->path->depth).text
                                                        : " ");
            put_guides(pen, row->parent, most_levels - 1);
            pen_put(pen, theme(ROLE_DIM), row->next_sibling ? glyphs->branch : glyphs->last_branch);
        }
        pen_print(pen, theme(ROLE_DIM), "%s %s", sign, row->path->key.linked ? glyphs->link : "");
    }
    tasks_put_name(pen, row->path, row->warnings,
                   !row->matches || (!row->total_ns && !row->ended.totals.count));
}

static void draw_bar(const struct view *view, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    const bool is_flat = view->table.shape == SHAPE_FLAT;
    double top_ns = (double)view->table.window_ns;
    VEC_EACH (other, &view->table.rows)
        if (path_is_work((*other)->path))
            top_ns = MAX(top_ns, (double)(is_flat ? (*other)->self_ns : (*other)->total_ns));
    const enum kind kind = row->path->key.kind;
    if (!kind_table[kind].overlaps && !kind_table[kind].is_instant && top_ns > 0)
        pen_bar(pen, theme_name_shape(row->path->key.name),
                (double)(is_flat ? row->self_ns : row->total_ns) / top_ns, pen_room(pen));
}

static void draw_trend(const struct view *view, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    int width = MIN(pen_room(pen), view->trend_length);
    const double *values = view->trends + row->number * (size_t)view->trend_length - width;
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

static void draw_slowest(const struct view *view, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    (void)view;
    if (row->process_count < 2 || !row->slowest_process_ns)
        return;
    const double mean_ns =
        (double)row->total_ns / (double)(row->ended.totals.count + row->open_count);
    pen_put_right(
        pen, 0,
        format_word(" %.1f%s", (double)row->slowest_process_ns / MAX(mean_ns, 1), glyphs->times)
            .text);
    char *const tag = view_process_tag(row->slowest_process, false);
    pen_fit(pen, 0, tag, 0);
    free(tag);
}

static void draw_domain(const struct view *view, const void *data, struct pen *pen)
{
    (void)view;
    pen_fit(pen, theme(ROLE_DIM), ((const struct row *)data)->path->key.domain, 0);
}

/* Long names are worth more than the last few figures. */
static int name_width(const struct view *view)
{
    const int most = COLS * 9 / 20;
    int width = CLAMP(COLS / 4 - 1, 19, 30);
    for (size_t i = 0; i < view->table.rows.count && width < most; i++) {
        const struct path *const path = view->table.rows.items[i]->path;
        const int guides = view->table.shape == SHAPE_TREE ? 2 + 2 * (int)path->depth : 0;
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

/* Counts are mostly small, and at 80 columns every one is needed. */
static int count_width(const struct view *view, const struct column *column)
{
    VEC_EACH (row, &view->table.rows)
        if (column->amount(*row) > 999)
            return NUMBER_WIDTH;
    return 0;
}

static void add_fields(struct view *view, enum shape shape, const char *title, bool whole_life)
{
    const bool is_wide = COLS >= WIDE_SCREEN;
    const struct column *const barred = column_with_key(shape == SHAPE_FLAT ? "self%" : "total%");
    __typeof__(view->list.fields) *const fields = &view->list.fields;

    vec_push(fields,
             (struct field){title, shape == SHAPE_DOMAINS ? "The domain's name" : columns[0].help,
                            name_width(view), 0, true, true, get_name, draw_name,
                            .column = &columns[0]});
    for (const struct column *column = columns + 1; column < columns + column_count; column++) {
        const int rank = 2 * (whole_life ? column->rank_in_life : column->rank_in_window);
        const bool is_sorted =
            view_cursor(view)->sort && strcmp(view_cursor(view)->sort, column->title) == 0;
        const bool has_tilde = column->estimated_in_windows && !whole_life;
        const int width = column->unit == UNIT_NS      ? DURATION_WIDTH + has_tilde
                          : column->unit == UNIT_COUNT ? count_width(view, column)
                                                       : NUMBER_WIDTH;
        vec_push(fields, (struct field){column->title, column->help,
                                        MAX(width, (int)strlen(column->title) + is_sorted),
                                        MIN(rank, 32), .get = get_figure, .column = column});
        if (column == barred)
            vec_push(fields, (struct field){"", "", is_wide ? 10 : 4, 13, true, .draw = draw_bar});
    }
    vec_push(fields, (struct field){"TREND", "Total in each of the last intervals",
                                    view->trend_length, 15, true, .draw = draw_trend});
    if (view->summary.processes > 1)
        vec_push(
            fields,
            (struct field){"SLOWEST",
                           "The process whose instances take longest, and how many times the mean",
                           12, 7, true, .draw = draw_slowest});
    if (shape != SHAPE_DOMAINS)
        vec_push(fields,
                 (struct field){"DOMAIN", "The task's domain", 14,
                                needs_domains(&view->table) ? 8 : 21, true, .draw = draw_domain});
}

/* With all that is beneath it: a linked task can be active under a parent that is not. */
static bool is_all_idle(const struct row *row)
{
    for (const struct row *child = row->first_child; child; child = child->next_sibling)
        if (!is_all_idle(child))
            return false;
    return !row->total_ns && !row->ended.totals.count;
}

static bool is_hidden(const struct view *view, const struct row *row)
{
    /* Idle rows are listed, but one that appears behind a frozen screen should not disturb it. */
    if (time_is_before(view, row->path) && is_all_idle(row))
        return true;
    for (row = row->parent; row && map_count(&view->folded); row = row->parent)
        if (MAP_FIND(void, &view->folded, row->path))
            return true;
    return false;
}

void tasks_build(struct view *view, enum shape shape, const char *title)
{
    const struct scope scope = view_scope(view);
    struct cursor *const cursor = view_cursor(view);
    if (!cursor->sort)
        cursor->sort = shape == SHAPE_FLAT ? "SELF%" : "TOTAL%";
    if (strcmp(cursor->sort, columns[0].title) == 0)
        cursor->sort = title;

    struct table_options options = {shape, .keep_idle = true, .search_spans = true,
                                    .sort = &columns[0], .inverted = cursor->inverted};
    for (size_t i = 1; i < column_count; i++)
        if (strcmp(columns[i].title, cursor->sort) == 0)
            options.sort = &columns[i];
    table_build(&view->table, &view->window, &scope, &options);
    view->trend_length = trend_length();
    add_fields(view, shape, title, view->window.period.from_ns == WHOLE_LIFE);
    stragglers_find_slowest(&view->window, &scope, &view->table);
    view->trends = trend_of_totals(&view->window, &scope, &view->table, (size_t)view->trend_length);
    VEC_EACH (row, &view->table.rows)
        if (!is_hidden(view, *row))
            vec_push(&view->list.items, (struct item){{(*row)->path->id}, *row, false});
}

const struct row *tasks_selected(const struct view *view)
{
    return list_selected(&view->list);
}

void tasks_select(struct view *view, enum screen_id screen, const struct path *path)
{
    struct cursor *const cursor = &view->cursors[screen];
    cursor->has_key = true;
    cursor->key[0] = path->id;
    cursor->key[1] = 0;
    for (path = path->key.parent; path; path = path->key.parent)
        if (MAP_FIND(void, &view->folded, path))
            map_remove(&view->folded, MAP_FIND(void, &view->folded, path));
    view->is_stale = true;
}

void tasks_show_slowest(struct view *view, const struct row *row)
{
    const struct scope scope = view_scope(view);
    struct instance slowest;
    list_select(view, view->list.selected);
    if (slowest_held(&view->window, &scope, &view->table, row->path, &slowest))
        timeline_show(view, &slowest);
    else
        view_say(view, xprintf("No instance of %s is held any more.", row->path->title));
}

bool tasks_act(struct view *view, enum request request)
{
    if (request != REQUEST_SLOWEST || !tasks_selected(view))
        return false;
    tasks_show_slowest(view, tasks_selected(view));
    return true;
}
