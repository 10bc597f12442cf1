#include "tui/view.h"

void list_free(struct list *list)
{
    vec_free(&list->fields);
    vec_free(&list->items);
    free(list->storage);
    *list = (struct list){0};
}

static const char *text_of(const struct cell_text *cell)
{
    return cell->text ? cell->text : cell->word.text;
}

static bool item_holds(const struct view *view, const struct item *item, const char *text)
{
    bool found = false;
    VEC_EACH (field, &view->list.fields) {
        if (!found && field->is_text && field->get) {
            const struct cell_text cell = field->get(view, field, item->data);
            found = strcasestr(text_of(&cell), text) != NULL;
            free(cell.text);
        }
    }
    return found;
}

static const struct field *sorted_field(const struct view *view)
{
    const char *const title = view->cursors[view->place.screen].sort;
    VEC_EACH (field, &view->list.fields)
        if (title && field->get && strcmp(field->title, title) == 0)
            return field;
    return NULL;
}

struct sortable {
    struct item item;
    char *text;
    double value;
    size_t index;
    int direction;
};

static int in_order(const void *left, const void *right)
{
    const struct sortable *const a = left, *const b = right;
    if (a->item.pinned != b->item.pinned)
        return b->item.pinned - a->item.pinned;
    const int order = a->text ? strverscmp(a->text, b->text) : COMPARE(b->value, a->value);
    return order ? order * a->direction : COMPARE(a->index, b->index);
}

void list_arrange(struct view *view, const char *usual)
{
    struct cursor *const cursor = view_cursor(view);
    struct list *const list = &view->list;
    if (!sorted_field(view))
        cursor->sort = usual;

    const struct field *const field = sorted_field(view);
    VEC(struct sortable) kept = {0};
    VEC_EACH (item, &list->items) {
        if (cursor->filter[0] && !item->pinned && !item_holds(view, item, cursor->filter))
            continue;
        const struct cell_text cell =
            field ? field->get(view, field, item->data) : (struct cell_text){0};
        vec_push(&kept,
                 (struct sortable){*item, field && field->is_text ? xstrcopy(text_of(&cell)) : NULL,
                                   cell.value, kept.count, cursor->inverted ? -1 : 1});
        free(cell.text);
    }
    vec_sort(&kept, in_order);
    list->items.count = 0;
    VEC_EACH (each, &kept) {
        vec_push(&list->items, each->item);
        free(each->text);
    }
    vec_free(&kept);
}

void list_settle(struct view *view)
{
    struct cursor *const cursor = view_cursor(view);
    struct list *const list = &view->list;
    list->selected = MIN(cursor->index, MAX(list->items.count, 1) - 1);
    for (size_t i = 0; cursor->has_key && i < list->items.count; i++)
        if (memcmp(list->items.items[i].key, cursor->key, sizeof cursor->key) == 0)
            cursor->index = list->selected = i;
}

void list_select(struct view *view, size_t index)
{
    struct cursor *const cursor = view_cursor(view);
    if (!view->list.items.count)
        return;
    cursor->index = view->list.selected = MIN(index, view->list.items.count - 1);
    cursor->has_key = true;
    memcpy(cursor->key, view->list.items.items[cursor->index].key, sizeof cursor->key);
}

const void *list_selected(const struct list *list)
{
    return list->items.count ? list->items.items[list->selected].data : NULL;
}

bool list_search(struct view *view, int step)
{
    const size_t count = view->list.items.count;
    for (size_t i = step != 0; view->search[0] && i < count + (step != 0); i++) {
        const size_t index = (view->list.selected + (step < 0 ? count - i : i)) % MAX(count, 1);
        if (count && item_holds(view, &view->list.items.items[index], view->search)) {
            list_select(view, index);
            return true;
        }
    }
    return false;
}

void list_sort_by(struct view *view, const struct field *field)
{
    struct cursor *const cursor = view_cursor(view);
    if (view->list.selected > 0)
        list_select(view, view->list.selected);
    cursor->inverted = field == sorted_field(view) && !cursor->inverted;
    cursor->sort = field->title;
    view->is_stale = true;
}

static void sort_beside(struct view *view, size_t step)
{
    const struct field *const current = sorted_field(view);
    const size_t count = view->list.fields.count;
    for (size_t i = 1; current && i < count; i++) {
        const struct field *const field =
            &view->list.fields
                 .items[((size_t)(current - view->list.fields.items) + i * step) % count];
        if (field->get && field->shown_width) {
            list_sort_by(view, field);
            return;
        }
    }
}

bool list_act(struct view *view, enum request request)
{
    const size_t at = view->list.selected, page = (size_t)MAX(view->body.height - 2, 1);
    switch (request) {
    case REQUEST_UP:
    case REQUEST_PAGE_UP:
        list_select(view, amount_subtract(at, request == REQUEST_UP ? 1 : page));
        return true;
    case REQUEST_DOWN:
    case REQUEST_PAGE_DOWN:
        list_select(view, at + (request == REQUEST_DOWN ? 1 : page));
        return true;
    case REQUEST_FIRST:
    case REQUEST_LAST:
        list_select(view, request == REQUEST_FIRST ? 0 : SIZE_MAX);
        return true;
    case REQUEST_SORT_LEFT:
    case REQUEST_SORT_RIGHT:
        sort_beside(view, request == REQUEST_SORT_RIGHT ? 1 : view->list.fields.count - 1);
        return true;
    case REQUEST_INVERT:
        if (sorted_field(view))
            list_sort_by(view, sorted_field(view));
        return true;
    default:
        return false;
    }
}

/* The sorted column is always kept; then the others by rank, while they fit. */
static void lay_out(struct view *view, int width)
{
    enum { LAST_RANK = 32 };
    const struct field *const sorted = sorted_field(view);
    /* Each field has a space before it. */
    int room = width, shown = 0, stretching = 0;

    VEC_EACH (field, &view->list.fields)
        field->shown_width = 0;
    for (int rank = 0; rank <= LAST_RANK; rank++) {
        VEC_EACH (field, &view->list.fields) {
            if ((field == sorted ? MIN(field->rank, 1) : field->rank) != rank ||
                (rank > 0 && field->width + 1 > room))
                continue;
            field->shown_width = field->width;
            room -= field->width + 1;
            shown++;
            stretching += field->stretches;
        }
    }
    /* Room to spare goes to a margin on the right, then to wider gaps, then to what stretches. */
    room -= room > 0;
    const int gap = room >= shown ? 2 : 1;
    room -= (gap - 1) * (shown - 1);

    int x = 1;
    VEC_EACH (field, &view->list.fields) {
        if (field->shown_width && field->stretches) {
            const int extra = room / stretching--;
            field->shown_width = MAX(field->shown_width + extra, 1);
            room -= extra;
        }
        field->x = x;
        x += field->shown_width ? field->shown_width + gap : 0;
    }
}

static struct pen pen_of(struct pen line, const struct field *field)
{
    line.x += field->x;
    return pen_take(&line, field->shown_width);
}

static void put_cell(struct pen *pen, const struct field *field, attr_t style, const char *text)
{
    if (field->is_text || field->draw)
        pen_fit(pen, style, text, 0);
    else
        pen_put_right(pen, style, text);
}

static void draw_heading(const struct view *view, struct rect rect)
{
    struct pen line = pen_at(rect, 0);
    pen_fill(&line, theme(ROLE_HEADING));
    VEC_EACH (field, &view->list.fields) {
        const bool is_sorted = field == sorted_field(view);
        const bool descends = field->is_text == view->cursors[view->place.screen].inverted;
        const char *const arrow = !is_sorted ? ""
                                  : descends ? glyphs->descending
                                             : glyphs->ascending;
        struct pen pen = pen_of(pen_at(rect, 0), field);
        put_cell(&pen, field, theme(is_sorted ? ROLE_SELECTED : ROLE_HEADING),
                 format_word("%s%s", field->title, arrow).text);
    }
}

static void draw_item(const struct view *view, const struct item *item, struct pen line)
{
    if (line.cover)
        pen_fill(&(struct pen){line.y, line.x, line.right, line.cover}, 0);
    VEC_EACH (field, &view->list.fields) {
        struct pen pen = pen_of(line, field);
        if (!field->shown_width)
            continue;
        if (field->draw) {
            field->draw(view, item->data, &pen);
            continue;
        }
        const struct cell_text cell = field->get(view, field, item->data);
        put_cell(&pen, field, cell.style, text_of(&cell));
        free(cell.text);
    }
}

void list_draw(struct view *view, struct rect rect)
{
    struct cursor *const cursor = view_cursor(view);
    const struct list *const list = &view->list;
    const size_t lines = (size_t)MAX(rect.height - 1, 1);

    cursor->top = MIN(cursor->top, amount_subtract(list->items.count, lines));
    cursor->top = CLAMP(cursor->top, amount_subtract(list->selected + 1, lines), list->selected);
    lay_out(view, rect.width);
    draw_heading(view, rect);
    for (size_t i = cursor->top; i < MIN(list->items.count, cursor->top + lines); i++) {
        struct pen line = pen_at(rect, (int)(i - cursor->top) + 1);
        line.cover = i == list->selected ? theme(ROLE_SELECTED) : 0;
        draw_item(view, &list->items.items[i], line);
    }
    if (!list->items.count)
        draw_wrapped((struct rect){rect.y + 2, 2, rect.height - 2, rect.width - 4}, theme(ROLE_DIM),
                     view_filter(view)[0] ? "Nothing matches the filter. Esc clears it."
                                          : screens[view->place.screen]->nothing,
                     0);
}

bool list_click(struct view *view, int line, int x)
{
    const size_t index = view_cursor(view)->top + (size_t)line - 1;
    if (line == 0) {
        VEC_EACH (field, &view->list.fields)
            if (sorted_field(view) && field->get && x >= field->x &&
                x < field->x + field->shown_width)
                list_sort_by(view, field);
        return false;
    }
    const bool was_selected = index == view->list.selected;
    if (index < view->list.items.count)
        list_select(view, index);
    return was_selected;
}
