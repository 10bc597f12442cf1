#include "tui/screens/shared/task_list.h"

#include "model/query/activity.h"
#include "model/rules/stragglers.h"
#include "model/rules/waterfall.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/task_fields.h"
#include "tui/view/label.h"
#include "tui/view/time_control.h"
#include "util/text.h"

static void draw_flat_name(const void *context, const void *data, struct pen *pen)
{
    const struct row *const row = data;
    (void)context;
    if (row_is_group(row))
        pen_printf(pen, theme(ROLE_DIM), " %s%s ",
                   row->next_sibling ? glyphs->branch : glyphs->last_branch, glyphs->leaf);
    label_put_row(pen, row);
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
    struct list_cursor *const cursor = &page->list.cursor;
    if (!cursor->sort)
        cursor->sort = page->view->initial_sort ? page->view->initial_sort->title
                       : shape == SHAPE_FLAT    ? "SELF%"
                                                : "TOTAL%";
    if (strcmp(cursor->sort, columns[0].title) == 0)
        cursor->sort = title;

    struct table_options options = {shape,
                                    .keep_idle = true,
                                    .search_spans = true,
                                    .sort = &columns[0],
                                    .inverted = cursor->inverted,
                                    .hides_redundant_barriers = true,
                                    .ranks_requests = true,
                                    .split = splits_rule(&page->view->splits)};
    for (size_t i = 1; i < column_count; i++)
        if (strcmp(columns[i].title, cursor->sort) == 0)
            options.sort = &columns[i];
    table_build(&page->table, &page->view->window, &scope, &options);

    stragglers_find_slowest(&page->view->window, &scope, &page->table);
    task_fields_add(page, title, draw_name ? draw_name : draw_flat_name);

    /* Idle rows are listed, except those that first appeared after the moment shown. */
    VEC_EACH (row, &page->table.rows)
        if (!time_precedes_path(page->view, (*row)->path) || !is_all_idle(*row))
            vec_push(&page->list.items, (struct list_item){{(*row)->path->id}, .data = *row});
}

const struct row *tasks_selected(const struct page *page)
{
    return list_selected(&page->list);
}

bool tasks_subject_of(const struct page *page, const struct row *row, struct subject *subject)
{
    *subject = (struct subject){row ? row->path : NULL, .shape = page->table.shape};
    return row != NULL;
}

bool tasks_subject(const struct page *page, struct subject *subject)
{
    return tasks_subject_of(page, tasks_selected(page), subject);
}

/* `found` has the rows whose name, domain or metadata holds the text. */
static bool matches(const struct row *row, const struct table *found, const struct scope *scope)
{
    const struct row *const same = table_find(found, row->path);
    if (text_contains(row->path->title, scope->text))
        return true;
    /* Where a row is split, one of its groups is the better match. */
    return !row->split_by && !row_is_group(row) && same && same->matches &&
           !scope_has_path(scope, row->path);
}

const struct row *tasks_next_match(const struct page *page, int step)
{
    const struct row *const from = tasks_selected(page), *match = NULL;
    const size_t count = page->table.rows.count;
    struct scope scope = page->view->location.scope;
    struct table found;
    scope.text = page->view->search;
    if (!from || !count || !scope.text[0])
        return NULL;

    table_build(
        &found, &page->view->window, &scope,
        &(struct table_options){page->table.shape, .keep_idle = true, .search_spans = true});
    const size_t start = from->number ? from->number - 1 : count - (step > 0);
    for (size_t i = step != 0; !match && i <= count; i++) {
        const struct row *const row =
            page->table.rows.items[(start + (step < 0 ? count - i : i)) % count];
        match = matches(row, &found, &scope) ? row : NULL;
    }
    table_free(&found);
    return match;
}

bool tasks_search(struct page *page, int step)
{
    const struct row *const row = tasks_next_match(page, step);
    if (row) {
        list_select_key(&page->list, row->path->id);
        list_finish_build(&page->list);
    }
    return row != NULL;
}

/* Opens the waterfall of the slowest instance retained in a period, if it took over `min_ns`. */
static bool show_retained(struct page *page, const struct row *row, struct period period,
                          uint64_t min_ns)
{
    struct view *const view = page->view;
    struct slow_index index;
    slow_index_build(&index, &view->window, &view->location.scope, &page->table, period);
    retained_instances kept = slow_index_list(&index, row);
    const bool has_one = kept.count && slow_duration_ns(kept.items[0].slow) > min_ns;
    if (has_one)
        view_open_subject(view, SCREEN_WATERFALL,
                          (struct subject){row->path, page->table.shape,
                                           .process = kept.items[0].process->identity.id,
                                           .instance = kept.items[0].slow->id});
    vec_free(&kept);
    slow_index_free(&index);
    return has_one;
}

void tasks_show_slowest(struct page *page, const struct row *row)
{
    const struct scope scope = page_scope(page);
    struct view *const view = page->view;
    struct instance slowest;
    const struct period period = view->window.period;
    list_follow_selection(&page->list);
    if (row_is_outside(row)) {
        view_message(view, "This is the time between tasks, and has no instances.");
        return;
    }
    if (!slowest_find(&view->window, &scope, &page->table, row->path, &slowest)) {
        if (!show_retained(page, row, period, 0) &&
            !show_retained(page, row, (struct period){WHOLE_LIFE, period.to_ns}, 0))
            view_message(view,
                         scratch_printf("No instance of %s is held any more.", row_title(row)));
        return;
    }
    const uint64_t held_ns = (uint64_t)(slowest.span.end_ns - slowest.span.begin_ns);
    if (view->key_repeated || !slowest_is_gone(&view->window, &page->table, row, &slowest))
        view_show_instance(view, &slowest);
    else if (!show_retained(page, row, period, held_ns))
        view_message(
            view, scratch_printf("The slowest, of %s, is no longer held. s again shows one of %s.",
                                 column_format(column_with_key("max"), &page->table, row).text,
                                 format_duration(held_ns).text));
}

static void split_next(struct page *page, const struct row *row)
{
    struct view *const view = page->view;
    const struct scope scope = page_scope(page);
    row = row_is_group(row) ? row->parent : row;
    if (!row->keys.count) {
        view_message(view,
                     scratch_printf("%s has no metadata to split by. Rows that have show [b].",
                                    row->path->title));
        return;
    }
    VEC_EACH (key, &row->keys)
        view_pin_path(
            view, catalog_group(&view->session->catalog, row->path, *key, GROUP_WITHOUT_KEY, NULL));
    splits_advance(&view->splits, &view->window, &scope, page->table.shape, row);
    list_select_key(&page->list, row->path->id);
    view->is_stale = true;
}

bool tasks_handle(struct page *page, int request)
{
    if (request == REQUEST_TREND) {
        page->view->trends_p99 = !page->view->trends_p99;
        page->view->is_stale = true;
        return true;
    }
    if ((request != REQUEST_SHOW_SPAN && request != REQUEST_SPLIT) || !tasks_selected(page))
        return false;
    (request == REQUEST_SPLIT ? split_next : tasks_show_slowest)(page, tasks_selected(page));
    return true;
}

void tasks_draw_detail(struct page *page, struct rect rect)
{
    if (tasks_selected(page))
        detail_of_row(page, rect, tasks_selected(page));
}

const struct row *tasks_build_outside_row(struct page *page)
{
    const struct scope scope = page_scope(page);
    page->outside = outside_as_row(&page->view->window, &scope);
    return scope.text || scope.domain ? NULL : &page->outside;
}
