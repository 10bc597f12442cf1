/* The Domains screen sums the time of tasks by their ITT domain. */
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/task_list.h"

static void build(struct page *page)
{
    tasks_build(page, SHAPE_DOMAINS, "DOMAIN", NULL);
}

static void narrow_to_domain(struct page *page, const void *selected)
{
    const struct row *const row = selected;
    struct scope scope = page->view->location.scope;
    scope.domain = row->path->task->key.domain;
    view_pin_path(page->view, row->path);
    view_narrow(page->view, scope, SCREEN_TREE);
}

const struct screen_type domains_screen = {
    .name = "Domains",
    .hotkey = '3',
    TASKS_SCREEN,
    .build = build,
    .detail = detail_of_row,
    .keys = {{REQUEST_ENTER, "Enter", "Narrow every screen to the domain", .act = narrow_to_domain},
             TASKS_KEYS},
};
