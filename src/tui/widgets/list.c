#include "tui/widgets/list.h"

#include "util/text.h"

const struct key_binding list_keys[] = {
    {REQUEST_SORT_LEFT, "< >", "Sort by the column beside", .characters = "<"},
    {REQUEST_SORT_RIGHT, .characters = ">"},
    {REQUEST_INVERT_SORT, "I", "Invert the order", .characters = "I"},
    {0},
};

void list_clear(struct list *list)
{
    vec_free(&list->fields);
    vec_free(&list->items);
    free(list->storage);
    list->storage = NULL;
    list->selected = 0;
}

void list_free(struct list *list)
{
    list_clear(list);
    map_free(&list->nonblank_titles);
}

struct list_item *list_add(struct list *list, const void *data, uint64_t key, uint64_t subkey)
{
    return vec_push(&list->items, (struct list_item){{key, subkey}, .data = data});
}

static bool item_contains(const struct list *list, const struct list_item *item, const char *text)
{
    VEC_EACH (field, &list->fields) {
        if (!field->is_text || !field->get)
            continue;
        const struct field_value value = field->get(list->context, field, item->data);
        if (text_contains(value_string(&value), text))
            return true;
    }
    return false;
}

/* Null if the items are in the order in which they were added. */
static const struct field *sorted_field(const struct list *list)
{
    const char *const title = list->cursor.sort;
    VEC_EACH (field, &list->fields)
        if (title && field->get && strcmp(field->title, title) == 0)
            return field;
    return NULL;
}

struct sort_entry {
    struct list_item item;
    const char *text;
    double number;
    size_t index;
    int direction;
};

static int compare_entries(const void *left, const void *right)
{
    const struct sort_entry *const a = left, *const b = right;
    if (a->item.sorts_first != b->item.sorts_first)
        return b->item.sorts_first - a->item.sorts_first;
    if (a->item.sorts_last != b->item.sorts_last)
        return a->item.sorts_last - b->item.sorts_last;
    const int order = a->text ? strverscmp(a->text, b->text) : COMPARE(b->number, a->number);
    return order ? order * a->direction : COMPARE(a->index, b->index);
}

void list_reset_sort(struct list *list, const char *title)
{
    list->cursor.sort = title;
    list->cursor.inverted = list->cursor.is_sort_chosen = false;
}

void list_filter_and_sort(struct list *list, const char *default_sort)
{
    struct list_cursor *const cursor = &list->cursor;
    const bool excludes = cursor->filter[0] == '!';
    const char *const filter = cursor->filter + excludes;
    if (!sorted_field(list))
        list_reset_sort(list, default_sort);

    const struct field *const field = sorted_field(list);
    VEC(struct sort_entry) entries = {0};
    VEC_EACH (item, &list->items) {
        if (*filter && !item->sorts_first && item_contains(list, item, filter) == excludes)
            continue;
        const struct field_value value =
            field ? field->get(list->context, field, item->data) : (struct field_value){0};
        const char *const text =
            field && field->is_text ? scratch_printf("%s", value_string(&value)) : NULL;
        vec_push(&entries, (struct sort_entry){*item, text, value.number, entries.count,
                                               cursor->inverted ? -1 : 1});
    }
    vec_sort(&entries, compare_entries);
    list->items.count = 0;
    VEC_EACH (entry, &entries)
        vec_push(&list->items, entry->item);
    vec_free(&entries);
}

/* Finds whether the field is blank, and how wide its text is. Only the first items count for the
 * width, since a list may be very long. */
static void measure(const struct list *list, struct field *field)
{
    enum { MAX_MEASURED = 200 };
    const size_t measured = field->is_text && !field->draw ? MAX_MEASURED : 0;
    bool is_filled = !list->items.count;
    for (size_t i = 0; i < list->items.count && (!is_filled || i < measured); i++) {
        const struct field_value value =
            field->get(list->context, field, list->items.items[i].data);
        const char *const text = value_string(&value);
        is_filled |= *text && strcmp(text, "-") != 0;
        if (i < measured)
            field->wanted_width = MAX(field->wanted_width, display_width(text));
    }
    field->is_blank |= !is_filled;
}

/* A field that has once had something to show stays, so that the columns do not jump about. */
static void measure_fields(struct list *list)
{
    VEC_EACH (field, &list->fields) {
        if (field->get && field->title[0] && !field->is_measured)
            measure(list, field);
        if (map_find(&list->nonblank_titles, field->title, strlen(field->title) + 1))
            field->is_blank = false;
        else if (!field->is_blank && list->items.count)
            map_get(&list->nonblank_titles, field->title, strlen(field->title) + 1, 1);
    }
}

void list_finish_build(struct list *list)
{
    measure_fields(list);
    struct list_cursor *const cursor = &list->cursor;

    list->selected = MIN(cursor->index, MAX(list->items.count, 1) - 1);
    for (size_t i = 0; cursor->has_key && i < list->items.count; i++)
        if (memcmp(list->items.items[i].key, cursor->key, sizeof cursor->key) == 0)
            cursor->index = list->selected = i;
}

void list_select(struct list *list, size_t index)
{
    struct list_cursor *const cursor = &list->cursor;
    if (!list->items.count)
        return;
    cursor->index = list->selected = MIN(index, list->items.count - 1);
    cursor->has_key = true;
    memcpy(cursor->key, list->items.items[cursor->index].key, sizeof cursor->key);
}

void list_follow_selection(struct list *list)
{
    list_select(list, list->selected);
}

void list_select_key(struct list *list, uint64_t key)
{
    list->cursor.has_key = true;
    list->cursor.key[0] = key;
    list->cursor.key[1] = 0;
}

const void *list_selected(const struct list *list)
{
    return list->items.count ? list->items.items[list->selected].data : NULL;
}

bool list_search(struct list *list, const char *text, int step)
{
    const size_t count = list->items.count;
    for (size_t i = step != 0; text[0] && i < count + (step != 0); i++) {
        const size_t index = (list->selected + (step < 0 ? count - i : i)) % MAX(count, 1);
        if (count && item_contains(list, &list->items.items[index], text)) {
            list_select(list, index);
            return true;
        }
    }
    return false;
}

void list_sort_by(struct list *list, const struct field *field)
{
    struct list_cursor *const cursor = &list->cursor;
    if (list->selected > 0)
        list_select(list, list->selected);
    cursor->inverted = field == sorted_field(list) && !cursor->inverted;
    cursor->sort = field->title;
    cursor->is_sort_chosen = true;
}

static void sort_by_adjacent_field(struct list *list, size_t step)
{
    const struct field *const current = sorted_field(list);
    const size_t count = list->fields.count;
    for (size_t i = 1; current && i < count; i++) {
        const struct field *const field =
            &list->fields.items[((size_t)(current - list->fields.items) + i * step) % count];
        if (field->get && field->shown_width) {
            list_sort_by(list, field);
            return;
        }
    }
}

bool list_handle(struct list *list, int request)
{
    const size_t at = list->selected, page = (size_t)MAX(list->rect.height - 2, 1);
    switch (request) {
    case REQUEST_UP:
    case REQUEST_PAGE_UP:
        list_select(list, at - MIN(at, request == REQUEST_UP ? 1 : page));
        return true;
    case REQUEST_DOWN:
    case REQUEST_PAGE_DOWN:
        list_select(list, at + (request == REQUEST_DOWN ? 1 : page));
        return true;
    case REQUEST_FIRST:
    case REQUEST_LAST:
        list_select(list, request == REQUEST_FIRST ? 0 : SIZE_MAX);
        return true;
    case REQUEST_SORT_LEFT:
    case REQUEST_SORT_RIGHT:
        sort_by_adjacent_field(list, request == REQUEST_SORT_RIGHT ? 1 : list->fields.count - 1);
        return true;
    case REQUEST_INVERT_SORT:
        if (sorted_field(list))
            list_sort_by(list, sorted_field(list));
        return true;
    default:
        return false;
    }
}

const bool *list_choice_of(const struct list *list, const struct field *field)
{
    const char *const name = field_name(field);
    return list->chosen_fields ? map_find(list->chosen_fields, name, strlen(name)) : NULL;
}

enum { MAX_RANK = 64, RANK_HIDDEN };

/* The sorted field, and those that the user asked for, come right after rank 0. */
static int rank_in_list(const struct list *list, const struct field *field)
{
    const bool *const is_wanted = list_choice_of(list, field);
    if (!field->rank || field == sorted_field(list) || (is_wanted && *is_wanted))
        return MIN(field->rank, 1);
    return is_wanted || field->is_blank ? RANK_HIDDEN : MIN(field->rank, MAX_RANK);
}

/* Chooses the fields to show, and returns the width left over. Each has a space before it. */
static int choose_fields(struct list *list, int room)
{
    /* A text field may grow to this width before fields of a higher rank get any room. */
    const int fair_width = room / 5;
    bool has_omitted_field = false;

    int *const ranks = scratch_alloc(list->fields.count + 1, sizeof *ranks);
    for (size_t i = 0; i < list->fields.count; i++)
        ranks[i] = rank_in_list(list, &list->fields.items[i]);

    for (int rank = 0; rank <= MAX_RANK; rank++) {
        VEC_EACH (field, &list->fields) {
            if (ranks[field - list->fields.items] != rank)
                continue;
            /* A narrow chart must not take the place of a more useful figure that did not fit. */
            if (rank > 0 && (field->width + 1 > room || (has_omitted_field && !field->get))) {
                has_omitted_field = true;
                continue;
            }
            const int extra = rank > 0 ? MIN(MIN(field->wanted_width, fair_width), room - 1) : 0;
            field->shown_width = MAX(field->width, extra);
            room -= field->shown_width + 1;
        }
    }
    return room;
}

/* Widens the fields whose text would be cut, first with the room left over, and then with the room
 * that other text fields do not need. Returns the room that is still left. */
static int widen_text(field_list *fields, int room)
{
    VEC_EACH (field, fields) {
        int missing = field->shown_width ? MAX(field->wanted_width - field->shown_width, 0) : 0;
        const int taken = CLAMP(room, 0, missing);
        field->shown_width += taken, room -= taken, missing -= taken;
        VEC_EACH (other, fields) {
            const int needed = MAX(other->wanted_width, display_width(other->title) + 1);
            const int given =
                other->wanted_width ? CLAMP(other->shown_width - needed, 0, missing) : 0;
            other->shown_width -= given, field->shown_width += given, missing -= given;
        }
    }
    return room;
}

void list_lay_out(struct list *list, int width)
{
    field_list *const fields = &list->fields;
    int shown = 0, stretching = 0;
    VEC_EACH (field, fields)
        field->shown_width = 0;
    int room = widen_text(fields, choose_fields(list, width));
    VEC_EACH (field, fields) {
        shown += field->shown_width > 0;
        stretching += field->shown_width && field->stretches;
    }

    /* Room to spare goes to a margin on the right, then to wider gaps, then to what stretches. */
    room -= room > 0;
    const int gap = room >= shown ? 2 : 1;
    room -= (gap - 1) * (shown - 1);

    int x = 1;
    VEC_EACH (field, fields) {
        if (field->shown_width && field->stretches) {
            const int extra = room / MAX(stretching, 1);
            stretching--;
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
    return pen_reserve(&line, field->shown_width);
}

static void put_value(struct pen *pen, const struct field *field, attr_t style, const char *text)
{
    if (field->is_text || field->draw)
        (field->is_metadata ? pen_elide : pen_shorten)(pen, style, text, 0);
    else
        pen_put_right(pen, style, text);
}

static void draw_heading(const struct list *list, struct rect rect)
{
    struct pen line = pen_at(rect, 0);
    pen_fill(&line, theme(ROLE_HEADING));
    VEC_EACH (field, &list->fields) {
        const bool is_sorted = field == sorted_field(list);
        const bool descends = field->is_text == list->cursor.inverted;
        const char *const arrow = !is_sorted ? ""
                                  : descends ? glyphs->descending
                                             : glyphs->ascending;
        struct pen pen = pen_of(pen_at(rect, 0), field);
        put_value(&pen, field, theme(is_sorted ? ROLE_SELECTED : ROLE_HEADING),
                  format_short("%s%s", field->title, arrow).text);
    }
}

static struct pen pen_of_item(const struct list *list, size_t index)
{
    struct pen line = pen_at(list->rect, (int)(index - list->cursor.top) + 1);
    line.highlight = index == list->selected ? theme(ROLE_SELECTED) : 0;
    return line;
}

/* If several texts were cut, a second pass redraws them so that they differ from each other. */
static void draw_column(const struct list *list, const struct field *field, size_t end)
{
    strings cut_texts = {0};
    for (int pass = 0; pass < (cut_texts.count > 1 ? 2 : 1); pass++) {
        for (size_t i = list->cursor.top; i < end; i++) {
            struct pen pen = pen_of(pen_of_item(list, i), field);
            const void *const data = list->items.items[i].data;
            pen.cut_texts = &cut_texts;
            pen_fill(&(struct pen){pen.y, pen.x, pen.right, .highlight = pen.highlight}, 0);
            if (field->draw) {
                field->draw(list->context, data, &pen);
            } else {
                const struct field_value value = field->get(list->context, field, data);
                put_value(&pen, field, value.style, value_string(&value));
            }
        }
    }
    strings_free(&cut_texts);
}

void list_draw(struct list *list, struct rect rect, const char *empty_text)
{
    struct list_cursor *const cursor = &list->cursor;

    const size_t lines = (size_t)MAX(rect.height - 1, 1);

    cursor->top = MIN(cursor->top, MAX(list->items.count, lines) - lines);
    cursor->top = CLAMP(cursor->top, MAX(list->selected + 1, lines) - lines, list->selected);
    list->rect = rect;
    list_lay_out(list, rect.width);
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
                     empty_text, 0);
}

bool list_click(struct list *list, int line, int x)
{
    const size_t index = list->cursor.top + (size_t)line - 1;
    if (line == 0) {
        VEC_EACH (field, &list->fields)
            if (sorted_field(list) && field->get && x >= field->x &&
                x < field->x + field->shown_width)
                list_sort_by(list, field);
        return false;
    }
    const bool was_selected = index == list->selected;
    if (index < list->items.count)
        list_select(list, index);
    return was_selected;
}
