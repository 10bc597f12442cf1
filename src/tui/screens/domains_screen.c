/* The Domains screen sums the time of tasks by their ITT domain. */
#include "tui/screens/screens.h"
#include "tui/screens/shared/preview.h"
#include "tui/screens/shared/task_list.h"

static void build(struct page *page)
{
    tasks_build(page, SHAPE_DOMAINS, "DOMAIN", NULL);
}

static bool handle(struct page *page, int request)
{
    const struct row *const row = tasks_selected(page);
    if (request != REQUEST_ENTER || !row)
        return tasks_handle(page, request);

    struct scope scope = page->view->location.scope;
    scope.domain = row->path->task->key.domain;
    view_pin_path(page->view, row->path);
    list_follow_selection(&page->list);
    view_narrow(page->view, scope, SCREEN_TREE);
    return true;
}

static const struct key_binding keys[] = {
    {REQUEST_ENTER, "Enter", "Narrow every screen to the domain", "", 0},
    TASKS_SLOWEST_KEY,
    TASKS_TREND_KEY,
    {0},
};

const struct screen_type domains_screen = {
    .name = "Domains",
    .hotkey = '3',
    .empty_text = "No tasks yet.",
    .state_size = sizeof(struct preview),
    .build = build,
    .release = preview_release,
    .draw = preview_draw_page,
    .click = preview_click,
    .handle = handle,
    .search = tasks_search,
    .subject = tasks_subject,
    .detail = tasks_draw_detail,
    .detail_height = preview_detail_height,
    .keys = keys,
};
