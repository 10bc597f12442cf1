#include "tui/view/page.h"

#include "tui/view/label.h"

void page_open(struct page *page, const struct screen_type *screen, struct view *view)
{
    struct screen_settings *const settings =
        settings_of_screen(view->options.settings, screen->name);
    *page =
        (struct page){screen, view, xzalloc(1, MAX(screen->state_size, 1)), settings,
                      .list = {.context = page,
                               .cursor = {.sort = settings->sort, .inverted = settings->inverted},
                               .chosen_fields = &settings->columns}};
}

void page_clear(struct page *page)
{
    if (page->screen->release)
        page->screen->release(page);
    table_free(&page->table);
    list_clear(&page->list);
}

void page_close(struct page *page)
{
    /* A screen about a subject starts afresh with each, so its order is not kept. */
    const struct list_cursor *const cursor = &page->list.cursor;
    if (cursor->is_sort_chosen && cursor->sort && page->screen->hotkey) {
        char *const sort = xstrcopy(cursor->sort);
        free(page->settings->sort);
        page->settings->sort = sort;
        page->settings->inverted = cursor->inverted;
        page->settings->sort_changed = true;
    }
    page_clear(page);
    map_free(&page->folds);
    list_free(&page->list);
    free(page->state);
}

int page_default_detail_height(int room)
{
    return CLAMP(room / 4, 5, 10);
}

int page_tall_detail_height(const struct page *page, int room)
{
    enum { HEADER_LINES = 4 };
    return MIN(page_default_detail_height(room) +
                   MAX(page_spare_lines(page, room) - HEADER_LINES, 0),
               room * 3 / 5);
}

int page_list_lines(const struct page *page)
{
    return (int)MIN(page->list.items.count, INT16_MAX) + 2;
}

int page_spare_lines(const struct page *page, int room)
{
    return MAX(room - page_list_lines(page) - page_default_detail_height(room), 0);
}

static int detail_height(const struct page *page, int room)
{
    const struct screen_type *const screen = page->screen;
    if (!screen->detail || page->view->detail_size == DETAIL_HIDDEN || room < 12)
        return 0;
    if (page->view->detail_size == DETAIL_LARGE)
        return room * 3 / 4;
    return screen->detail_height ? screen->detail_height(page, room)
                                 : page_default_detail_height(room);
}

void page_build(struct page *page, struct rect rect)
{
    /* When the subject has changed, the selection returns to the top of the list. */
    const struct subject subject = page->view->location.subject;
    if (!page->screen->hotkey && !subject_is_same(&subject, &page->subject))
        page->list.cursor = (struct list_cursor){0};
    page->subject = subject;

    /* Building needs only the width. The heights may depend on what was built. */
    page->body = rect;
    page->screen->build(page);
    list_finish_build(&page->list);

    const int lines = detail_height(page, rect.height);
    page->body.height -= lines;
    page->detail = (struct rect){rect.y + page->body.height, rect.x, lines, rect.width};
}

const char *page_explain_empty(struct page *page, const char *fallback)
{
    if (page_filter(page)[0])
        return "Nothing matches the filter. Esc clears it.";
    return page->screen->filters_lines ? fallback : page_explain_no_tasks(page, fallback);
}

const char *page_explain_no_tasks(const struct page *page, const char *fallback)
{
    const struct summary *const summary = &page->view->summary;
    const struct feed *const feed = page->view->feed;
    if (summary->with_tasks)
        return fallback;
    if (!summary->instrumented)
        return "The program has no ITT marks, and so no tasks. 1 shows its functions.";
    if (summary->standby)
        return "The collector is in standby, and has counted nothing. It wakes while a "
               "viewer is attached, at the program's next task.";
    if (summary->paused)
        return "Nothing is counted while the program has collection paused or detached. "
               "After __itt_pause, it must call __itt_resume.";
    VEC_EACH (process, &page->view->session->processes) {
        const struct snapshot *const snapshot = view_snapshot(page->view, *process);
        if (snapshot && snapshot->ignored_calls)
            return scratch_printf(
                "%s The program has ITT calls that are not collected: %s. ! explains.", fallback,
                snapshot->ignored_calls);
    }
    if (feed->log_path && !feed->command_runs)
        return "The command ended without a task. 9 shows its output.";
    return fallback;
}

void page_draw_list(struct page *page, struct rect rect)
{
    list_draw(&page->list, rect, page_explain_empty(page, page->screen->empty_text));
}

void page_draw(struct page *page)
{
    (page->screen->draw ? page->screen->draw : page_draw_list)(page, page->body);
    if (page->detail.height && page->list.items.count)
        page->screen->detail(page, page->detail, list_selected(&page->list));
}

int page_request(const struct page *page, int key)
{
    int request = keys_request(page->screen->keys, key);
    if (!request && !page->screen->is_graphical)
        request = keys_request(list_keys, key);
    request = request ? request : keys_request(selection_keys, key);
    return request ? request : keys_request(common_keys, key);
}

bool page_handle(struct page *page, int request)
{
    for (const struct key_binding *binding = page->screen->keys; binding->request; binding++) {
        if (binding->request == request && binding->act && page->list.items.count) {
            list_follow_selection(&page->list);
            binding->act(page, list_selected(&page->list));
            return true;
        }
    }
    return (page->screen->handle && page->screen->handle(page, request)) ||
           (!page->screen->is_graphical && list_handle(&page->list, request));
}

bool page_search(struct page *page, int step)
{
    return page->screen->search ? page->screen->search(page, step)
                                : list_search(&page->list, page->view->search, step);
}

void page_click_list(struct page *page, int line, int x)
{
    const struct rect list = page->list.rect;
    line += page->body.y - list.y;
    /* Beneath a list there is only the small timeline, and a click on that opens the full one. */
    if (list.height && line >= list.height)
        view_narrow(page->view, page->view->location.scope, SCREEN_TIMELINE);
    else if (line >= 0 && list_click(&page->list, line, x))
        page_handle(page, REQUEST_ENTER);
}

struct subject page_subject(const struct page *page)
{
    if (page->screen->subject && page->list.items.count)
        return page->screen->subject(page, list_selected(&page->list));
    return page->screen->hotkey ? (struct subject){0} : page->subject;
}

char *page_filter(struct page *page)
{
    return page->screen->filters_lines ? page->list.cursor.filter : page->view->task_filter;
}

struct scope page_scope(const struct page *page)
{
    struct scope scope = page->view->location.scope;
    if (page->view->task_filter[0] && !page->screen->filters_lines)
        scope.text = page->view->task_filter;
    return scope;
}

void page_add_process_field(struct page *page, int rank, field_getter *get)
{
    if (page->view->summary.processes > 1)
        vec_push(&page->list.fields,
                 (struct field){"PROCESS", "Its process", CLAMP(COLS / 8, 13, 24), rank, true,
                                .get = get});
}

void page_draw_subject(const struct page *page, struct rect rect, const char *figures)
{
    const struct view *const view = page->view;
    const struct path *const path = page->subject.path;
    struct pen pen = pen_at(rect, 0);
    pen_printf(&pen, theme(ROLE_BOLD), " %s", page->screen->name);
    pen_put(&pen, theme(ROLE_DIM), glyphs->separator);
    if (display_width(figures) <= pen_remaining(&pen) * 2 / 3) {
        pen_put_right(&pen, 0, " ");
        pen_put_right(&pen, 0, figures);
        pen_put_right(&pen, 0, "  ");
    }
    if (path)
        label_put_path(&pen, path, false);
    else if (view_process(view))
        pen_put(&pen, theme(ROLE_ACCENT),
                process_thread(view_process(view), page->subject.thread)->state.name);
}

const struct row *page_build_subject(struct page *page)
{
    const struct subject *const subject = &page->subject;
    const struct path *const path = subject->path;
    struct scope scope = page->view->location.scope;
    scope.domain = NULL;
    table_build(&page->table, &page->view->window, &scope,
                &(struct table_options){
                    subject->shape, .keep_inactive = true, .search_spans = true,
                    .split = split_all_by(path && path_is_facet(path) ? path->key.domain : NULL)});
    return path ? table_find(&page->table, path) : NULL;
}
