#include "tui/screens/domains.h"

#include "tui/screens/preview.h"
#include "tui/screens/tasks.h"

static void build(struct page *page)
{
    tasks_build(page, SHAPE_DOMAINS, "DOMAIN", NULL);
}

static bool act(struct page *page, int request)
{
    const struct row *const row = tasks_selected(page);
    if (request != REQUEST_ENTER || !row)
        return tasks_act(page, request);

    struct scope scope = page->view->place.scope;
    scope.domain = row->path->task->key.domain;
    view_keep_path(page->view, row->path);
    list_keep_selection(&page->list);
    view_narrow(page->view, scope, SCREEN_TREE);
    return true;
}

/* clang-format off */
static const struct binding keys[] = {
    {REQUEST_ENTER, "Enter", "Narrow every screen to the domain", "", 0},
    TASKS_SLOWEST_KEY,
    TASKS_TREND_KEY,
    {0}};
/* clang-format on */

const struct screen domains_screen = {
    .name = "Domains",
    .digit = '3',
    .nothing = "No tasks yet.",
    .state_size = sizeof(struct preview),
    .build = build,
    .release = preview_release,
    .draw = preview_draw_page,
    .click = preview_click,
    .act = act,
    .search = tasks_search,
    .subject = tasks_subject,
    .detail = tasks_draw_detail,
    .detail_height = preview_detail_height,
    .keys = keys,
};
