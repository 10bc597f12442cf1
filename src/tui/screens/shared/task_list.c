#include "tui/screens/shared/task_list.h"

#include "model/query/activity.h"
#include "model/query/idle.h"
#include "model/rules/keys.h"
#include "model/rules/stragglers.h"
#include "tui/screens/shared/task_fields.h"
#include "tui/view/idle_marks.h"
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

/* Whether a row and all beneath it had no time. A linked child can outlast its parent. */
static bool is_all_unused(const struct row *row)
{
    for (const struct row *child = row->first_child; child; child = child->next_sibling)
        if (!is_all_unused(child))
            return false;
    return !row->total_ns && !row->ended.totals.count;
}

bool tasks_is_folded(const struct page *page, const struct path *path)
{
    return MAP_FIND(void, &page->folds, path) != NULL;
}

void tasks_set_folded(struct page *page, const struct path *path, bool folded)
{
    void *const entry = MAP_GET(char, &page->folds, path);
    if (folded)
        view_pin_path(page->view, path);
    else
        map_remove(&page->folds, entry);
}

void tasks_select(struct page *page, const struct path *path)
{
    list_select_key(&page->list, path->id);
    for (path = path->key.parent; path; path = path->key.parent)
        tasks_set_folded(page, path, false);
}

/* Unused rows are listed, except those that first appeared after the moment shown. */
static bool is_listed(const struct page *page, const struct row *row)
{
    for (const struct row *above = row->parent; above && map_count(&page->folds);
         above = above->parent)
        if (tasks_is_folded(page, above->path))
            return false;
    return !time_precedes_path(page->view, row->path) || !is_all_unused(row);
}

static const char *split_key_for(const void *context, const struct row *row)
{
    const struct view *const view = context;
    const struct split_choice *const choice =
        MAP_FIND(struct split_choice, &view->splits, row->path);
    return choice ? choice->key : view->options.by;
}

const struct column *tasks_sort_column(const char *title, const struct column *fallback)
{
    for (size_t i = 0; title && i < column_count; i++)
        if (strcmp(columns[i].title, title) == 0)
            return &columns[i];
    return fallback;
}

/* The user's choice comes first, then --sort, then the saved order if its column exists. */
static void choose_sort(struct page *page, enum shape shape, const char *title)
{
    const struct list_cursor *const cursor = &page->list.cursor;
    const struct column *const option = page->view->options.sort;
    const char *const sort = cursor->sort ? cursor->sort : "";
    const bool exists = strcmp(sort, title) == 0 || tasks_sort_column(sort, NULL) ||
                        (strcmp(sort, CHANGE_TITLE) == 0 && view_baseline(page->view));
    if (option && !(exists && cursor->is_sort_chosen))
        list_reset_sort(&page->list, option == &columns[0] ? title : option->title);
    else if (!exists)
        list_reset_sort(&page->list, shape == SHAPE_FLAT ? "SELF%" : "TOTAL%");
}

void tasks_build(struct page *page, enum shape shape, const char *title, field_drawer *draw_name)
{
    struct view *const view = page->view;
    const struct scope scope = page_scope(page);
    struct list_cursor *const cursor = &page->list.cursor;
    if (view->to_select.path)
        tasks_select(page, view->to_select.path);
    choose_sort(page, shape, title);

    const struct table_options options = {
        shape,
        .keep_inactive = true,
        .search_spans = true,
        .sort = tasks_sort_column(cursor->sort, &columns[0]),
        .inverted = cursor->inverted,
        .sort_value = strcmp(cursor->sort, CHANGE_TITLE) == 0 ? task_fields_rank_change : NULL,
        .sort_context = view->baseline,
        .hides_redundant_barriers = true,
        .ranks_requests = true,
        .idle = idle_rule_of(&view->waits),
        .sorts_idle_last = true,
        .split = {split_key_for, view, COLS * 2 / 5 - 4, glyphs->ellipsis}};
    table_build(&page->table, &view->window, &scope, &options);
    stragglers_find_slowest(&view->window, &scope, &page->table);
    task_fields_add(page, title, draw_name ? draw_name : draw_flat_name);
    VEC_EACH (row, &page->table.rows)
        if (is_listed(page, *row))
            list_add(&page->list, *row, (*row)->path->id, 0);
}

void tasks_draw(struct page *page, struct rect rect)
{
    const struct row *const row = list_selected(&page->list);
    if (page->table.rows.count || !row) {
        preview_draw_list(page, rect, (struct preview_focus){.row = row});
        return;
    }
    /* The only line is the time outside any task, so the text for an empty list is added. */
    page_draw_list(page, rect);
    draw_wrapped((struct rect){rect.y + 3, 2, rect.height - 3, rect.width - 4}, theme(ROLE_DIM),
                 page_explain_empty(page, page->screen->empty_text), 0);
}

struct subject tasks_subject(const struct page *page, const void *row)
{
    return (struct subject){row ? ((const struct row *)row)->path : NULL,
                            .shape = page->table.shape};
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

/* Unlike a list's search, this looks inside folded rows. */
bool tasks_search(struct page *page, int step)
{
    const struct row *const from = list_selected(&page->list), *match = NULL;
    const size_t count = page->table.rows.count;
    struct scope scope = page->view->location.scope;
    struct table found;
    scope.text = page->view->search;
    if (!from || !count || !scope.text[0])
        return false;

    table_build(
        &found, &page->view->window, &scope,
        &(struct table_options){page->table.shape, .keep_inactive = true, .search_spans = true});
    const size_t start = from->number ? from->number - 1 : count - (step > 0);
    for (size_t i = step != 0; !match && i <= count; i++) {
        const struct row *const row =
            page->table.rows.items[(start + (step < 0 ? count - i : i)) % count];
        match = matches(row, &found, &scope) ? row : NULL;
    }
    table_free(&found);
    if (match)
        tasks_select(page, match->path);
    return match != NULL;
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

void tasks_show_slowest(struct page *page)
{
    const struct path *const path = page_subject(page).path;
    const struct row *const row = table_find(&page->table, path);
    const struct scope scope = page_scope(page);
    struct view *const view = page->view;
    struct instance slowest;
    const struct period period = view->window.period;
    list_follow_selection(&page->list);
    if (path == &outside_path)
        view_message(view, "This is the time between tasks, and has no instances.");
    if (!row)
        return;
    if (!slowest_find(&view->window, &scope, &page->table, row->path, &slowest)) {
        if (!show_retained(page, row, period, 0) &&
            !show_retained(page, row, (struct period){WHOLE_LIFE, period.to_ns}, 0))
            view_message(view,
                         scratch_printf("No instance of %s is held any more.", row_title(row)));
        return;
    }
    const uint64_t held_ns = (uint64_t)(slowest.span.end_ns - slowest.span.begin_ns);
    if (view->key_repeated || !slowest_is_gone(&view->window, &page->table, row, &slowest))
        view_show_span(view, slowest.process, slowest.span);
    else if (!show_retained(page, row, period, held_ns))
        view_message(
            view, scratch_printf("The slowest, of %s, is no longer held. s again shows one of %s.",
                                 column_format(column_with_key("max"), &page->table, row).text,
                                 format_duration(held_ns).text));
}

void tasks_split(struct page *page, const void *selected)
{
    struct view *const view = page->view;
    const struct scope scope = page_scope(page);
    const struct row *row = selected;
    row = row_is_group(row) ? row->parent : row;
    tasks_set_folded(page, row->path, false);
    if (!row->keys.count) {
        view_message(view,
                     scratch_printf("%s has no metadata to split by. Rows that have show [b].",
                                    row->path->title));
        return;
    }

    view_pin_path(view, row->path);
    struct split_choice *const choice = MAP_GET(struct split_choice, &view->splits, row->path);
    if (row->split_by)
        vec_push(&choice->tried, row->split_by);
    else
        choice->tried.count = 0;
    view_split_row(view, row->path,
                   best_key_to_split_by(&view->window, &scope, page->table.shape, row,
                                        choice->tried.items, choice->tried.count));
    tasks_select(page, row->path);
}

void tasks_mark_idle(struct page *page, const void *selected)
{
    const struct row *const row = selected;
    if (row_is_outside(row) || page->table.shape == SHAPE_DOMAINS)
        view_message(page->view, IDLE_MARKS_HINT);
    else
        idle_marks_toggle(page->view, row->path->task->key.name, row->is_idle);
}

const struct row *tasks_build_outside_row(struct page *page)
{
    const struct scope scope = page_scope(page);
    page->outside = outside_as_row(&page->view->window, &scope);
    return scope.text || scope.domain ? NULL : &page->outside;
}
