#include "tui/widgets/list.h"

#include "util/text.h"

/* clang-format off */
const struct binding list_keys[] = {
    {REQUEST_SORT_LEFT, "< >", "Sort by the column beside", "<", 0},
    {REQUEST_SORT_RIGHT, NULL, NULL, ">", 0},
    {REQUEST_INVERT, "I", "Invert the order", "I", 0},
    {0}};
/* clang-format on */

void list_clear(struct list *list)
{
    vec_free(&list->fields);
    vec_free(&list->items);
    free(list->storage);
    list->storage = NULL;
    list->selected = 0;
    list->is_stale = false;
}

void list_free(struct list *list)
{
    list_clear(list);
    map_free(&list->ever_filled);
}

static bool item_holds(const struct list *list, const struct item *item, const char *text)
{
    bool found = false;
    VEC_EACH (field, &list->fields) {
        if (!found && field->is_text && field->get) {
            const struct value value = field->get(list->context, field, item->data);
            found = text_contains(value_string(&value), text);
            free(value.text);
        }
    }
    return found;
}

static bool passes_filter(const struct list *list, const struct item *item)
{
    const bool excludes = list->cursor.filter[0] == '!';
    const char *const text = list->cursor.filter + excludes;
    return !*text || item->pinned || item_holds(list, item, text) != excludes;
}

const struct field *list_sorted_field(const struct list *list)
{
    const char *const title = list->cursor.sort;
    VEC_EACH (field, &list->fields)
        if (title && field->get && strcmp(field->title, title) == 0)
            return field;
    return NULL;
}

struct sortable {
    struct item item;
    char *text;
    double number;
    size_t index;
    int direction;
};

static int in_order(const void *left, const void *right)
{
    const struct sortable *const a = left, *const b = right;
    if (a->item.pinned != b->item.pinned)
        return b->item.pinned - a->item.pinned;
    if (a->item.is_minor != b->item.is_minor)
        return a->item.is_minor - b->item.is_minor;
    const int order = a->text ? strverscmp(a->text, b->text) : COMPARE(b->number, a->number);
    return order ? order * a->direction : COMPARE(a->index, b->index);
}

void list_arrange(struct list *list, const char *usual)
{
    struct cursor *const cursor = &list->cursor;

    if (!list_sorted_field(list))
        cursor->sort = usual;

    const struct field *const field = list_sorted_field(list);
    VEC(struct sortable) kept = {0};
    VEC_EACH (item, &list->items) {
        if (!passes_filter(list, item))
            continue;
        const struct value value =
            field ? field->get(list->context, field, item->data) : (struct value){0};
        vec_push(&kept, (struct sortable){
                            *item, field && field->is_text ? xstrcopy(value_string(&value)) : NULL,
                            value.number, kept.count, cursor->inverted ? -1 : 1});
        free(value.text);
    }
    vec_sort(&kept, in_order);
    list->items.count = 0;
    VEC_EACH (each, &kept) {
        vec_push(&list->items, each->item);
        free(each->text);
    }
    vec_free(&kept);
}

/* The first items give the width of text, since a list may have very many. */
static void measure(const struct list *list, struct field *field)
{
    enum { MAX_MEASURED = 200 };
    const size_t measured = field->is_text && !field->draw ? MAX_MEASURED : 0;
    bool is_filled = !list->items.count;
    for (size_t i = 0; i < list->items.count && (!is_filled || i < measured); i++) {
        const struct value value = field->get(list->context, field, list->items.items[i].data);
        const char *const text = value_string(&value);
        is_filled |= *text && strcmp(text, "-") != 0;
        if (i < measured)
            field->wanted_width = MAX(field->wanted_width, drawn_width(text));
        free(value.text);
    }
    field->is_blank |= !is_filled;
}

/* A field that has once had something to show stays, so that the columns do not jump about. */
static void measure_fields(struct list *list)
{
    VEC_EACH (field, &list->fields) {
        if (field->get && field->title[0] && !field->is_measured)
            measure(list, field);
        if (map_find(&list->ever_filled, field->title, strlen(field->title) + 1))
            field->is_blank = false;
        else if (!field->is_blank && list->items.count)
            map_get(&list->ever_filled, field->title, strlen(field->title) + 1, 1);
    }
}

void list_settle(struct list *list)
{
    measure_fields(list);
    struct cursor *const cursor = &list->cursor;

    list->selected = MIN(cursor->index, MAX(list->items.count, 1) - 1);
    for (size_t i = 0; cursor->has_key && i < list->items.count; i++)
        if (memcmp(list->items.items[i].key, cursor->key, sizeof cursor->key) == 0)
            cursor->index = list->selected = i;
}

void list_select(struct list *list, size_t index)
{
    struct cursor *const cursor = &list->cursor;
    if (!list->items.count)
        return;
    cursor->index = list->selected = MIN(index, list->items.count - 1);
    cursor->has_key = true;
    memcpy(cursor->key, list->items.items[cursor->index].key, sizeof cursor->key);
}

void list_keep_selection(struct list *list)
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
        if (count && item_holds(list, &list->items.items[index], text)) {
            list_select(list, index);
            return true;
        }
    }
    return false;
}

void list_sort_by(struct list *list, const struct field *field)
{
    struct cursor *const cursor = &list->cursor;
    if (list->selected > 0)
        list_select(list, list->selected);
    cursor->inverted = field == list_sorted_field(list) && !cursor->inverted;
    cursor->sort = field->title;
    list->is_stale = true;
}

static void sort_beside(struct list *list, size_t step)
{
    const struct field *const current = list_sorted_field(list);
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

bool list_act(struct list *list, int request)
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
        sort_beside(list, request == REQUEST_SORT_RIGHT ? 1 : list->fields.count - 1);
        return true;
    case REQUEST_INVERT:
        if (list_sorted_field(list))
            list_sort_by(list, list_sorted_field(list));
        return true;
    default:
        return false;
    }
}
