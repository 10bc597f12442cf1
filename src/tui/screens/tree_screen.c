/* The Tree screen lists tasks as they nest. The user can fold the rows beneath a task. */
#include "model/query/activity.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/preview.h"
#include "tui/screens/shared/task_list.h"
#include "tui/view/label.h"

enum { REQUEST_UNFOLD = REQUEST_AFTER_TASKS, REQUEST_FOLD, REQUEST_FOLD_ALL, REQUEST_HOTTEST };

struct tree_page {
    struct preview preview; /* must be first, for the preview functions */
    struct map folded;      /* by path */
};

static struct map *folded_paths(const struct page *page)
{
    return &((struct tree_page *)page->state)->folded;
}

static bool is_folded(const struct page *page, const struct row *row)
{
    return MAP_FIND(void, folded_paths(page), row->path) != NULL;
}

static void fold(const struct page *page, const struct row *row)
{
    MAP_GET(char, folded_paths(page), row->path);
    view_pin_path(page->view, row->path);
}

static void unfold(const struct page *page, const struct path *path)
{
    void *const entry = MAP_FIND(void, folded_paths(page), path);
    if (entry)
        map_remove(folded_paths(page), entry);
}

static bool is_hidden(const struct page *page, const struct row *row)
{
    for (row = row->parent; row && map_count(folded_paths(page)); row = row->parent)
        if (is_folded(page, row))
            return true;
    return false;
}

/* Selects a row, and unfolds its ancestors. */
static void select_path(struct page *page, const struct path *path)
{
    list_select_key(&page->list, path->id);
    for (path = path->key.parent; path; path = path->key.parent)
        unfold(page, path);
    page->view->is_stale = true;
}

/* Draws the tree guides of a row's ancestors, for at most `levels` levels. */
static void put_guides(struct pen *pen, const struct row *row, int levels)
{
    if (!row->parent)
        return;
    if (levels > 1)
        put_guides(pen, row->parent, levels - 1);
    pen_printf(pen, theme(ROLE_DIM), "%s ", row->next_sibling ? glyphs->trunk : " ");
}

static void draw_name(const void *context, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    const char *const fold_marker = !row->first_child         ? (row->parent ? glyphs->leaf : " ")
                                    : is_folded(context, row) ? glyphs->folded
                                                              : glyphs->unfolded;
    const int max_levels = MAX(pen_remaining(pen) / 4, 2);
    if (row->parent) {
        pen_put(pen, theme(ROLE_DIM),
                (int)row->path->depth > max_levels ? format_short("%u", row->path->depth).text
                                                   : " ");
        put_guides(pen, row->parent, max_levels - 1);
        pen_put(pen, theme(ROLE_DIM), row->next_sibling ? glyphs->branch : glyphs->last_branch);
    }
    pen_printf(pen, theme(ROLE_DIM), "%s %s", fold_marker,
               row->path->key.linked && !row_is_group(row) ? glyphs->link : "");
    label_put_row(pen, row);
}

static void build(struct page *page)
{
    struct list *const list = &page->list;
    size_t kept = 0;
    if (page->view->to_select.path)
        select_path(page, page->view->to_select.path);
    tasks_build(page, SHAPE_TREE, "TASK", draw_name);
    VEC_EACH (item, &list->items)
        if (!is_hidden(page, item->data))
            list->items.items[kept++] = *item;
    list->items.count = kept;
    if (tasks_build_outside_row(page))
        vec_push(&list->items, (struct list_item){{outside_path.id}, .data = &page->outside});
}

static void close_state(struct page *page)
{
    map_free(folded_paths(page));
}

static void set_folded(struct page *page, const struct row *row, bool folded)
{
    if (folded && row->first_child)
        fold(page, row);
    else
        unfold(page, row->path);
    select_path(page, row->path);
}

static void fold_all(struct page *page, const struct row *selected)
{
    const bool unfolds = map_count(folded_paths(page)) > 0;
    map_free(folded_paths(page));
    for (size_t i = 0; !unfolds && i < page->table.rows.count; i++)
        if (page->table.rows.items[i]->first_child)
            fold(page, page->table.rows.items[i]);
    while (!unfolds && selected->parent)
        selected = selected->parent;
    select_path(page, selected->path);
}

/* Unlike a list's search, this looks inside folded rows. */
static bool search(struct page *page, int step)
{
    const struct row *const row = tasks_next_match(page, step);
    if (row)
        select_path(page, row->path);
    return row != NULL;
}

static bool handle(struct page *page, int request)
{
    const struct row *const row = tasks_selected(page);
    if (!row)
        return false;

    switch (request) {
    case REQUEST_ENTER:
        set_folded(page, row, !is_folded(page, row));
        return true;
    case REQUEST_UNFOLD:
    case REQUEST_RIGHT:
        set_folded(page, row, false);
        return true;
    case REQUEST_FOLD:
    case REQUEST_LEFT:
        if ((row->first_child && !is_folded(page, row)) || !row->parent)
            set_folded(page, row, true);
        else
            set_folded(page, row->parent, request == REQUEST_FOLD);
        return true;
    case REQUEST_FOLD_ALL:
        fold_all(page, row);
        return true;
    case REQUEST_TREE_OR_FLAT:
        if (page->list.cursor.has_key)
            page->view->to_select.path = row->path->task->flat;
        view_go_to(page->view, SCREEN_HOT);
        return true;
    case REQUEST_HOTTEST:
        select_path(page, row_hottest_descendant(row)->path);
        return true;
    case REQUEST_SPLIT:
        set_folded(page, row, false);
        return tasks_handle(page, request);
    default:
        return tasks_handle(page, request);
    }
}

static void draw(struct page *page, struct rect rect)
{
    if (page->table.rows.count || !tasks_selected(page)) {
        preview_draw_page(page, rect);
        return;
    }
    /* Only the time outside any task is listed, so the list does not explain itself. */
    page_draw_list(page, rect);
    draw_wrapped((struct rect){rect.y + 3, 2, rect.height - 3, rect.width - 4}, theme(ROLE_DIM),
                 page_explain_empty(page, page->screen->empty_text), 0);
}

static const struct key_binding keys[] = {
    {REQUEST_LEFT, "Left Right Enter", "Fold and unfold", "", 0},
    {REQUEST_UNFOLD, "+ -", "Unfold and fold", "+=", 0},
    {REQUEST_FOLD, NULL, NULL, "-", 0},
    {REQUEST_FOLD_ALL, "*", "Fold or unfold everything", "*", 0},
    {REQUEST_HOTTEST, ".", "Follow the hottest path", ".", 0},
    TASKS_SLOWEST_KEY,
    TASKS_TREND_KEY,
    {0},
};

const struct screen_type tree_screen = {
    .name = "Tree",
    .hotkey = '1',
    .empty_text = "No tasks yet.",
    .state_size = sizeof(struct tree_page),
    .build = build,
    .release = preview_release,
    .close = close_state,
    .handle = handle,
    .search = search,
    .subject = tasks_subject,
    .draw = draw,
    .click = preview_click,
    .detail = tasks_draw_detail,
    .detail_height = preview_detail_height,
    .keys = keys,
};
