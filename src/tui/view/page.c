#include "tui/view/page.h"

void page_open(struct page *page, const struct screen_type *screen, struct view *view)
{
    *page =
        (struct page){screen, view, xzalloc(1, MAX(screen->state_size, 1)), .list.context = page};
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
    page_clear(page);
    if (page->screen->close)
        page->screen->close(page);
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
    /* Building needs only the width. The heights may depend on what was built. */
    page->body = rect;
    page->screen->build(page);
    list_finish_build(&page->list);

    const int lines = detail_height(page, rect.height);
    page->body.height -= lines;
    page->detail = (struct rect){rect.y + page->body.height, rect.x, lines, rect.width};
}

static const char *ignored_calls(const struct view *view)
{
    VEC_EACH (process, &view->session->processes) {
        const struct snapshot *const snapshot = view_snapshot(view, *process);
        if (snapshot && snapshot->ignored_calls)
            return snapshot->ignored_calls;
    }
    return NULL;
}

const char *page_explain_empty(struct page *page, const char *fallback)
{
    const struct summary *const summary = &page->view->summary;
    const struct feed *const feed = page->view->feed;
    if (page_filter(page)[0])
        return "Nothing matches the filter. Esc clears it.";
    if (summary->with_tasks || page->screen->filters_lines)
        return fallback;
    if (summary->standby)
        return "The collector is in standby, and has counted nothing. It wakes while a "
               "viewer is attached, at the program's next task.";
    if (summary->paused)
        return "Nothing is counted while the program has collection paused or detached. "
               "After __itt_pause, it must call __itt_resume.";
    if (ignored_calls(page->view))
        return scratch_printf(
            "%s The program has ITT calls that are not collected: %s. ! explains.", fallback,
            ignored_calls(page->view));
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
    if (page->detail.height)
        page->screen->detail(page, page->detail);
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
    return (page->screen->handle && page->screen->handle(page, request)) ||
           (!page->screen->is_graphical && list_handle(&page->list, request));
}

bool page_search(struct page *page, int step)
{
    return page->screen->search ? page->screen->search(page, step)
                                : list_search(&page->list, page->view->search, step);
}

void page_click(struct page *page, int line, int x)
{
    if (page->screen->click)
        page->screen->click(page, line, x);
    else if (page->body.y + line >= page->list.rect.y &&
             list_click(&page->list, page->body.y + line - page->list.rect.y, x))
        page_handle(page, REQUEST_ENTER);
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
