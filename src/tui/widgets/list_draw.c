#include "tui/widgets/list_draw.h"

static struct pen pen_of(struct pen line, const struct field *field)
{
    line.x += field->x;
    return pen_take(&line, field->shown_width);
}

static void put_value(struct pen *pen, const struct field *field, attr_t style, const char *text)
{
    if (field->is_text || field->draw)
        (field->is_metadata ? pen_elide : pen_fit)(pen, style, text, 0);
    else
        pen_put_right(pen, style, text);
}

static void draw_heading(const struct list *list, struct rect rect)
{
    struct pen line = pen_at(rect, 0);
    pen_fill(&line, theme(ROLE_HEADING));
    VEC_EACH (field, &list->fields) {
        const bool is_sorted = field == list_sorted_field(list);
        const bool descends = field->is_text == list->cursor.inverted;
        const char *const arrow = !is_sorted ? ""
                                  : descends ? glyphs->descending
                                             : glyphs->ascending;
        struct pen pen = pen_of(pen_at(rect, 0), field);
        put_value(&pen, field, theme(is_sorted ? ROLE_SELECTED : ROLE_HEADING),
                  format_word("%s%s", field->title, arrow).text);
    }
}

static void draw_cell(const struct list *list, const struct field *field, const struct item *item,
                      struct pen pen)
{
    pen_fill(&(struct pen){pen.y, pen.x, pen.right, .cover = pen.cover}, 0);
    if (field->draw) {
        field->draw(list->context, item->data, &pen);
        return;
    }
    const struct value value = field->get(list->context, field, item->data);
    put_value(&pen, field, value.style, value_string(&value));
    free(value.text);
}

static struct pen pen_of_item(const struct list *list, size_t index)
{
    struct pen line = pen_at(list->rect, (int)(index - list->cursor.top) + 1);
    line.cover = index == list->selected ? theme(ROLE_SELECTED) : 0;
    return line;
}

/* A column in which several texts were cut is drawn again, now that each can differ from the rest.
 */
static void draw_column(const struct list *list, const struct field *field, size_t end)
{
    strings shortened = {0};
    for (int pass = 0; pass < (shortened.count > 1 ? 2 : 1); pass++) {
        for (size_t i = list->cursor.top; i < end; i++) {
            struct pen pen = pen_of(pen_of_item(list, i), field);
            pen.shortened = &shortened;
            draw_cell(list, field, &list->items.items[i], pen);
        }
    }
    strings_free(&shortened);
}

void list_draw(struct list *list, struct rect rect, const char *nothing)
{
    struct cursor *const cursor = &list->cursor;

    const size_t lines = (size_t)MAX(rect.height - 1, 1);

    cursor->top = MIN(cursor->top, MAX(list->items.count, lines) - lines);
    cursor->top = CLAMP(cursor->top, MAX(list->selected + 1, lines) - lines, list->selected);
    list->rect = rect;
    fields_lay_out(&list->fields, list_sorted_field(list), rect.width);
    draw_heading(list, rect);
    if (list->selected < list->items.count) {
        struct pen line = pen_of_item(list, list->selected);
        pen_fill(&line, 0);
    }
    VEC_EACH (field, &list->fields)
        if (field->shown_width)
            draw_column(list, field, MIN(list->items.count, cursor->top + lines));
    if (!list->items.count)
        draw_wrapped((struct rect){rect.y + 2, 2, rect.height - 2, rect.width - 4}, theme(ROLE_DIM),
                     nothing, 0);
}

bool list_click(struct list *list, int line, int x)
{
    const size_t index = list->cursor.top + (size_t)line - 1;
    if (line == 0) {
        VEC_EACH (field, &list->fields)
            if (list_sorted_field(list) && field->get && x >= field->x &&
                x < field->x + field->shown_width)
                list_sort_by(list, field);
        return false;
    }
    const bool was_selected = index == list->selected;
    if (index < list->items.count)
        list_select(list, index);
    return was_selected;
}
