#include "tui/screens/tasks.h"

#include "model/query/outside.h"
#include "model/query/stragglers.h"
#include "tui/screens/detail.h"
#include "tui/screens/task_fields.h"
#include "tui/view/label.h"
#include "tui/view/time.h"

void tasks_draw_name(const void *context, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    (void)context;
    label_put_name(pen, row->path, label_sign_of(row->warnings),
                   !row->matches || (!row->total_ns && !row->ended.totals.count));
}

/* The rows beneath it count too, because a linked task can be active under an idle parent. */
static bool is_all_idle(const struct row *row)
{
    for (const struct row *child = row->first_child; child; child = child->next_sibling)
        if (!is_all_idle(child))
            return false;
    return !row->total_ns && !row->ended.totals.count;
}

void tasks_build(struct page *page, enum shape shape, const char *title, field_drawer *draw_name)
{
    const struct scope scope = page_scope(page);
    struct cursor *const cursor = &page->list.cursor;
    if (!cursor->sort)
        cursor->sort = page->view->first_sort ? page->view->first_sort->title
                       : shape == SHAPE_FLAT  ? "SELF%"
                                              : "TOTAL%";
    if (strcmp(cursor->sort, columns[0].title) == 0)
        cursor->sort = title;

    struct table_options options = {shape, .keep_idle = true, .search_spans = true,
                                    .sort = &columns[0], .inverted = cursor->inverted};
    for (size_t i = 1; i < column_count; i++)
        if (strcmp(columns[i].title, cursor->sort) == 0)
            options.sort = &columns[i];
    table_build(&page->table, &page->view->window, &scope, &options);

    stragglers_find_slowest(&page->view->window, &scope, &page->table);
    task_fields_add(page, title, draw_name ? draw_name : tasks_draw_name);

    /* Idle rows are listed, except those that first appeared behind a frozen screen. */
    VEC_EACH (row, &page->table.rows)
        if (!time_is_before(page->view, (*row)->path) || !is_all_idle(*row))
            vec_push(&page->list.items, (struct item){{(*row)->path->id}, .data = *row});
}

const struct row *tasks_selected(const struct page *page)
{
    return list_selected(&page->list);
}

void tasks_show_slowest(struct page *page, const struct row *row)
{
    const struct scope scope = page_scope(page);
    struct view *const view = page->view;
    struct instance slowest;
    list_keep_selection(&page->list);
    if (!slowest_held(&view->window, &scope, &page->table, row->path, &slowest)) {
        view_say(view, xprintf("No instance of %s is held any more.", row->path->title));
    } else if (!view->key_repeats && slowest_is_gone(&view->window, &page->table, row, &slowest)) {
        const uint64_t held_ns = (uint64_t)(slowest.span.end_ns - slowest.span.begin_ns);
        view_say(view, xprintf("The slowest, of %s, is no longer held. s again shows one of %s.",
                               column_format(column_with_key("max"), &page->table, row).text,
                               format_duration(held_ns).text));
    } else {
        view_show_instance(view, &slowest);
    }
}

bool tasks_act(struct page *page, int request)
{
    if (request == REQUEST_TREND) {
        page->view->trends_p99 = !page->view->trends_p99;
        page->view->is_stale = true;
        return true;
    }
    if (request != REQUEST_SLOWEST || !tasks_selected(page))
        return false;
    tasks_show_slowest(page, tasks_selected(page));
    return true;
}

void tasks_put_outside(struct pen *pen, const struct page *page)
{
    const struct scope scope = page_scope(page);
    if (scope.text || scope.domain || page->table.window_ns <= 0)
        return;
    const struct outside outside = outside_of(&page->view->window, &scope);
    if (!outside.total_ns)
        return;
    pen_print(pen, theme(ROLE_DIM), "   " OUTSIDE_TITLE "  %s, or %.0f%% of one thread's time",
              format_duration(outside.total_ns).text,
              100 * (double)outside.total_ns / (double)page->table.window_ns);
    if (outside.knows_cpu)
        pen_print(pen, theme(ROLE_DIM), "; %s running", format_duration(outside.cpu_ns).text);
}

void tasks_draw_detail(struct page *page, struct rect rect)
{
    if (tasks_selected(page))
        detail_of_row(page, rect, tasks_selected(page));
}
