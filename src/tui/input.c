#include "tui/input.h"

#include "model/query/activity.h"
#include "tui/keybar.h"
#include "tui/menus.h"
#include "tui/screens/shared/finding_lines.h"
#include "tui/screens/shared/task_list.h"
#include "tui/status.h"
#include "tui/tabs.h"
#include "tui/view/idle_marks.h"
#include "tui/view/time_control.h"

enum { WHEEL_LINES = 3 };

static void search(struct page *page, int step)
{
    struct view *const view = page->view;
    if (!view->search[0])
        view_message(view, "Nothing to search for: / starts a search.");
    else if (!page_search(page, step))
        view_message(view, scratch_printf("No match for \"%s\".", view->search));
}

/*
 * Each typed letter restarts the search from where it began, because going on from an earlier,
 * partial match could skip the nearest match of the whole text.
 */
static void search_as_typed(void *context)
{
    struct viewer *const viewer = context;
    struct page *const page = viewer_page(viewer);
    if (viewer->view.search[0] && page->list.items.count) {
        page->list.cursor = viewer->search_origin;
        list_finish_build(&page->list);
    }
    page_search(page, 0);
}

static void search_accepted(void *context)
{
    struct page *const page = viewer_page(context);
    if (page->view->search[0])
        search(page, 0);
}

static void start_search(struct viewer *viewer, struct page *page)
{
    struct view *const view = &viewer->view;
    view->search[0] = '\0';
    list_follow_selection(&page->list);
    viewer->search_origin = page->list.cursor;
    view->prompt =
        (struct prompt){"Search", view->search, search_as_typed, search_accepted, viewer};
}

static void open_subject(struct page *page, enum screen_id screen)
{
    struct view *const view = page->view;
    struct subject subject = page_subject(page);
    if (screen == SCREEN_SLOWEST && (!subject.path || subject.path == &outside_path)) {
        view_message(view, "S lists the slowest instances of a task. Select one, as in Tree.");
    } else if (!subject.path && !subject.is_current_stack) {
        view_message(view, "y explains a row, a thread or an open task. Select one first.");
    } else {
        list_follow_selection(&page->list);
        subject.is_current_stack &= screen == SCREEN_WHY;
        if (screen != SCREEN_WHY)
            subject.span = (struct span){0};
        view_open_subject(view, screen, subject);
    }
}

static void toggle_baseline(struct view *view)
{
    const bool had_one = view_baseline(view) != NULL;
    baseline_free(view->baseline);
    view->baseline = had_one ? NULL : baseline_take(&view->window, &view->location.scope);
    view_message(view, had_one ? "The baseline is dropped."
                       : view->baseline
                           ? "CHANGE compares each task's mean with this window. B drops it."
                           : "A baseline needs tasks, and none ended in this window.");
}

static void start_interrupting(struct view *view)
{
    if (!view->feed->can_interrupt) {
        view_message(view, "P is only for when perf has been refused, and a line says so.");
        return;
    }
    view->feed->interrupt(view->feed);
    view_message(view, "Running threads are now stopped for a moment at each sample, as with "
                       "--interrupt. That can cut a long write short.");
}

static void handle_global(struct viewer *viewer, struct page *page, int request, int key)
{
    struct view *const view = &viewer->view;
    enum screen_id *const screen = &view->location.screen;
    switch (request) {
    case REQUEST_WHY:
    case REQUEST_SLOWEST:
        open_subject(page, request == REQUEST_WHY ? SCREEN_WHY : SCREEN_SLOWEST);
        break;
    case REQUEST_SPLIT:
        view_message(view, "b splits a row by its metadata. Select one in Tree or Hot.");
        break;
    case REQUEST_MARK_IDLE:
        view_message(view, IDLE_MARKS_HINT);
        break;
    case REQUEST_SHOW_SPAN:
        tasks_show_slowest(page);
        break;
    case REQUEST_TOGGLE_P99_TREND:
        view->shows_p99_trend = !view->shows_p99_trend;
        break;
    case REQUEST_LOCKS:
    case REQUEST_FINDINGS:
        view_narrow(view, view->location.scope,
                    request == REQUEST_LOCKS ? SCREEN_LOCKS : SCREEN_FINDINGS);
        break;
    case REQUEST_GO_TO_SCREEN:
        *screen = tabs_screen_of_key(view, key);
        break;
    case REQUEST_NEXT_SCREEN:
    case REQUEST_PREVIOUS_SCREEN:
        *screen = tabs_next_screen(view, request == REQUEST_NEXT_SCREEN ? 1 : SCREENS - 1);
        break;
    case REQUEST_THREADS:
        *screen = *screen == SCREEN_THREADS ? SCREEN_TREE : SCREEN_THREADS;
        break;
    case REQUEST_DOMAINS:
        *screen = *screen == SCREEN_DOMAINS ? SCREEN_TREE : SCREEN_DOMAINS;
        break;
    case REQUEST_TREE_OR_FLAT:
        *screen = *screen == SCREEN_TREE ? SCREEN_HOT : SCREEN_TREE;
        break;
    case REQUEST_BACK:
        if (page_filter(page)[0])
            page_filter(page)[0] = '\0';
        else
            view_go_back(view);
        break;
    case REQUEST_SEARCH:
        start_search(viewer, page);
        break;
    case REQUEST_NEXT_MATCH:
    case REQUEST_PREVIOUS_MATCH:
        search(page, request == REQUEST_NEXT_MATCH ? 1 : -1);
        break;
    case REQUEST_FILTER:
        view->prompt = (struct prompt){"Filter", .text = page_filter(page)};
        break;
    case REQUEST_DETAIL:
        view->detail_size = (view->detail_size + 1) % (DETAIL_HIDDEN + 1);
        view->options.settings->pane = view->detail_size;
        view->options.settings->pane_changed = true;
        break;
    case REQUEST_REDRAW:
        clearok(curscr, TRUE);
        break;
    case REQUEST_HELP:
        menu_help(page);
        break;
    case REQUEST_WARNINGS:
        menu_warnings(page);
        break;
    case REQUEST_INTERRUPT:
        start_interrupting(view);
        break;
    case REQUEST_BASELINE:
        toggle_baseline(view);
        break;
    case REQUEST_COLUMNS:
        menu_columns(viewer);
        break;
    case REQUEST_SORT:
        menu_sort(page);
        break;
    case REQUEST_EXPORT:
        menu_export(viewer);
        break;
    case REQUEST_QUIT:
        menu_quit(viewer);
        break;
    default:
        time_handle(view, request);
    }
}

/* As in htop, F3, Up and Down work without leaving the prompt. */
static void type_into_prompt(struct page *page, int key)
{
    const int request = key >= SPECIAL(0) ? keys_request(common_keys, key) : REQUEST_NONE;
    if (request == REQUEST_SEARCH)
        page_search(page, 1);
    else if (request == REQUEST_UP || request == REQUEST_DOWN)
        page_handle(page, request);
    else
        prompt_take_key(&page->view->prompt, key);
}

void input_key(struct viewer *viewer, int key)
{
    struct view *const view = &viewer->view;
    struct page *const page = viewer_page(viewer);
    const int request = page_request(page, key);
    /* Any key may change what the page is built from, except those that only move in it. */
    const bool only_moves =
        !view->prompt.label && !view->dialog.title &&
        (request == REQUEST_NONE || request == REQUEST_UP || request == REQUEST_DOWN);
    view->key_repeated = view->message && key == viewer->last_key;
    viewer->last_key = key;
    view_message(view, NULL);
    viewer->is_screen_chosen = true;

    if (view->prompt.label)
        type_into_prompt(page, key);
    else if (view->dialog.title)
        dialog_take_key(&view->dialog, key);
    else if (request != REQUEST_NONE && !page_handle(page, request))
        handle_global(viewer, page, request, key);
    view->is_stale |= !only_moves;
}

static void click(struct viewer *viewer, struct page *page, int y, int x)
{
    struct view *const view = &viewer->view;
    const enum screen_id tab = y == TAB_LINE ? tabs_screen_at(view, x) : SCREENS;
    const int breadcrumb_key = x > COLS / 2 ? '!' : KEY_ESCAPE;
    const int key = y == LINES - 1         ? keybar_key_at(page, x)
                    : y == BREADCRUMB_LINE ? breadcrumb_key
                                           : 0;
    const int line = y - page->body.y;
    view_message(view, NULL);

    if (view->dialog.title) {
        dialog_click(&view->dialog, y, x);
    } else if (tab != SCREENS) {
        view->prompt.label = NULL;
        view->location.screen = tab;
    } else if (key) {
        view->prompt.label = NULL;
        input_key(viewer, key);
    } else if (y >= viewer->strip.y && y < viewer->strip.y + viewer->strip.height) {
        finding_strip_click(view, viewer->strip, y - viewer->strip.y);
    } else if (line >= 0 && line < page->body.height) {
        (page->screen->click ? page->screen->click : page_click_list)(page, line, x);
    }
    view->is_stale = true;
}

void input_mouse(struct viewer *viewer, const MEVENT *event)
{
    struct page *const page = viewer_page(viewer);
    viewer->is_screen_chosen = true;
    if (event->bstate & BUTTON1_PRESSED)
        click(viewer, page, event->y, event->x);
    for (int i = 0; i < WHEEL_LINES && event->bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED); i++)
        input_key(viewer, SPECIAL(event->bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN));
}
