/* The Domains screen: time by domain. */
#include "tui/view.h"

static void build(struct view *view)
{
    tasks_build(view, SHAPE_DOMAINS, "DOMAIN");
}

static bool act(struct view *view, enum request request)
{
    const struct row *const row = tasks_selected(view);
    if (request != REQUEST_ENTER || !row)
        return tasks_act(view, request);

    struct scope scope = view->place.scope;
    scope.domain = row->path->key.domain;
    list_select(view, view->list.selected);
    view_narrow(view, scope, SCREEN_TREE);
    return true;
}

const struct screen domains_screen = {"Domains", "No tasks yet.", .build = build, .act = act,
                                      .detail = detail_of_selected_row};
