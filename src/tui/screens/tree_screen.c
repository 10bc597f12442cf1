/* The Tree screen lists tasks as they nest. The user can fold the rows beneath a task. */
#include "model/query/activity.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/task_list.h"
#include "tui/view/label.h"

enum { REQUEST_UNFOLD = REQUEST_PRIVATE, REQUEST_FOLD, REQUEST_FOLD_ALL, REQUEST_HOTTEST };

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
    const char *const fold_marker = !row->first_child ? (row->parent ? glyphs->leaf : " ")
                                    : tasks_is_folded(context, row->path) ? glyphs->folded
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
    tasks_build(page, SHAPE_TREE, "TASK", draw_name);
    if (tasks_build_outside_row(page))
        list_add(&page->list, &page->outside, outside_path.id, 0);
}

static void set_folded(struct page *page, const struct row *row, bool folded)
{
    tasks_set_folded(page, row->path, folded && row->first_child);
    tasks_select(page, row->path);
}

static void fold_all(struct page *page, const void *selected)
{
    const struct row *row = selected;
    if (map_count(&page->folds)) {
        map_free(&page->folds);
        return;
    }
    VEC_EACH (each, &page->table.rows)
        tasks_set_folded(page, (*each)->path, (*each)->first_child != NULL);
    while (row->parent)
        row = row->parent;
    tasks_select(page, row->path);
}

static bool handle(struct page *page, int request)
{
    const struct row *const row = list_selected(&page->list);
    if (!row)
        return false;

    const bool is_folded = tasks_is_folded(page, row->path);
    switch (request) {
    case REQUEST_ENTER:
        set_folded(page, row, !is_folded);
        return true;
    case REQUEST_UNFOLD:
    case REQUEST_RIGHT:
        set_folded(page, row, false);
        return true;
    case REQUEST_FOLD:
    case REQUEST_LEFT:
        if ((row->first_child && !is_folded) || !row->parent)
            set_folded(page, row, true);
        else
            set_folded(page, row->parent, request == REQUEST_FOLD);
        return true;
    case REQUEST_HOTTEST:
        tasks_select(page, row_hottest_descendant(row)->path);
        return true;
    default:
        /* The caller switches to Hot. This only passes on the user's selection, if any. */
        if (request == REQUEST_TREE_OR_FLAT && page->list.cursor.has_key)
            page->view->to_select.path = row->path->task->flat;
        return false;
    }
}

const struct screen_type tree_screen = {
    .name = "Tree",
    .hotkey = '1',
    TASKS_SCREEN,
    .has_finding_strip = true,
    .build = build,
    .handle = handle,
    .detail = detail_of_row,
    .keys = {{REQUEST_LEFT, "Left Right Enter", .help = "Fold and unfold"},
             {REQUEST_UNFOLD, "+ -", "Unfold and fold", .characters = "+="},
             {REQUEST_FOLD, .characters = "-"},
             {REQUEST_FOLD_ALL, "*", "Fold or unfold everything", "*", .act = fold_all},
             {REQUEST_HOTTEST, ".", "Follow the hottest path", .characters = "."},
             TASKS_KEYS},
};
